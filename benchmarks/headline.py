"""The main jobs, each with its goal against R and against the Python peers."""

from dataclasses import astuple, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rparity as rp
from benchmarks import peers
from benchmarks.data import arrays, regression, surface, wave, with_labels
from benchmarks.measure import Case, Maker, Run, print_table
from rparity.testing import run_r

_SPANS = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
_LOESS_FITTER = "fit <- function(z, y, span) loess(y ~ z, span = span);"
_LOESS_CALLBACKS = """sapply(rep(2:8 / 10, 20), function(s)
  mean((d$y - bootstrap::crossval(d$z, d$y, fit, predict, span = s, ngroup = 10)$cv.fit)^2,
       na.rm = TRUE))"""
_LOESS_LOOP = """replicate(20, {
  folds <- split(sample(1:164), rep(1:10, length = 164))
  sapply(2:8 / 10, function(s) mean(unlist(lapply(folds, function(i)
    (d$y[i] - predict(fit(d$z[-i], d$y[-i], s), d$z[i]))^2))))})"""


def cv_glm(
    name: str,
    data: Maker,
    sizes: tuple[int, ...],
    family: str = "gaussian",
    k: int | None = 10,
    formula: str = "y ~ .",
    **settings: Any,
) -> Case:
    return Case(
        f"`cv_glm` {name}",
        data,
        sizes,
        lambda d: rp.cv_glm(formula, d, family=family, k=k).delta,
        f"boot::cv.glm(d, glm({formula}, {family}, d), K = {k or 'nrow(d)'})$delta",
        **settings,
    )


def fit(data: pd.DataFrame, family: str = "gaussian") -> Any:
    return rp.lm("y ~ .", data) if family == "gaussian" else rp.glm("y ~ .", data, family=family)


def r_fit(family: str = "gaussian", data: str = "d") -> str:
    return f"lm(y ~ ., {data})" if family == "gaussian" else f"glm(y ~ ., {family}, {data})"


def cv_glmnet(name: str, p: int, sizes: tuple[int, ...], family: str, **settings: Any) -> Case:
    return Case(
        f"`cv_glmnet` {name}",
        arrays(regression(p, family, active=10)),
        sizes,
        lambda d: rp.cv_glmnet(d["x"], d["y"], family=family).cvm,
        f'glmnet::cv.glmnet(d$x, d$y, family = "{family}")$cvm',
        **settings,
    )


