"""`anova`: tests of a fit's terms in their order, and of each fit against the one before."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Literal, overload

import numpy as np

from rparity.arrays import FloatArray
from rparity.display import number
from rparity.errors import InputError, InputTypeError, one_of, positive_number, warn
from rparity.inference.loess_anova import Anova, compare_smoothers
from rparity.inference.submodels import fit_submodels, score_statistic
from rparity.inference.tables import ResultTable, frame_text, table_of
from rparity.keywords import checks_keywords
from rparity.models.glm.negative_binomial import NegativeBinomialFit
from rparity.models.glm.results import GLMFit, LMFit
from rparity.models.loess.results import LoessFit
from rparity.tails import chi_squared_tail, f_tail

Test = Literal["F", "Chisq", "LRT", "Rao", "Cp", "none", False]
_TESTS = ("F", "Chisq", "LRT", "Rao", "Cp", "none")
#: R takes a residual sum of squares below this share of the fitted one for rounding noise.
_PERFECT = 1e-10


@overload
def anova(*fits: LoessFit, test: Literal["F"] | None = None) -> Anova: ...
@overload
def anova(
    *fits: GLMFit, test: Test | None = None, dispersion: float | None = None
) -> ResultTable: ...
@checks_keywords
def anova(
    *fits: GLMFit | LoessFit, test: Test | None = None, dispersion: float | None = None
) -> ResultTable | Anova:
    """Test one fit's terms in their order, or each of several fits against the one before.

    Parameters
    ----------
    *fits
        Fits from `lm`, `glm` or `glm_nb`, or at least two from `loess`. Several fits must share
        their response, rows, weights and distribution.
    test
        "F", "Chisq" (or "LRT"), "Rao", "Cp", or "none". The default is R's: chi-squared where the
        dispersion is fixed, F where it is estimated, and none for `negative.binomial(theta)`.
        One `lm` always gets F tests, as loess fits do.
    dispersion
        A known dispersion. By default it is that of the fit with the most parameters.

    Returns
    -------
    ResultTable or Anova
        It prints as in R, and has the numbers as `.table`.

    See Also
    --------
    drop1 : Tests each term given all the others, whatever their order.
    compare : Compares fits by their error on held-out rows; they need not be nested.

    References
    ----------
    Chambers, J. M. and Hastie, T. J. (1992). Statistical Models in S, chapters 4, 6 and 8.

    Examples
    --------
    >>> import rparity as rp
    >>> line = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    >>> rp.anova(line, line.update(". ~ . + I(horsepower^2)"))
    Analysis of Variance Table
    <BLANKLINE>
    Model 1: mpg ~ horsepower
    Model 2: mpg ~ horsepower + I(horsepower^2)
      Res.Df    RSS Df Sum of Sq      F    Pr(>F)
    1    390 9385.9
    2    389 7442.0  1    1943.9 101.61 < 2.2e-16 ***
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """
    chosen = "none" if test is False else None if test is None else one_of("test", test, _TESTS)
    if dispersion is not None:
        positive_number("dispersion", dispersion)
    if not fits:
        raise InputError("anova needs at least one fit.")
    kind = LoessFit if isinstance(fits[0], LoessFit) else GLMFit
    for fit in fits:
        if not isinstance(fit, kind):
            raise InputTypeError(
                "anova takes fits from lm, glm and glm_nb, or else from loess, each as an "
                f"argument; got {type(fit).__name__}. For other models, use compare."
            )
    _require_same_rows(fits)
    if smoothers := [fit for fit in fits if isinstance(fit, LoessFit)]:
        if chosen not in (None, "F") or dispersion is not None:
            raise InputError("Loess fits have only the F test. Leave out test and dispersion.")
        return compare_smoothers(smoothers)
    first, *others = models = [fit for fit in fits if isinstance(fit, GLMFit)]
    if not others:
        if isinstance(first, LMFit):
            return _variance_by_term(first, dispersion)
        return _deviance_by_term(first, chosen, dispersion)
    _require_same_likelihood(models)
    if isinstance(first, NegativeBinomialFit):
        if chosen not in (None, "Chisq", "LRT") or dispersion is not None:
            raise InputError(
                "Several fits from glm_nb have only the likelihood-ratio test. Leave out test and "
                "dispersion."
            )
        return _likelihood_ratios([fit for fit in fits if isinstance(fit, NegativeBinomialFit)])
    return _between_fits(models, chosen, dispersion)


def _require_same_rows(fits: Sequence[GLMFit | LoessFit]) -> None:
    first = fits[0]
    for k, fit in enumerate(fits[1:], 2):
        same_data = fit._frame.n + fit._frame.n_dropped == first.n + first._frame.n_dropped
        same_rows = np.array_equal(fit.rows, first.rows)
        if np.array_equal(fit.y, first.y) and (same_rows or not same_data):
            continue
        if same_rows:
            cause = "Their responses are not the same values in the same order."
        elif missing := max(fit._frame.n_missing, first._frame.n_missing):
            cause = (
                f"Missing values cost one of them {missing:,} of its rows. Drop the rows that "
                "are incomplete in any of the models before fitting."
            )
        else:
            cause = "Fit them to the same data, with the same subset."
        raise InputError(
            f"anova needs fits to the same response and rows, but model {k} ({fit.formula}, "
            f"{fit.n:,} rows) differs from model 1 ({first.formula}, {first.n:,} rows). {cause}"
        )


def _require_same_likelihood(fits: Sequence[GLMFit]) -> None:
    def distribution(fit: GLMFit) -> object:
        return "any theta" if isinstance(fit, NegativeBinomialFit) else fit.family.deviance_key

    for k, fit in enumerate(fits[1:], 2):
        if distribution(fit) != distribution(fits[0]):
            raise InputError(
                f"anova cannot subtract deviances of different distributions, but model {k} has "
                f"{fit.family} and model 1 {fits[0].family}. Compare their aic or log_lik."
            )
        if not np.allclose(fit.prior_weights, fits[0].prior_weights, rtol=1e-12, atol=0):
            raise InputError(
                f"anova needs fits with the same weights, but those of model {k} ({fit.formula}) "
                "differ from those of model 1, so their deviances are on different scales."
            )


@np.errstate(all="ignore")
def _variance_by_term(fit: LMFit, dispersion: float | None) -> ResultTable:
    """A term whose columns are all aliased has no row."""
    frame = fit._frame
    if dispersion is not None:
        raise InputError("The F tests of one lm estimate the dispersion. Use glm for a known one.")
    if fit.deviance < _PERFECT * (fit.prior_weights @ fit.fitted**2):
        warn("anova: the fit is all but perfect, so its F tests rest on rounding noise.")
    response = fit.y if frame.offset is None else fit.y - frame.offset
    # Centring changes only the intercept's sum of squares, and spares the others its rounding.
    response = response - frame.intercept * np.average(response, weights=frame.weights)
    basis, kept = fit._solver.basis, fit._kept
    effects = (basis.project(response, frame.weights) @ np.linalg.cholesky(basis.gram)) ** 2
    df, squares = (np.bincount(frame.assign[kept], weights)[1:] for weights in (None, effects))
    shown = np.flatnonzero(df)
    df, squares = np.append(df[shown], fit.df_residual), np.append(squares[shown], fit.deviance)
    f_value = np.append((squares / df)[:-1] / fit.dispersion, np.nan)
    columns = {
        "Df": df,
        "Sum Sq": squares,
        "Mean Sq": squares / df,
        "F value": f_value,
        "Pr(>F)": f_tail(f_value, df.astype(float), fit.df_residual),
    }
    return ResultTable(
        f"Analysis of Variance Table\n\nResponse: {frame.response_name}",
        table_of(columns, [*(frame.term_labels[term] for term in shown), "Residuals"]),
    )


@np.errstate(all="ignore")
def _deviance_by_term(fit: GLMFit, test: str | None, dispersion: float | None) -> ResultTable:
    frame, labels = fit._frame, fit._frame.term_labels
    if isinstance(fit, NegativeBinomialFit):
        warn("anova: tests made without re-estimating theta. To do so, pass several fits.")
    # Row j is the model of the first j terms. The fit itself gives the first and last deviances.
    nested, first = frame.assign <= np.arange(len(labels) + 1)[:, None], int(test != "Rao")
    deviance = np.array([fit.null_deviance] + [fit.deviance] * len(labels))
    df = np.array([fit.df_null] + [fit.df_residual] * len(labels), dtype=float)
    scores = [np.nan]
    if len(between := nested[first:-1]):
        names = ["the null model", *(f"the terms up to {label}" for label in labels)]
        refits = fit_submodels("anova", fit._solver, between, names[first:], test == "Rao")
        deviance[1:-1] = refits.deviance[1 - first :]
        df[1:-1] = fit.df_residual + fit.rank - refits.rank[1 - first :]
        for j, working in enumerate(refits.working):
            scores.append(
                score_statistic(fit._solver.x[:, nested[j + 1]], *working, frame.intercept)
            )
    columns = {"Df": _falls(df), "Deviance": _falls(deviance).clip(0)}
    columns |= {"Resid. Df": df, "Resid. Dev": deviance}
    if test == "Rao":
        columns["Rao"] = np.array(scores)
    change = columns["Rao" if test == "Rao" else "Deviance"]
    columns |= _tests(fit, test, dispersion, change, df, deviance)
    heading = (
        "Analysis of Deviance Table\n\n"
        f"Model: {_family_name(fit)}, link: {fit.family.link.name}\n\n"
        f"Response: {frame.response_name}\n\nTerms added sequentially (first to last)\n\n"
    )
    return ResultTable(heading, table_of(columns, ["NULL", *labels]))


def _between_fits(
    fits: Sequence[GLMFit], test: str | None, dispersion: float | None
) -> ResultTable:
    df, deviance = np.array([(fit.df_residual, fit.deviance) for fit in fits]).T
    change, linear = _falls(deviance), isinstance(fits[0], LMFit)
    if linear:
        columns = {"Res.Df": df, "RSS": deviance, "Df": _falls(df), "Sum of Sq": change}
    else:
        columns = {"Resid. Df": df, "Resid. Dev": deviance, "Df": _falls(df), "Deviance": change}
    if test == "Rao" and not linear:
        columns["Rao"] = change = np.array([np.nan, *(_score(*pair) for pair in pairwise(fits))])
    test = test or ("F" if linear else None)
    columns |= _tests(fits[df.argmin()], test, dispersion, change, df, deviance)
    width = len(str(len(fits)))
    models = "\n".join(f"Model {k:{width}}: {fit.formula}" for k, fit in enumerate(fits, 1))
    title = f"Analysis of {'Variance' if linear else 'Deviance'} Table"
    return ResultTable(f"{title}\n\n{models}", table_of(columns))


def _score(before: GLMFit, after: GLMFit) -> float:
    """Rao's statistic, which like the change in deviance is negative if the larger fit is first."""
    smaller, larger = (before, after) if before.df_residual > after.df_residual else (after, before)
    working = smaller.residuals("working"), smaller.working_weights
    score = score_statistic(larger._solver.x, *working, smaller._frame.intercept)
    return -score if before.df_residual < after.df_residual else score


