"""`drop1` and `add1`: what each term would do to a fit by leaving it or joining it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rparity.arrays import BoolArray, FloatArray
from rparity.errors import InputError, InputTypeError, did_you_mean, one_of, warn
from rparity.formula import ModelFrame, update_formula
from rparity.formula.terms import Term, expand
from rparity.inference.aic import aic_kind, candidate_aic, check_k_and_scale, extract_aic, misfit
from rparity.inference.marginality import addable, droppable
from rparity.inference.submodels import fit_submodels, score_statistic
from rparity.inference.tables import ResultTable, table_of
from rparity.keywords import checks_keywords
from rparity.models.glm.results import GLMFit, LMFit, require_glm
from rparity.models.glm.specification import specification_on
from rparity.tails import chi_squared_tail, f_tail

Scope = str | Sequence[str] | GLMFit
Test = Literal["F", "Chisq", "LRT", "Rao", "none"]
_TESTS = ("F", "Chisq", "LRT", "Rao", "none")


@checks_keywords
def drop1(
    fit: GLMFit,
    scope: Scope | None = None,
    *,
    test: Test | None = None,
    k: float = 2,
    scale: float = 0,
) -> ResultTable:
    """Refit without each term in turn, as R's `drop1` does.

    Parameters
    ----------
    fit
        From `lm`, `glm` or `glm_nb`, whose theta stays as it is.
    scope
        The terms to try: a formula such as `"~ a + b"`, or their labels. By default they are all
        that no interaction in the model contains; `"~ ."` tries those too.
    test
        "F", "Chisq" (or "LRT"), or for a GLM "Rao". By default there is none.
    k
        The AIC's penalty for each parameter; `log(n)` gives the BIC.
    scale
        A known dispersion, or 0 to estimate it. With one, a linear model gets Mallows' Cp.

    Returns
    -------
    ResultTable
        It prints as in R, and has the numbers as `.table`. The row `<none>` is the fit itself.

    See Also
    --------
    add1, anova, step

    References
    ----------
    Chambers, J. M. and Hastie, T. J. (1992). Statistical Models in S, chapters 4 and 6.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.glm("I(origin == 1) ~ weight + year", rp.datasets.load("Auto"), family="binomial")
    >>> rp.drop1(fit, test="LRT").table.round(2)
             Df  Deviance     AIC     LRT  Pr(>Chi)
    <none>  NaN    332.39  338.39     NaN       NaN
    weight  1.0    511.37  515.37  178.97      0.00
    year    1.0    332.60  336.60    0.21      0.65
    """
    chosen = _checked("drop1", fit, test, k, scale)
    frame, solver = fit._frame, fit._solver
    terms = droppable(frame.terms.terms) if scope is None else _terms_in(scope, fit)
    columns = ~_columns_of(terms, frame)
    deviances, ranks, scores = [fit.deviance], [fit.rank], [np.nan]
    if terms:
        names = [f"the model without {':'.join(term)}" for term in terms]
        refits = fit_submodels("drop1", solver, columns, names, chosen == "Rao")
        deviances, ranks = [*deviances, *refits.deviance], [*ranks, *refits.rank]
        scores += [score_statistic(solver.x, *each, frame.intercept) for each in refits.working]
    found = _Candidates(terms, deviances, ranks, scores, fit.n, fit.df_residual, adding=False)
    return _table(fit, found, chosen, k, scale)


@checks_keywords
def add1(
    fit: GLMFit, scope: Scope, *, test: Test | None = None, k: float = 2, scale: float = 0
) -> ResultTable:
    """Refit with each of some further terms in turn, as R's `add1` does.

    Parameters
    ----------
    fit
        From `lm`, `glm` or `glm_nb`, whose theta stays as it is.
    scope
        The largest model, as a fit or a formula such as `"~ . + a + b"` or `"~ .^2"`. Of its terms,
        an interaction is tried only if the fit has its margins. Or the labels of the terms to try.
    test, k, scale
        As for `drop1`.

    Returns
    -------
    ResultTable
        It prints as in R, and has the numbers as `.table`. If the new terms have missing values,
        every model is fitted to the rows that they all have, with a warning.

    See Also
    --------
    drop1, anova, step

    References
    ----------
    Chambers, J. M. and Hastie, T. J. (1992). Statistical Models in S, chapters 4 and 6.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.lm("mpg ~ weight", rp.datasets.load("Auto"))
    >>> rp.add1(fit, "~ . * year + acceleration")
    Single term additions
    <BLANKLINE>
    Model:
    mpg ~ weight
                 Df Sum of Sq    RSS     AIC
    <none>                    7321.2 1151.49
    year          1   2752.28 4569.0  968.66
    acceleration  1    168.34 7152.9 1144.37
    """
    chosen = _checked("add1", fit, test, k, scale)
    own, terms = fit._frame.terms, _terms_in(scope, fit)
    if _is_formula(scope):
        terms = addable(own.terms, terms)
    if not terms:
        raise InputError(f"scope has no term to add to {fit.formula}.")
    labels = [":".join(term) for term in terms]
    frame = fit._frame_of(update_formula(own, " + ".join(["~ .", *labels])))
    if frame.n < fit.n:
        warn(
            f"add1: the new terms have missing values, so every model is fitted to the {frame.n:,} "
            f"of {fit.n:,} rows that have none."
        )
    solver = specification_on(frame, fit._specification).solver(frame)
    present = _columns_of(own.terms, frame).any(axis=0) | (frame.assign == 0)
    columns = np.vstack([present, present | _columns_of(terms, frame)])
    names = ["the model itself", *(f"the model with {label}" for label in labels)]
    refits, scores = fit_submodels("add1", solver, columns, names, chosen == "Rao"), [np.nan]
    if chosen == "Rao":
        working = next(refits.working)
        scores += [score_statistic(solver.x[:, c], *working, own.intercept) for c in columns[1:]]
    weights = solver.observations.weights
    df = (frame.n if weights is None else int(np.count_nonzero(weights))) - int(refits.rank[0])
    found = _Candidates(terms, [*refits.deviance], [*refits.rank], scores, frame.n, df, adding=True)
    return _table(fit, found, chosen, k, scale)


@dataclass(frozen=True)
class _Candidates:
    """The lists hold the current model, and then the model that each term's move gives."""

    terms: Sequence[Term]
    deviances: list[float]
    ranks: list[int]
    scores: list[float]
    n: int
    df_residual: int
    adding: bool


