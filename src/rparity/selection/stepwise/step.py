"""`step`: the call."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, get_args

from rparity.display import counted
from rparity.errors import InputError, InputTypeError, one_of, warn, whole_number
from rparity.formula import ModelFrame, parse_family, update_formula
from rparity.formula.terms import Term, expand
from rparity.inference.aic import aic_kind, check_k_and_scale
from rparity.inference.marginality import addable, droppable
from rparity.inference.single_terms import Test
from rparity.keywords import checks_keywords
from rparity.models.glm.negative_binomial import NegativeBinomialFit
from rparity.models.glm.results import GLMFit, LMFit, require_glm
from rparity.models.glm.specification import GLMSpecification, specification_on
from rparity.models.glm.theta import ThetaSpecification
from rparity.progress import progress
from rparity.selection.partialling import EXACT
from rparity.selection.stepwise.formulas import TermList
from rparity.selection.stepwise.results import Stepwise
from rparity.selection.stepwise.search import ScoredMoves, StepwiseSearch, Visit
from rparity.selection.stepwise.trace import (
    model_text,
    moves_text,
    own_theta_tests,
    single_term_tests,
)
from rparity.selection.stepwise.training import TrainingSet

#: A formula, in which a dot stands for the first model's terms; or a fit, for its formula.
Bound = str | GLMFit


@checks_keywords
def step(
    fit: GLMFit,
    scope: Bound | Mapping[str, Bound | None] | None = None,
    *,
    direction: Literal["both", "backward", "forward"] | None = None,
    k: float = 2,
    steps: int = 1000,
    scale: float = 0,
    trace: bool | None = None,
    test: Test | None = None,
) -> Stepwise:
    """Choose terms by AIC, one at a time, as R's `step` and MASS's `stepAIC` do.

    A factor moves whole, and an interaction stays only with its margins. Every model is fitted to
    the rows that are complete for the whole scope.

    Parameters
    ----------
    fit
        The first model, from `lm`, `glm` or `glm_nb`. For `glm_nb`, each candidate estimates
        theta again, as in `stepAIC`.
    scope
        The largest model, as a formula such as `"~ .^2"` or as a fit; or a dict with `"lower"`,
        the terms that must stay, and `"upper"`, or R's text of that list. By default the largest
        model is `fit`.
    direction
        By default "backward" without a scope, and "both" with one.
    k
        The penalty for each parameter; `log(n)` gives the BIC.
    steps
        The most steps to take.
    scale
        A known dispersion, or 0 to estimate it. With one, a linear model is judged by Mallows' Cp.
    trace
        Whether to print each model and the scores of its moves, as R does by default. Here the
        default is to print only if `test` is given.
    test
        A test of each move to print beside its score, as for `drop1`. It does not change the path.

    Returns
    -------
    Stepwise
        With the chosen model as `best_fit`, R's `$anova` as `table`, and `plot()`. For the error
        of the search and not only of its winner, pass it to `assess`.

    See Also
    --------
    regsubsets : The best subset of each size.
    drop1, add1 : The scores of one step.

    References
    ----------
    Venables, W. N. and Ripley, B. D. (2002). *Modern Applied Statistics with S*, 4th ed.,
    sections 6.8 and 7.4.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> s = rp.step(rp.lm("mpg ~ weight + year + cylinders + horsepower", auto))
    >>> s.best_fit.formula
    'mpg ~ weight + year'
    """
    require_glm("step", fit)
    check_k_and_scale(k, scale)
    default = "backward" if scope is None else "both"
    way = one_of("direction", direction or default, ("both", "backward", "forward"))
    if test is not None:
        one_of("test", test, _tests_for(fit))
    trace = test is not None if trace is None else trace
    lower, upper = _bounds(fit, scope)
    search = StepwiseSearch(
        TermList.of(fit._frame.terms),
        None if way == "forward" else lower,
        None if way == "backward" else upper,
        aic_kind(fit),
        float(k),
        float(scale),
        whole_number("steps", steps),
    )
    frame = _frame_of_scope(fit, search.upper)
    training = TrainingSet(frame, _specification(fit, frame))
    with progress(None, "step") as advance, fit._solver.threads():

        def watch(path: list[Visit], scored: ScoredMoves | None) -> None:
            advance(scored is None)
            if not trace:
                return
            if scored is None:
                print(model_text(path[-1], fit), flush=True)
                return
            if test is None or test == "none":
                tests = None
            elif isinstance(fit, NegativeBinomialFit):
                tests = own_theta_tests(scored, search.k)
            else:
                tests = single_term_tests(scored, search, _last_fit(fit, path, frame)[0], test)
            print(moves_text(scored, search, path[-1], frame.n, tests), flush=True)

        path = replace(search, scores_all=bool(trace)).run(training, watch)
    for message, count in training.warnings.items():
        warn(f"step: {message} (in {counted(count, 'fit')})")
    best_fit, lost_rows = _last_fit(fit, path, frame)
    if lost_rows:
        warn(
            "step: some variables in the scope have missing values, so every model is fitted to "
            f"the {frame.n:,} rows that are complete for all of them."
        )
    if fit.family.is_linear and best_fit.deviance <= EXACT * (fit.prior_weights @ fit.y**2):
        warn("step: the chosen model fits exactly, so rounding noise decided among such models.")
    return Stepwise(best_fit, path, search, frame, training.specification)


def _tests_for(fit: GLMFit) -> list[str]:
    if isinstance(fit, NegativeBinomialFit):
        return ["Chisq", "LRT", "none"]
    return [name for name in get_args(Test) if name != "Rao" or not isinstance(fit, LMFit)]


def _bounds(
    fit: GLMFit, scope: Bound | Mapping[str, Bound | None] | None
) -> tuple[tuple[Term, ...], tuple[Term, ...] | None]:
    own = fit._frame.terms.terms
    if scope is None:
        return (), own
    if isinstance(scope, str) and scope.lstrip().startswith("list("):
        _, unnamed, named = parse_family(scope)
        if unnamed:
            raise InputError(f"scope must name its formulas, lower or upper; got {scope!r}.")
        scope = {name: str(text) for name, text in named.items()}
    given = scope if isinstance(scope, Mapping) else {"upper": scope}
    found = {
        one_of("A key of scope", name, ("lower", "upper")): _terms_of(bound, fit)
        for name, bound in given.items()
        if bound is not None
    }
    lower, upper = found.get("lower", ()), found.get("upper") or None
    # These refuse a first model that lies outside the scope, whichever way the search goes.
    droppable(own, lower)
    addable(own, upper or own)
    return lower, upper


def _terms_of(bound: Bound, fit: GLMFit) -> tuple[Term, ...]:
    if isinstance(bound, GLMFit):
        bound = bound._frame.terms.expanded
    if not isinstance(bound, str):
        raise InputTypeError(
            'scope must be a formula such as "~ . + x", a fit, or a dict of those under "lower" '
            f'and "upper"; got {bound!r:.60}.'
        )
    # As in R, a bound's own response counts for nothing.
    right = bound[max(bound.find("~"), 0) :]
    return expand(update_formula(fit._frame.terms, right), ()).terms


def _frame_of_scope(fit: GLMFit, upper: tuple[Term, ...] | None) -> ModelFrame:
    """Every term that the search can reach, on those of the fit's rows that have them all."""
    own = fit._frame
    if upper is None or len(upper) == len(own.terms.terms):
        return own
    formula = TermList(upper, (), ()).formula(own.terms)
    return fit._frame_of(formula, subset=fit.rows) if own.n_missing else fit._frame_of(formula)


