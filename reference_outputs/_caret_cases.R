# Random cases for caret and rsample, each with R's answer and the next uniform of the stream.
suppressMessages(library(caret))

pick <- function(...) { options <- list(...); options[[sample.int(length(options), 1)]] }
seeded <- function(seed, sampler) suppressWarnings(set.seed(seed, sample.kind = sampler))
rows <- function(lists) unname(lapply(lists, function(each) as.integer(each) - 1L))
quietly <- function(code) tryCatch(suppressWarnings(code), error = function(e) NULL)

each_case <- function(count, seed, make, answer) {
  cases <- lapply(seed + seq_len(count), function(own) {
    seeded(own, "Rejection")
    case <- c(make(own), seed = own, sampler = pick("Rejection", "Rounding"))
    seeded(own, case$sampler)
    case$r <- quietly(answer(case))
    case$after <- runif(1)
    case
  })
  seeded(1, "Rejection")
  cases
}

# Tiny classes, unsorted and unused levels, ties at the quantiles, and labels that sort oddly.
random_column <- function(n) {
  labels <- sample(c("b", "A", "a", "10", "2", "yes", "No", "_x"), pick(2, 2, 3, 6))
  classes <- sample(labels, n, TRUE, rexp(length(labels))^2)
  pick(
    factor(classes, labels), factor(classes), classes, runif(n) < 0.3, rnorm(n),
    round(rnorm(n, 0, 2)), round(rexp(n), 1), rpois(n, 0.5) * 5, rnorm(n) * 10^sample(-6:7, 1),
    1000 + runif(n), as.numeric(rbinom(n, 1, 0.4)), seq_len(n)
  )
}

splitting_cases <- function(count, seed, sizes = c(2:30, 40, 57, 100, 333)) {
  each_case(count, seed, function(own) list(
    call = c("partition", "folds", "multi", "resample", "partition", "folds")[own %% 6 + 1],
    data = data.frame(y = random_column(sample(sizes, 1))), k = pick(2, 3, 5, 10),
    times = pick(1, 2, 3), p = pick(0.5, 0.7, 0.75, 0.8, 0.1, 1), groups = pick(NULL, NULL, 3, 10)
  ), function(case) {
    y <- case$data$y
    groups <- if (is.null(case$groups)) min(5, length(y)) else case$groups
    rows(switch(case$call,
      partition = createDataPartition(y, case$times, case$p, groups = groups),
      folds = createFolds(y, case$k), multi = createMultiFolds(y, case$k, case$times),
      resample = createResample(y, case$times)
    ))
  })
}

rsample_cases <- function(count, seed, sizes = c(11:20, 39, 40, 61, 85, 150, 400)) {
  each_case(count, seed, function(own) {
    y <- random_column(sample(sizes, 1))
    if (runif(1) < 0.3) y[sample(length(y), 3)] <- NA
    list(
      call = c("initial", "vfold")[own %% 2 + 1], data = data.frame(y = y),
      strata = pick(NULL, "y", "y", "y"), v = pick(2, 3, 10), repeats = pick(1, 2),
      prop = pick(0.75, 0.7, 0.8, 0.5), breaks = pick(4, 4, 2, 7), pool = pick(0.1, 0.1, 0.02, 0.3)
    )
  }, function(case) {
    shared <- case[c("data", "strata", "breaks", "pool")]
    splits <- if (case$call == "initial") {
      list(do.call(rsample::initial_split, c(shared, case["prop"])))
    } else {
      do.call(rsample::vfold_cv, c(shared, case[c("v", "repeats")]))$splits
    }
    list(
      train = rows(lapply(splits, `[[`, "in_id")), test = rows(lapply(splits, rsample::complement))
    )
  })
}

confusion_cases <- function(count, seed) {
  each_case(count, seed, function(own) {
    labels <- sample(c("yes", "no", "a", "versicolor", "B"), pick(2, 2, 2, 3, 4))
    n <- pick(3, 10, 40, 150)
    truth <- sample(labels, n, TRUE, runif(length(labels)))
    guess <- ifelse(runif(n) < pick(0, 0.5, 0.9, 1), truth, sample(pick(labels, labels[1]), n, TRUE))
    shares <- if (length(labels) == 2) 0.25 else setNames(runif(length(labels)), labels)
    list(
      data = data.frame(guess = factor(guess, sample(labels)), truth = factor(truth, labels)),
      positive = pick(NULL, labels[2]), prevalence = pick(NULL, NULL, shares),
      mode = pick("sens_spec", "prec_recall", "everything")
    )
  }, function(case) {
    result <- confusionMatrix(
      case$data$guess, case$data$truth, case$positive, prevalence = case$prevalence, mode = case$mode
    )
    list(
      table = unname(unclass(result$table)), overall = result$overall, by_class = result$byClass,
      text = paste(capture.output(result), collapse = "\n")
    )
  })
}