@np.errstate(all="ignore")
def _tests(
    largest: GLMFit,
    test: str | None,
    dispersion: float | None,
    change: FloatArray,
    df_residual: FloatArray,
    deviance: FloatArray,
) -> dict[str, FloatArray]:
    """The columns that test each `change` on the scale of the `largest` fit."""
    fixed = largest.family.has_unit_dispersion
    if test is None and (fixed or dispersion is not None):
        test = "Chisq"
    elif test is None:
        test = "none" if largest.family.distribution == "negative.binomial" else "F"
    if test == "none" or (test == "F" and not (fixed or largest.df_residual)):
        return {}
    scale, df = dispersion or largest.dispersion, _falls(df_residual)
    if test == "Cp":
        return {"Cp": deviance + 2 * scale * (largest.n - df_residual)}
    # There is no test between fits of one size, or where the larger fits worse.
    mean_change = np.where((df != 0) & (change / df >= 0), change / df / scale, np.nan)
    if test != "F":
        return {"Pr(>Chi)": chi_squared_tail(mean_change * np.abs(df), np.abs(df))}
    if fixed:
        warn(
            f"anova: the {_family_name(largest)} family has a fixed dispersion, so F adds nothing."
        )
    df_scale = np.inf if fixed else largest.df_residual
    return {"F": mean_change, "Pr(>F)": f_tail(mean_change, np.abs(df), df_scale)}


