"""Every other public computation, small and large. What takes R 10 ms must not take us longer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rparity as rp
from benchmarks.data import arrays, regression, surface
from benchmarks.headline import cv_glm, cv_glmnet, fit, r_fit, smooth_spline, step
from benchmarks.measure import Case, Maker, Run, print_table

_LINE = "function(f, x) cbind(1, x) %*% f$coef"
_BOOTSTRAP = """
n <- nrow(d); out <- matrix(NA, 100, n)
for (b in 1:100) {{
  i <- sample(1:n, replace = TRUE)
  out[b, -i] <- ((d$y - predict(glm(y ~ ., {}, d[i, ]), d, type = "response"))^2)[-i]
}}
mean(colMeans(out, na.rm = TRUE))"""
_FOLDS = "split(sample(1:nrow(d)), rep(1:10, length = nrow(d)))"
_REPEATED = f"""mean(replicate(20, mean(unlist(lapply({_FOLDS},
  function(i) (d$y[i] - predict(lm(y ~ ., d[-i, ]), d[i, ]))^2)))))"""
_OPTIMISM = """f <- lm(y ~ ., d); y <- as.matrix(simulate(f, 200)); p <- qr.fitted(f$qr, y)
2 * mean(rowSums((y - rowMeans(y)) * p)) / 199"""
_AUC = f"""mean(sapply({_FOLDS}, function(i) pROC::roc(
  d$y[i], predict(glm(y ~ ., binomial, d[-i, ]), d[i, ]), direction = "<", quiet = TRUE)$auc))"""
_STEP_IN_FOLDS = f"""mean(unlist(lapply({_FOLDS},
  function(i) (d$y[i] - predict(step(lm(y ~ ., d[-i, ]), trace = 0), d[i, ]))^2)))"""

_LINEAR, _BINARY = regression(5), regression(5, "binomial")
#: The small and large sizes of a job of one fit, of about ten fits, and of hundreds.
_ONE, _TEN, _MANY = (100, 100_000), (100, 50_000), (100, 5000)


def _line(fit: Any, x: np.ndarray) -> np.ndarray:
    return fit.coef[0] + x @ fit.coef[1:]


def _mean_and_variance(y: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
    return y[rows].mean(), y[rows].var(ddof=1) / len(rows)


def _with_levels(rng: np.random.Generator, n: int) -> pd.DataFrame:
    levels = min(n // 15, 300)
    return regression(2)(rng, n).assign(f=[f"level{i % levels}" for i in range(n)])


def _two_valued(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return surface(rng, n, 2).assign(x2=np.arange(n) % 2)


def _classes(rng: np.random.Generator, n: int) -> pd.DataFrame:
    codes = rng.integers(3, size=(2, n))
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(c, list("abc"))
            for name, c in zip("xy", codes, strict=True)
        }
    )


def _loess(name: str, data: Maker, formula: str, large: int = 5000, **options: str) -> Case:
    def ours(frame: pd.DataFrame) -> list[float]:
        curve = rp.loess(formula, frame, **options)
        return [curve.s, *curve.fitted[:20]]

    in_r = "".join(f', {key} = "{value}"' for key, value in options.items())
    code = f"f <- loess({formula}, d{in_r}); c(f$s, fitted(f)[1:20])"
    return Case(f"`loess` {name}", data, (100, large), ours, code)


def _of_fit(
    name: str, family: str, sizes: tuple[int, int], ours: Callable[[Any], Any], r: str, **more: Any
) -> Case:
    """A function of the fit `f`, timed with the fit, in which R does some of its work."""
    data, code = regression(5, family), f"f <- {r_fit(family)}; {r}"
    more = {"grows_from": sizes[1]} | more
    return Case(name, data, sizes, lambda d: ours(fit(d, family)), code, **more)


def _grows(case: Case) -> Case:
    return replace(case, grows_from=case.sizes[1])


_NOISY = partial(surface, outliers=True)

# The tables are laid out by hand: the name and data, then our call, then R's.
# fmt: off
_CROSS_VALIDATION = [
    *(cv_glm(family, regression(5, family.partition("(")[0]), _TEN, family)
      for family in ("poisson", "binomial(probit)", "binomial(cloglog)", "Gamma(log)")),
    Case("`cv_glm` with your own cost", _LINEAR, _TEN,
         lambda d: rp.cv_glm("y ~ .", d, k=10, cost=lambda y, p: np.median(abs(y - p))).delta,
         "boot::cv.glm(d, glm(y ~ ., data = d), function(y, p) median(abs(y - p)), K = 10)$delta"),
    cv_glm("with a factor of 20 or 300 levels", _with_levels, (300, 20_000)),
    *(cv_glm(f"{family}, 200 columns", regression(200, family), (2000, 10_000), family)
      for family in ("gaussian", "binomial")),
    cv_glm("gaussian, 20 columns, leave-one-out", regression(20), (100, 500), k=None,
           grows_from=100_000, most_copies=4),
    *(cv_glm(f"{family} with `ns`, leave-one-out", regression(2, family), (100, 1500), family,
             None, "y ~ ns(x1, 4) + x2") for family in ("gaussian", "binomial")),
    *(Case(f"`assess` {family}, `bootstrap(100)`", regression(5, family), _MANY,
           lambda d, family=family: rp.assess(fit(d, family), rp.bootstrap(100)).error,
           _BOOTSTRAP.format(family)) for family in ("gaussian", "binomial")),
    Case("`assess` gaussian, `kfold(10, repeats=20)`", _LINEAR, _MANY,
         lambda d: rp.assess(fit(d), rp.kfold(10, repeats=20)).error, _REPEATED),
    Case("`assess` with the AUC", _BINARY, (200, 50_000),
         lambda d: rp.assess(fit(d, "binomial"), rp.kfold(10), metrics=["auc"]).metrics["mean"],
         _AUC, grows_from=50_000),
    Case("`assess` of `step`, 10 columns", regression(10, active=3), _MANY,
         lambda d: rp.assess(rp.step(fit(d)), rp.kfold(10)).error, _STEP_IN_FOLDS,
         grows_from=20_000),
    Case("`covariance_optimism`", _LINEAR, _MANY,
         lambda d: rp.covariance_optimism(fit(d)).optimism, _OPTIMISM),
    Case("`crossval` with `lsfit`", arrays(_LINEAR), _MANY,
         lambda d: rp.crossval(d["x"], d["y"], rp.lsfit, _line, ngroup=10).cv_fit,
         f"bootstrap::crossval(d$x, d$y, lsfit, {_LINE}, ngroup = 10)$cv.fit"),
    Case("`bootpred` with `lsfit`", arrays(_LINEAR), (100, 2000),
         lambda d: [*rp.bootpred(d["x"], d["y"], 100, rp.lsfit, _line, lambda y, p: (y - p) ** 2)],
         f"bootstrap::bootpred(d$x, d$y, 100, lsfit, {_LINE}, function(y, p) (y - p)^2)[1:3]"),
    Case("`boot` of a mean by callback, 1,000 resamples", arrays(surface), _MANY,
         lambda d: rp.boot(d["y"], lambda y, i: y[i].mean(), 1000).t,
         "boot::boot(d$y, function(y, i) mean(y[i]), 1000)$t", grows_from=5000),
    Case("`boot` by strata, with all five intervals", arrays(surface), (100, 500),
         lambda d: rp.boot_ci(rp.boot(d["y"], _mean_and_variance, 1000, strata=d["x"] > 5)).student,
         "boot::boot.ci(boot(d$y, function(y, i) c(mean(y[i]), var(y[i]) / length(i)), 1000,"
         "strata = factor(d$x > 5)))$student[4:5]"),
    Case("`boot` of a frame's correlation by callback, 1,000 resamples", surface, _MANY,
         lambda d: rp.boot(d, lambda d, i: d["y"].iloc[i].corr(d["x1"].iloc[i]), 1000).t,
         "boot::boot(d, function(d, i) cor(d$y[i], d$x1[i]), 1000)$t"),
]
_FITS = [
    Case("`lm`", _LINEAR, _ONE, lambda d: fit(d).coefficients, "coef(lm(y ~ ., d))"),
    Case("`lsfit`", arrays(_LINEAR), _ONE,
         lambda d: rp.lsfit(d["x"], d["y"]).coef, "lsfit(d$x, d$y)$coef"),
    Case("`glm` and `summary`", _BINARY, _ONE,
         lambda d: fit(d, "binomial").summary().coefficients["Std. Error"],
         "coef(summary(glm(y ~ ., binomial, d)))[, 2]"),
    Case("`glm` and `predict(se=True)`", _BINARY, _ONE,
         lambda d: fit(d, "binomial").predict(d, se=True).se_fit,
         "predict(glm(y ~ ., binomial, d), d, se.fit = TRUE)$se.fit"),
    Case("`glm_nb`", regression(5, "negative binomial"), _TEN,
         lambda d: rp.glm_nb("y ~ .", d).coefficients, "coef(MASS::glm.nb(y ~ ., d))",
         grows_from=50_000),
    Case("`model_matrix`", _LINEAR, _ONE,
         lambda d: rp.model_matrix("y ~ .^2", d).iloc[-1], "model.matrix(y ~ .^2, d)[nrow(d), ]",
         grows_from=100_000),
    Case("`criteria`", _LINEAR, _ONE, lambda d: rp.criteria(fit(d)).bic, "BIC(lm(y ~ ., d))"),
    Case("`threshold_curve`", _BINARY, _ONE, lambda d: rp.threshold_curve(d["y"], d["x1"]).auc,
         'pROC::roc(d$y, d$x1, direction = "<", quiet = TRUE)$auc'),
]
_INFERENCE = [
    _of_fit("`anova` of an `lm`", "gaussian", _ONE,
            lambda f: rp.anova(f).table["Sum Sq"], "anova(f)[[2]]"),
    _of_fit("`anova` logistic", "binomial", _TEN,
            lambda f: rp.anova(f).table["Resid. Dev"], "anova(f)[[4]]"),
    _of_fit("`anova` of two fits, with `update`", "gaussian", _ONE,
            lambda f: rp.anova(f.update(". ~ . - x1"), f).table["RSS"],
            "anova(update(f, . ~ . - x1), f)$RSS"),
    _of_fit("`drop1` of an `lm`", "gaussian", _ONE,
            lambda f: rp.drop1(f, test="F").table["AIC"], 'drop1(f, test = "F")$AIC'),
    _of_fit("`drop1` logistic", "binomial", _TEN,
            lambda f: rp.drop1(f, test="LRT").table["AIC"], 'drop1(f, test = "LRT")$AIC'),
    _of_fit("`add1` logistic", "binomial", _TEN,
            lambda f: rp.add1(f, "~ .^2").table["AIC"], "add1(f, ~ .^2)$AIC"),
    _of_fit("`predict` with a prediction interval", "gaussian", _ONE,
            lambda f: f.predict(interval="prediction")["upr"],
            'predict(f, interval = "prediction")[, "upr"]'),
    _of_fit("`rstudent` and `cooks_distance`", "gaussian", _ONE,
            lambda f: [f.rstudent, f.cooks_distance], "list(rstudent(f), cooks.distance(f))"),
    _of_fit("`dfbetas`", "gaussian", _ONE, lambda f: f.dfbetas["x1"], 'dfbetas(f)[, "x1"]'),
    _of_fit("`vif`", "gaussian", _ONE, lambda f: rp.vif(f).table["GVIF"], "car::vif(f)"),
    _of_fit("`outlier_test`", "gaussian", _ONE,
            lambda f: rp.outlier_test(f).table["rstudent"], "car::outlierTest(f)$rstudent"),
    _of_fit("`ncv_test`", "gaussian", _ONE,
            lambda f: rp.ncv_test(f).statistic, "car::ncvTest(f)$ChiSquare"),
    _of_fit("`bptest`", "gaussian", _ONE,
            lambda f: rp.bptest(f).statistic, "lmtest::bptest(f)$statistic"),
    _of_fit("`coeftest` with `vcov_hc`", "gaussian", _ONE,
            lambda f: rp.coeftest(f, rp.vcov_hc(f)).table["Std. Error"],
            "lmtest::coeftest(f, sandwich::vcovHC(f))[, 2]"),
    _of_fit("`coefci` with `vcov_cl`", "gaussian", _ONE,
            lambda f: rp.coefci(f, rp.vcov_cl(f, np.arange(len(f.y)) // 5)).T,
            "lmtest::coefci(f, vcov. = sandwich::vcovCL(f, (seq_along(d$y) - 1) %/% 5))"),
]
_SELECTION = [
    step("poisson, 10 columns", 10, (100, 10_000), "poisson"),
    Case("`step` forward over 45 interactions", regression(10), (200, 10_000),
         lambda d: rp.step(fit(d), "~ .^2", direction="forward").table["AIC"],
         'step(lm(y ~ ., d), ~ .^2, direction = "forward", trace = 0)$anova$AIC'),
    *(Case(f"`regsubsets` {method}, {p} columns", regression(p, active=10), (200, large),
           lambda d, method=method: rp.regsubsets("y ~ .", d, method=method).table["rss"],
           f'summary(leaps::regsubsets(y ~ ., d, method = "{method}"))$rss', grows_from=large)
      for method, p, large in [("exhaustive", 20, 100_000), ("forward", 100, 10_000),
                               ("seqrep", 50, 10_000)]),
    Case("`glmnet` gaussian, 50 columns", arrays(regression(50, active=10)), _TEN,
         lambda d: rp.glmnet(d["x"], d["y"]).dev_ratio, "glmnet::glmnet(d$x, d$y)$dev.ratio",
         grows_from=50_000),
    Case("`glmnet` logistic, 20 columns", arrays(regression(20, "binomial")), (200, 50_000),
         lambda d: rp.glmnet(d["x"], d["y"], family="binomial").dev_ratio,
         'glmnet::glmnet(d$x, d$y, family = "binomial")$dev.ratio', grows_from=20_000),
    cv_glmnet("poisson, 50 columns", 50, (200, 5000), "poisson"),
]
_SMOOTHERS = [
    _loess("robust", _NOISY, "y ~ x1", family="symmetric"),
    _loess("direct", _NOISY, "y ~ x1", 2000, surface="direct"),
    _loess("with three predictors", partial(_NOISY, d=3), "y ~ x1 + x2 + x3"),
    _loess("with a two-valued predictor", _two_valued, "y ~ x1 + x2"),
    Case("`loess` and `predict(se=True)`", surface, _MANY,
         lambda d: rp.loess("y ~ x1", d).predict(d.head(100), se=True).se_fit,
         "predict(loess(y ~ x1, d), d[1:100, ], se = TRUE)$se.fit"),
    _grows(smooth_spline("by leave-one-out", _ONE, "cv = TRUE", cv=True)),
    smooth_spline("with `df`", _ONE, "df = 8", df=8),
    _grows(smooth_spline("with all knots", _TEN, "all.knots = TRUE", all_knots=True)),
    Case("`lowess`", arrays(_NOISY), _ONE,
         lambda d: rp.lowess(d["x"], d["y"]).y, "lowess(d$x, d$y)$y", grows_from=100_000),
    Case("`lowess` with `delta=0`", arrays(_NOISY), _MANY,
         lambda d: rp.lowess(d["x"], d["y"], delta=0).y, "lowess(d$x, d$y, delta = 0)$y"),
]
_OTHER_PACKAGES = [
    Case("caret's `create_data_partition`", surface, _ONE,
         lambda d: rp.caret.create_data_partition(d["y"], 0.8)[0] + 1,
         "caret::createDataPartition(d$y, p = 0.8)", grows_from=100_000),
    Case("caret's `create_multi_folds`", surface, _TEN,
         lambda d: rp.caret.create_multi_folds(d["y"], 10, 5)[-1] + 1,
         "caret::createMultiFolds(d$y, 10, 5)[[50]]", grows_from=50_000),
    Case("caret's `train` of an `lm`, 25 resamples", _LINEAR, (100, 20_000),
         lambda d: rp.caret.train("y ~ .", d, method="lm").results["RMSE"],
         'caret::train(y ~ ., d, method = "lm")$results$RMSE', grows_from=20_000),
    Case("caret's `train` of glmnet, 25 resamples", regression(20, active=5), _MANY,
         lambda d: rp.caret.train("y ~ .", d, method="glmnet").results["RMSE"],
         'caret::train(y ~ ., d, method = "glmnet")$results$RMSE'),
    Case("caret's `confusion_matrix`", _classes, _ONE,
         lambda d: rp.caret.confusion_matrix(d["x"], d["y"]).overall.iloc[:4],
         "caret::confusionMatrix(d$x, d$y)$overall[1:4]", grows_from=100_000),
    Case("rsample's `initial_split`, stratified", surface, _ONE,
         lambda d: rp.rsample.testing(rp.rsample.initial_split(d, strata="y"))["y"],
         "testing(rsample::initial_split(d, strata = y))$y"),
    Case("rsample's `vfold_cv`, stratified", surface, _ONE,
         lambda d: next(rp.rsample.vfold_cv(d, strata="y").split(d))[1] + 1,
         "complement(rsample::vfold_cv(d, strata = y)$splits[[1]])", grows_from=100_000),
    Case("rms's `validate` of an `lm`, 40 resamples", _LINEAR, (100, 20_000),
         lambda d: rp.rms.validate(fit(d)).table["index.corrected"],
         'rms::validate(ols(y ~ ., d, x = TRUE, y = TRUE))[, "index.corrected"]'),
    Case("rms's `calibrate`, logistic, 40 resamples", _BINARY, (200, 10_000),
         lambda d: rp.rms.calibrate(fit(d, "binomial")).table["calibrated.corrected"],
         'rms::calibrate(lrm(y ~ ., d, x = TRUE, y = TRUE))[, "calibrated.corrected"]',
         grows_from=10_000),
]
# fmt: on
CASES = _CROSS_VALIDATION + _FITS + _INFERENCE + _SELECTION + _SMOOTHERS + _OTHER_PACKAGES


def table(run: Run) -> str:
    def row(case: Case) -> list[str]:
        cells = [case.name]
        for n, timing in zip(case.sizes, run.compare(case, *case.sizes), strict=True):
            cells += [f"{n:,}", timing.ours, timing.ratio]
        return cells

    rows = (row(case) for case in CASES if run.wants(case.name))
    return print_table(["Work", *["Rows", "rparity", "x R"] * 2], rows)