random_train <- function(own, sizes) {
  method <- c("lm", "glm", "glmnet", "glmStepAIC", "glmnet", "glm")[own %% 6 + 1]
  n <- sample(sizes, 1)
  data <- data.frame(
    a = round(rnorm(n), 3), b = round(rexp(n) * 100, 1) + 1, c = round(runif(n), 3),
    g = factor(sample(c("u", "v", "w"), n, TRUE), pick(c("w", "u", "v"), c("unused", "u", "v", "w"))),
    h = sample(c("p", "q"), n, TRUE), seldom = as.numeric(seq_len(n) %% 19 == 0)
  )
  signal <- data$a + 0.004 * data$b - 0.8 * (data$g == "v")
  kind <- if (method == "lm") "number" else pick("classes", "classes", "number", "count")
  if (kind == "count" && method == "glmnet") kind <- "number"
  data$y <- switch(kind,
    number = round(signal + rnorm(n), 2), count = as.numeric(rpois(n, exp(signal / 2))),
    classes = factor(ifelse(runif(n) < plogis(signal), "yes", "no"), sample(c("yes", "no")))
  )
  resampling <- pick("boot", "cv", "cv", "repeatedcv", "LGOCV", "LOOCV", "none", "index")
  if (resampling == "LOOCV" && (method %in% c("glmnet", "glmStepAIC") || n > 60)) resampling <- "cv"
  control <- list(method = resampling, number = pick(3, 4, 6), p = pick(0.75, 0.6))
  if (resampling == "repeatedcv") control$repeats <- 2
  if (resampling == "index") {
    control$method <- pick("cv", "boot", "repeatedcv")
    if (control$method == "repeatedcv") control$repeats <- 2
    control$index <- pick(createFolds(data$y, 3, returnTrain = TRUE), unname(createResample(data$y, 3)))
  }
  control$savePredictions <- pick("none", "none", "final")
  control$returnResamp <- pick("final", "final", "all")
  if (resampling != "LOOCV") control$selectionFunction <- pick("best", "best", "oneSE", "tolerance")
  by_roc <- kind == "classes" && runif(1) < 0.5
  control$classProbs <- by_roc
  options <- list(metric = switch(kind,
    classes = if (by_roc) pick("ROC", "ROC", "Sens") else pick("Accuracy", "Kappa"),
    pick("RMSE", "RMSE", "MAE", "Rsquared")
  ))
  options$preProcess <- pick(
    NULL, NULL, NULL, c("center", "scale"), "scale", "center", "range", "zv", c("nzv", "scale")
  )
  if (kind == "count") options$family <- "poisson"
  if (method == "lm" && runif(1) < 0.4) {
    options$tuneGrid <- data.frame(intercept = if (resampling == "none") FALSE else pick(FALSE, c(TRUE, FALSE)))
  }
  if (method == "glmStepAIC") {
    options <- c(options, trace = 0, pick(NULL, list(direction = "forward"), list(direction = "both", k = 3)))
  }
  if (method == "glmnet" && resampling != "none") {
    options <- c(options, pick(
      NULL, list(tuneLength = pick(1, 2, 4)), list(standardize = FALSE),
      list(tuneGrid = expand.grid(alpha = pick(1, c(1, 0)), lambda = c(0.05, 0, 0.01, 2)))
    ))
  }
  list(
    method = method, data = data, control = control, by_roc = by_roc, options = options,
    weights = pick(NULL, NULL, as.numeric(sample(1:3, n, TRUE))),
    formula = pick("y ~ .", "y ~ a * h + log(b)", "y ~ splines::ns(a, 3) + g", "y ~ g + h + c - 1", "y ~ . - c")
  )
}

train_cases <- function(count, seed, sizes = c(45, 59, 90, 151)) {
  each_case(count, seed, function(own) random_train(own, sizes), function(case) {
    summary <- if (case$by_roc) list(summaryFunction = twoClassSummary)
    control <- do.call(trainControl, c(case$control, summary))
    given <- list(as.formula(case$formula), case$data, method = case$method, trControl = control)
    given$weights <- case$weights
    fit <- do.call(train, c(given, case$options))
    final <- if (case$method == "glmnet") coef(fit$finalModel, fit$bestTune$lambda)[, 1] else coef(fit$finalModel)
    new <- case$data[1:8, ]
    list(
      results = fit$results, resample = fit$resample, best = as.list(fit$bestTune), pred = fit$pred,
      coefficients = unname(final), raw = unname(predict(fit, new)),
      prob = if (is.factor(new$y)) unname(as.matrix(predict(fit, new, type = "prob"))),
      text = paste(capture.output(fit), collapse = "\n")
    )
  })
}