def _specification(fit: GLMFit, frame: ModelFrame) -> GLMSpecification:
    own = replace(fit._specification, start=None)
    own = own if frame is fit._frame else specification_on(frame, own)
    return ThetaSpecification(**vars(own)) if isinstance(fit, NegativeBinomialFit) else own


def _last_fit(fit: GLMFit, path: list[Visit], frame: ModelFrame) -> tuple[GLMFit, bool]:
    """The user's call with the last formula, and whether it had to be held to the search's rows."""
    last, arguments = path[-1].model, fit._call.arguments
    formula, changes = last.formula(fit._frame.terms), dict[str, object]()
    if len(path) > 1:
        if "start" in arguments:
            changes["start"] = None
        if path[-2].fitted.theta is not None:
            changes["init_theta"] = path[-2].fitted.theta
        if isinstance(given := arguments["contrasts"], Mapping):
            kept = [name for name in given if _bare(name) in map(_bare, last.variables)]
            changes["contrasts"] = {name: given[name] for name in kept}
    if frame.n == fit.n:
        chosen = fit.update(formula, **changes) if len(path) > 1 else fit
        if chosen.n == fit.n:
            return chosen, False
    return fit.update(formula, **changes, subset=frame.rows), True


def _bare(variable: str) -> str:
    """A key of `contrasts` may space its R text in any way, and needs no backticks."""
    return variable.translate(str.maketrans("'", '"', " `"))