def _likelihood_ratios(fits: Sequence[NegativeBinomialFit]) -> ResultTable:
    """The fits from the smallest to the largest, under MASS's column names, spaces and all."""
    fits = sorted(fits, key=lambda fit: -fit.df_residual)
    theta, df, twice = np.array([(f.theta, f.df_residual, 2 * f.log_lik) for f in fits]).T
    columns = {"theta": theta, "Resid. df": df, "   2 x log-lik.": twice, "   df": _falls(df)}
    columns["LR stat."] = gain = -_falls(twice)
    table = table_of(columns | {"Pr(Chi)": chi_squared_tail(gain.clip(0), _falls(df))})
    response = fits[0]._frame.response_name
    table.insert(0, "Model", [f.formula.removeprefix(f"{f._frame.response_name} ~ ") for f in fits])
    table.insert(4, "Test", ["", *(f"{k} vs {k + 1}" for k in range(1, len(fits)))])
    heading = f"Likelihood ratio tests of Negative Binomial Models\n\nResponse: {response}"
    return ResultTable(heading, table, partial(frame_text, missing=""))


def _family_name(fit: GLMFit) -> str:
    if fit.family.distribution != "negative.binomial":
        return fit.family.name
    return f"Negative Binomial({number(round(1 / fit.family.statsmodels.alpha, 4))})"


def _falls(values: FloatArray) -> FloatArray:
    """How far each value is below the one before."""
    return np.append(np.nan, values[:-1] - values[1:])
