"""The same jobs in other Python libraries, each in the fastest way that we know."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import fastloess
import joblib
import numpy as np
import pandas as pd
from scipy import stats
from scipy.interpolate import make_smoothing_spline
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import (
    LassoCV,
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeCV,
)
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.preprocessing import scale
from skmisc.loess import loess as skmisc_loess
from threadpoolctl import ThreadpoolController

import rparity as rp
from benchmarks.measure import Peers

_BLAS = ThreadpoolController()
_UNPENALISED = LogisticRegression(C=np.inf, solver="newton-cholesky")


def _arrays(data: pd.DataFrame, response: str) -> tuple[np.ndarray, np.ndarray]:
    return data.drop(columns=response).to_numpy(float), data[response].to_numpy()


def _without_blas_threads(work: Callable[[], Any]) -> Callable[[], Any]:
    """They slow a peer down on small products, and where it has threads of its own."""
    return _BLAS.wrap(limits=1, user_api="blas")(work)


def cross_validation(data: pd.DataFrame, response: str, family: str, k: int | None) -> Peers:
    """These give the raw delta only, and stop short of R's digits for a logistic fit."""

    def predict(estimator: Any) -> Any:
        folds = LeaveOneOut() if k is None else KFold(k, shuffle=True)
        method = "predict" if family == "gaussian" else "predict_proba"
        return cross_val_predict(estimator, *_arrays(data, response), cv=folds, method=method)

    estimators = {"LinearRegression": LinearRegression(), "Ridge": Ridge(1e-12)}
    if family == "binomial":
        estimators = {
            "LogisticRegression, lbfgs": LogisticRegression(C=np.inf),
            "LogisticRegression": _UNPENALISED,
        }
    threaded = {name: partial(predict, each) for name, each in estimators.items()}
    alone = {f"{name}, one thread": _without_blas_threads(job) for name, job in threaded.items()}
    return alone | threaded if len(data) > 100_000 else alone


def closed_form_loo(data: pd.DataFrame, response: str) -> Peers:
    return {"RidgeCV": lambda: RidgeCV([1e-9]).fit(*_arrays(data, response))}


def bootstrap_median(data: dict[str, np.ndarray], vectorized: bool) -> Peers:
    """Vectorised, the statistic is called once for all resamples, and so is no callback."""
    settings = {"n_resamples": 10_000, "method": "BCa", "vectorized": vectorized}
    return {"scipy.stats.bootstrap": lambda: stats.bootstrap((data["y"],), np.median, **settings)}


def bootstrap_least_squares(data: pd.DataFrame) -> Peers:
    x, y = _arrays(data, "y")
    design, rows = np.column_stack([np.ones(len(y)), x]), np.arange(len(y))

    def coefficients(i: np.ndarray) -> np.ndarray:
        return np.linalg.lstsq(design[i], y[i])[0]

    settings = {"n_resamples": 1000, "method": "percentile", "vectorized": False}
    return {"scipy.stats.bootstrap": lambda: stats.bootstrap((rows,), coefficients, **settings)}


def backward_selection(data: pd.DataFrame, family: str) -> Peers:
    """Scored by the AIC of one fit to all rows, it makes the same fits and stop as `step`."""
    x, y = _arrays(data, "y")

    def minus_aic(fit: Any, x: np.ndarray, y: np.ndarray) -> float:
        linear = x @ fit.coef_.ravel() + fit.intercept_
        if family == "gaussian":
            return -len(y) * np.log(np.mean((y - linear) ** 2)) - 2 * x.shape[1]
        return 2 * np.sum(y * linear - np.logaddexp(0, linear)) - 2 * x.shape[1]

    estimator, rows = Ridge(1e-12) if family == "gaussian" else _UNPENALISED, np.arange(len(y))
    selector = SequentialFeatureSelector(
        estimator, direction="backward", tol=0, scoring=minus_aic, cv=[(rows, rows)]
    )
    return {"SequentialFeatureSelector": _without_blas_threads(lambda: selector.fit(x, y))}


def lasso_cv(data: dict[str, np.ndarray], family: str) -> Peers:
    """Ten folds on standardised columns, over the lambdas that glmnet's path has."""
    x, y = data["x"], data["y"]
    lambdas = rp.glmnet(x, y, family=family).lambda_
    # On small data, starting the workers costs more than they save.
    shared = {"cv": KFold(10, shuffle=True), "n_jobs": -1 if x.size > 100_000 else None}
    if family == "gaussian":
        path = LassoCV(alphas=lambdas, **shared)
        return {"LassoCV": _without_blas_threads(lambda: path.fit(scale(x), y))}
    lasso = {"l1_ratios": (1,), "solver": "liblinear", "scoring": "neg_log_loss"}
    estimator = LogisticRegressionCV(Cs=1 / (len(y) * lambdas), **lasso, **shared)

    def on_threads() -> Any:
        with joblib.parallel_config(backend="threading"):
            return estimator.fit(scale(x), y)

    return {"LogisticRegressionCV": on_threads}


def smoothing_spline(data: dict[str, np.ndarray]) -> Peers:
    """It has a knot at every x, which must come sorted, and chooses lambda by GCV."""
    order = np.argsort(data["x"])
    x, y = data["x"][order], data["y"][order]
    return {"make_smoothing_spline": lambda: make_smoothing_spline(x, y)}


def _fastloess(span: float, **options: Any) -> Any:
    like_r = {"boundary_policy": "noboundary", "boundary_degree_fallback": False, "iterations": 0}
    return fastloess.Loess(fraction=span, degree="quadratic", **like_r, **options)


def loess_fit(data: pd.DataFrame) -> Peers:
    """Both skip the exact trace, which we compute."""
    x, y = data["x1"].to_numpy(), data["y"].to_numpy()
    return {
        "scikit-misc": lambda: skmisc_loess(x, y, trace_hat="approximate").fit(),
        "fastloess": lambda: _fastloess(0.75, parallel=True).fit(x, y),
        "fastloess, serial": lambda: _fastloess(0.75, parallel=False).fit(x, y),
    }


def loess_spans(data: pd.DataFrame, spans: list[float], repeats: int) -> Peers:
    x, y = data["z"].to_numpy(), data["y"].to_numpy()

    def with_skmisc() -> None:
        for _ in range(repeats):
            for train, test in KFold(10, shuffle=True).split(x):
                for span in spans:
                    model = skmisc_loess(x[train], y[train], span=span, trace_hat="approximate")
                    # It raises on the odd singular neighbourhood, where R only warns.
                    with suppress(ValueError):
                        model.fit()
                        model.predict(x[test].clip(x[train].min(), x[train].max()))

    def with_fastloess() -> None:
        for seed in range(repeats):
            _fastloess(0.5, cv={"fractions": spans, "k": 10}, seed=seed, parallel=False).fit(x, y)

    return {"scikit-misc": with_skmisc, "fastloess": with_fastloess}