def step(name: str, p: int, sizes: tuple[int, ...], family: str, **settings: Any) -> Case:
    return Case(
        f"`step` {name}",
        regression(p, family, active=p // 3),
        sizes,
        lambda d: rp.step(fit(d, family)).table["AIC"],
        f"step({r_fit(family)}, trace = 0)$anova$AIC",
        **settings,
    )


def smooth_spline(name: str, sizes: tuple[int, ...], in_r: str = "", **options: Any) -> Case:
    return Case(
        f"`smooth_spline` {name}",
        arrays(wave if options.get("all_knots") else surface),
        sizes,
        lambda d: rp.smooth_spline(d["x"], d["y"], **options).predict(np.arange(1.0, 10)),
        f"predict(smooth.spline(d$x, d$y, {in_r}), 1:9)$y",
    )


def _against_scikit_learn(
    name: str, data: Maker, n: int, family: str, k: int | None, *goals: float, **settings: Any
) -> Case:
    name += ", 10 folds" if k else ", leave-one-out"
    others = partial(peers.cross_validation, response="y", family=family, k=k)
    settings |= {"goal": goals[0], "peers": others, "peer_goal": goals[1]}
    return cv_glm(name, data, (n,), family, k, **settings)


def _boston(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return rp.datasets.load("BostonHousing").rename(columns={"medv": "y"})


def _islr(code: str) -> Maker:
    return lambda rng, n: run_r(f"library(ISLR); {code}")


def _cholostyramine(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return rp.datasets.load("cholost")


def _curve(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return surface(rng, n).rename(columns={"x1": "z"})


def _loess_by_callbacks(data: pd.DataFrame) -> list[float]:
    def fitter(z: np.ndarray, y: np.ndarray, span: float) -> rp.LoessFit:
        return rp.loess("y ~ z", {"z": z, "y": y}, span=span)

    z, y = data["z"].to_numpy(), data["y"].to_numpy()
    runs = (rp.crossval(z, y, fitter, rp.LoessFit.predict, ngroup=10, span=s) for s in _SPANS * 20)
    return [np.nanmean((y - run.cv_fit) ** 2) for run in runs]


def _loess_by_tune(data: pd.DataFrame) -> np.ndarray:
    plan = rp.kfold(10, repeats=20)
    return rp.tune(lambda s: rp.loess("y ~ z", data, span=s), _SPANS, plan).repeat_errors


def _loess(name: str, predictors: int, n: int, times_r: bool = True, **settings: Any) -> Case:
    formula = "y ~ " + " + ".join(f"x{j + 1}" for j in range(predictors))

    def ours(data: pd.DataFrame) -> list[float]:
        curve = rp.loess(formula, data)
        return [*curve.fitted[:20], *[curve.enp, curve.s, curve.trace_hat] * times_r]

    code = f"f <- loess({formula}, d); c(fitted(f)[1:20], f$enp, f$s, f$trace.hat)"
    code = code if times_r else f'fitted(loess({formula}, d, statistics = "none"))[1:20]'
    data = partial(surface, d=predictors)
    return Case(f"`loess` {name}", data, (n,), ours, code, times_r=times_r, **settings)


def _boot(name: str, n: int, family: str, resamples: int, **settings: Any) -> Case:
    return Case(
        f"`boot` of {name}, 2 columns, {resamples:,} resamples",
        regression(2, family),
        (n,),
        lambda d: rp.boot(fit(d, family), r=resamples).t.T,
        f"boot::boot(d, function(d, i) coef({r_fit(family, 'd[i, ]')}), {resamples})$t",
        **settings,
    )


def _lasso(name: str, p: int, n: int, family: str, goal: float, **settings: Any) -> Case:
    settings |= {"goal": goal, "peers": partial(peers.lasso_cv, family=family), "peer_goal": 2}
    return cv_glmnet(f"{name}, {p:,} columns", p, (n,), family, **settings)


def _step(name: str, p: int, n: int, family: str, goal: float) -> Case:
    others = partial(peers.backward_selection, family=family)
    name = f"{name}, {p} columns"
    return step(name, p, (n,), family, goal=goal, peers=others, peer_goal=2, grows_from=10_000)


#: At a million rows and 20 columns, `cv_glm` may hold four design matrices.
_LEAN = {"grows_from": 100_000, "most_copies": 4}
_WEEKLY = _islr("data.frame(Weekly[2:7], y = Weekly$Direction)")
_DEFAULT = _islr(
    'data.frame(y = Default$default, student = Default$student == "Yes", Default[3:4])'
)
_MEDIAN = Case(
    "`boot` of a median by callback, 10,000 resamples, BCa",
    arrays(surface),
    (500,),
    lambda d: rp.boot_ci(rp.boot(d["y"], lambda y, i: np.median(y[i]), 10_000), type="bca").bca,
    'boot::boot.ci(boot(d$y, function(y, i) median(y[i]), 10000), type = "bca")$bca[4:5]',
)

# The tables are laid out by hand, with a case's goals on its last line.
# fmt: off
CASES = [
    *(_against_scikit_learn(*row) for row in [
        ("gaussian, 13 columns", regression(13), 500, "gaussian", 10, 30, 5),
        ("gaussian, 13 columns", regression(13), 500, "gaussian", None, 1500, 100),
        ("gaussian, Boston", _boston, 506, "gaussian", 10, 30, 5),
        ("gaussian, Boston", _boston, 506, "gaussian", None, 1500, 100),
    ]),
    cv_glm("gaussian, Boston, leave-one-out, against a closed form", _boston, (506,), k=None,
           peers=partial(peers.closed_form_loo, response="y")),
    *(_against_scikit_learn(*row) for row in [
        ("logistic, 6 columns", regression(6, "binomial"), 1100, "binomial", None, 70, 30),
        ("logistic, Weekly", _WEEKLY, 1089, "binomial", None, 70, 30),
        ("logistic, 3 columns", regression(3, "binomial"), 10_000, "binomial", 10, 10, 2),
        ("logistic, Default", _DEFAULT, 10_000, "binomial", 10, 10, 2),
    ]),
    _against_scikit_learn("gaussian, 20 columns", regression(20), 200_000, "gaussian", 10,
                          100, 10, **_LEAN),
    _against_scikit_learn("logistic, 20 columns", regression(20, "binomial"), 200_000, "binomial",
                          10, 25, 6, **_LEAN),
    cv_glm("gaussian with `ns`, Wage, 10 folds", _islr("Wage"), (3000,),
           formula="wage ~ ns(age, 5) + education + year", goal=5),
    *(Case(f"`crossval` of 1,400 loess fits by callbacks{name}", data, (164,), _loess_by_callbacks,
           _LOESS_FITTER + _LOESS_CALLBACKS, goal=3)
      for name, data in [("", _curve), (", cholostyramine", _cholostyramine)]),
    Case("`tune` of 1,400 loess fits, cholostyramine", _cholostyramine, (164,), _loess_by_tune,
         _LOESS_FITTER + _LOESS_LOOP,
         goal=30, peers=partial(peers.loess_spans, spans=_SPANS, repeats=20), peer_goal=2),
    _loess("with statistics", 1, 20_000,
           goal=200, peers=peers.loess_fit, peer_goal=2, grows_from=100_000),
    _loess("with statistics", 1, 200_000, times_r=False, peers=peers.loess_fit, peer_goal=3),
    _loess("with statistics, two predictors", 2, 5000, goal=20),
    _boot("an `lm`", 400, "gaussian", 1000,
          goal=30, peers=peers.bootstrap_least_squares, peer_goal=2, grows_from=4000),
    _boot("a logistic fit", 10_000, "binomial", 200, goal=20, grows_from=10_000),
    replace(_MEDIAN, goal=5, peers=partial(peers.bootstrap_median, vectorized=False), peer_goal=2),
    replace(_MEDIAN, name="`boot` of that median, against a vectorised statistic",
            peers=partial(peers.bootstrap_median, vectorized=True)),
    Case("`confint` by profile, logistic, 17 columns", regression(17, "binomial"), (800,),
         lambda d: fit(d, "binomial").confint().T,
         f"suppressMessages(confint({r_fit('binomial')}))", goal=5, grows_from=2000),
    _step("of an `lm`", 30, 1000, "gaussian", goal=30),
    _step("logistic", 20, 2000, "binomial", goal=10),
    Case("`regsubsets` exhaustive, 40 columns", regression(40, active=13), (1000,),
         lambda d: rp.regsubsets("y ~ .", d).table["rss"],
         "summary(leaps::regsubsets(y ~ ., d))$rss", goal=10),
    _lasso("gaussian", 19, 260, "gaussian", goal=5, grows_from=100_000),
    _lasso("gaussian", 100, 20_000, "gaussian", goal=10),
    _lasso("gaussian", 5000, 200, "gaussian", goal=2),
    _lasso("logistic", 50, 5000, "binomial", goal=2, grows_from=5000),
    replace(smooth_spline("by GCV", (200_000,)), goal=5, grows_from=200_000),
    replace(smooth_spline("by GCV, all knots", (2000,), "all.knots = TRUE", all_knots=True),
            peers=peers.smoothing_spline, peer_goal=2),
    Case("caret's `train`, logistic, 20 columns, 10 folds x 5",
         with_labels(regression(20, "binomial")), (2000,),
         lambda d: rp.caret.train(
             "y ~ .", d, method="glm", tr_control=rp.caret.train_control("repeatedcv", 10, 5)
         ).results[["Accuracy", "Kappa"]],
         'caret::train(y ~ ., d, method = "glm", trControl = trainControl("repeatedcv", 10, 5)'
         ')$results[c("Accuracy", "Kappa")]', goal=20, grows_from=10_000),
    Case("rms's `validate`, logistic, 20 columns, 200 resamples", regression(20, "binomial"),
         (2000,), lambda d: rp.rms.validate(fit(d, "binomial"), b=200).table["index.corrected"],
         'rms::validate(lrm(y ~ ., d, x = TRUE, y = TRUE), B = 200)[, "index.corrected"]',
         goal=15, grows_from=2000),
]
# fmt: on


def table(run: Run) -> str:
    rows = (
        [case.name, f"{n:,}", *astuple(run.compare(case, n)[0])]
        for case in CASES
        for n in case.sizes
        if run.wants(case.name)
    )
    return print_table(["Work", "Rows", "rparity", "R", "x R", "Fastest peer", "x peer"], rows)