def _checked(function: str, fit: GLMFit, test: Test | None, k: float, scale: float) -> str:
    require_glm(function, fit)
    check_k_and_scale(k, scale)
    offered = [name for name in _TESTS if name != "Rao" or not isinstance(fit, LMFit)]
    chosen = "none" if test is None else one_of("test", test, offered)
    if chosen == "F" and fit.family.name in ("binomial", "poisson"):
        warn(f"{function}: the F test assumes the quasi{fit.family.name} family.")
    return chosen


def _is_formula(scope: Scope) -> bool:
    return isinstance(scope, GLMFit) or (isinstance(scope, str) and "~" in scope)


def _terms_in(scope: Scope, fit: GLMFit) -> list[Term]:
    if isinstance(scope, GLMFit):
        return list(scope._frame.terms.terms)
    texts = [scope] if isinstance(scope, str) else scope
    if not np.iterable(texts) or not all(isinstance(text, str) for text in texts):
        raise InputTypeError(
            f'scope must be a formula such as "~ . + x", or labels of terms; got {scope!r:.60}.'
        )
    formulas = texts if _is_formula(scope) else [f"~ {label}" for label in texts]
    updated = (update_formula(fit._frame.terms, formula) for formula in formulas)
    return list(dict.fromkeys(term for text in updated for term in expand(text, ()).terms))


def _columns_of(terms: Sequence[Term], frame: ModelFrame) -> BoolArray:
    """Terms x the frame's columns."""
    numbers = {frozenset(term): number for number, term in enumerate(frame.terms.terms, 1)}
    for term in terms:
        if frozenset(term) not in numbers:
            label = ":".join(term)
            raise InputError(
                f"scope has {label}, which is not a term of {frame.terms.expanded}."
                + did_you_mean(label, frame.term_labels)
            )
    return np.array([numbers[frozenset(term)] for term in terms])[:, None] == frame.assign


@np.errstate(all="ignore")
def _table(fit: GLMFit, found: _Candidates, test: str, k: float, scale: float) -> ResultTable:
    deviances, ranks, kind = np.array(found.deviances), np.array(found.ranks), aic_kind(fit)
    dispersion = scale or fit.dispersion

    def worse_without(values: FloatArray) -> FloatArray:
        """By how much each pair's smaller model exceeds its larger one."""
        change = np.append(np.nan, values[1:] - values[0])
        return 0.0 - change if found.adding else change

    df, extra = worse_without(-ranks.astype(float)), worse_without(deviances)
    own_aic = extract_aic(fit, k, scale)[1]
    aic = candidate_aic(kind, deviances, ranks, found.n, k, scale, dispersion, own_aic)
    if kind == "lm":
        columns = {"Df": df, "Sum of Sq": extra, "RSS": deviances, "Cp" if scale else "AIC": aic}
    else:
        columns = {"Df": df, "Deviance": deviances} | ({} if np.isnan(aic).all() else {"AIC": aic})
    if test == "F":
        # The larger model of each pair gives the scale, by its deviance and not by Pearson's sum.
        df_scale = found.df_residual - df * found.adding
        mean_square = (deviances if found.adding else deviances[0]) / df_scale
        f_value = np.where(df > 0, extra.clip(0) / df / mean_square, np.nan)
        columns |= {"F value": f_value, "Pr(>F)": f_tail(f_value, df, df_scale)}
    elif test != "none":
        if test == "Rao":
            name = "Rao score" if dispersion == 1 else "scaled Rao sc."
            statistic = np.array(found.scores).clip(0) / dispersion
        else:
            name = "LRT" if dispersion == 1 else "scaled dev."
            # R counts the rows of weight 0 here, which inflates a gaussian statistic.
            n = found.df_residual + ranks[0]
            statistic = worse_without(misfit(kind, deviances, n, scale, dispersion)).clip(0)
        columns |= {} if kind == "lm" else {name: statistic}
        columns["Pr(>Chi)"] = chi_squared_tail(statistic, df)
    heading = f"Single term {'additions' if found.adding else 'deletions'}\n\nModel:\n{fit.formula}"
    heading += f"\n\nscale:  {scale:.7g}\n" if scale else ""
    return ResultTable(heading, table_of(columns, ["<none>", *map(":".join, found.terms)]))
