# The R functions that rparity leaves out, on data that their Python substitutes also get.
set.seed(1)
n <- 120
d <- data.frame(x = rnorm(n), z = runif(n), g = gl(3, 1, n, c("a", "b", "c")), id = gl(15, 8))
d$x <- d$x + as.integer(d$g) / 2
d$y <- d$x + sin(6 * d$z) + rnorm(15)[d$id] + rnorm(n)
d$time <- ceiling(10 * rexp(n, exp(d$x / 2 - 0.5)))
d$event <- rbinom(n, 1, 0.8)
a <- d$y[d$g == "a"]
b <- d$y[d$g == "b"]
counts <- matrix(c(12, 5, 7, 16), 2)
columns <- d[c("x", "z", "y")]
p <- c(0.01, 0.04, 0.03, 0.2, 0.002)

test <- function(result) unname(c(result$statistic, result$p.value))
welch <- t.test(a, b)
pearson <- cor.test(d$x, d$y)
binomial <- binom.test(12, 40, 0.4)
fisher <- fisher.test(counts)
components <- prcomp(columns)
mixed <- lme4::lmer(y ~ x + (1 | id), d)
cox <- survival::coxph(survival::Surv(time, event) ~ x + z, d)

list(
  data = d,
  counts = counts,
  p = p,
  results = list(
    t.test = c(test(welch), welch$conf.int),
    wilcox.test = c(test(wilcox.test(a, b)), test(wilcox.test(round(a), round(b), exact = FALSE))),
    chisq.test = test(chisq.test(counts)),
    fisher.test = fisher$p.value,
    mcnemar.test = test(mcnemar.test(counts)),
    binom.test = c(binomial$p.value, binomial$conf.int),
    cor.test = unname(c(pearson$estimate, pearson$p.value, pearson$conf.int)),
    shapiro.test = test(shapiro.test(d$y)),
    ks.test = test(ks.test(a, b)),
    kruskal.test = test(kruskal.test(y ~ g, d)),
    bartlett.test = test(bartlett.test(y ~ g, d)),
    TukeyHSD = unname(TukeyHSD(aov(y ~ g, d))$g[, "p adj"]),
    p.adjust = c(p.adjust(p, "holm"), p.adjust(p, "BH")),
    prcomp = c(components$sdev, abs(components$rotation)),
    princomp = unname(princomp(columns)$sdev),
    lda = unname(predict(MASS::lda(columns, d$g))$posterior),
    qda = unname(predict(MASS::qda(columns, d$g))$posterior),
    rpart = unname(predict(rpart::rpart(y ~ x + z, d))),
    bagging = predict(ipred::bagging(y ~ x + z, d), d),
    gam = round(unname(fitted(mgcv::gam(y ~ x + s(z), data = d))), 4),
    lmer = unname(c(lme4::fixef(mixed), sigma(mixed))),
    lme = unname(nlme::fixef(nlme::lme(y ~ x, d, ~ 1 | id))),
    coxph = unname(c(coef(cox), sqrt(diag(vcov(cox)))))
  )
)
