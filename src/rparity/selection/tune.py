"""`tune`: one model at several values of a setting."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rparity.errors import InputError, InputTypeError
from rparity.progress import progress
from rparity.selection.candidates import Selection, assess_candidates
from rparity.selection.choice import (
    Rule,
    complexities,
    lowest,
    rule_of_thumb_se,
    simplest_near_lowest,
)
from rparity.typing import Vector
from rparity.user_code import blaming, require_callable
from rparity.validation.assessment import extrapolation_note
from rparity.validation.fit_arguments import FitLike, candidate_label
from rparity.validation.losses import Losses, name_of_mean
from rparity.validation.plans import PlanLike, Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Selection):
    """What `tune` returns."""

    _by_one_se: bool = False

    @property
    def best_one_se(self) -> Any:
        """The simplest candidate within one standard error of the lowest error."""
        return self.values[self._one_se_rule(self.assessments)]

    @property
    def best_one_se_fit(self) -> Any:
        """Its fit to all rows."""
        return self.fits[self._one_se_rule(self.assessments)]

    @property
    def one_se_procedure(self) -> Self:
        """The same result, which `assess` will take as choosing by the one-standard-error rule."""
        return replace(self, _by_one_se=True)

    @property
    def _one_se_rule(self) -> Rule:
        return partial(simplest_near_lowest, sizes=complexities(self.values, self.assessments))

    @property
    def _rule(self) -> Rule:
        return self._one_se_rule if self._by_one_se else lowest

    @property
    def table(self) -> pd.DataFrame:
        """A row a value. `rule_se` serves the one-standard-error rule, and no interval."""
        rule = [rule_of_thumb_se(assessment) for assessment in self.assessments]
        values = pd.Series(list(self.values))
        return pd.DataFrame({"value": values, **self._columns(), "rule_se": rule})

    def plot(
        self, ax: Axes | None = None, *, loo: Tuning | None = None, xlabel: str = "Value"
    ) -> Axes:
        """Error against complexity: a grey line a repeat, their mean, and the training error.

        `loo` is a `tune` of the same values under `rp.loo()`, drawn as one more line.
        """
        from rparity.plots.validation import error_curve

        if loo is not None and not (isinstance(loo, Tuning) and loo.values == self.values):
            raise InputError("loo must be the result of tune on the same values, under rp.loo().")
        first, columns = self.assessments[0], self._columns()
        resampled = first.plan.pooling == "bootstrap"
        return error_curve(
            self.values,
            np.array(columns["error"]),
            repeats=None if resampled or first.plan.repeats == 1 else self.repeat_errors,
            training=np.array(columns["training_error"]),
            loo=None if loo is None else np.array(loo._columns()["error"]),
            best=lowest(self.assessments),
            one_se=self._one_se_rule(self.assessments),
            label=str(first.plan),
            xlabel=xlabel,
            ylabel=name_of_mean(first.loss).capitalize(),
            ax=ax,
        )

    def __str__(self) -> str:
        outside = sum(assessment.extrapolated for assessment in self.assessments)
        return (
            f"{self._text('tune', 'value', self._columns())}\n"
            f"Simplest within one standard error: {candidate_label(self.best_one_se)}"
            f"{extrapolation_note(outside)}"
        )


def tune(
    make_fit: Callable[[Any], FitLike],
    values: Iterable[Any],
    plan: PlanLike,
    *,
    loss: Losses = "squared",
    importance: Vector | None = None,
    groups: Vector | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Tuning:
    """Choose a setting by scoring a model at each of its values, all on the same splits.

    The lowest error of the curve is optimistic. For the error of the whole procedure, pass the
    result to `assess`.

    Parameters
    ----------
    make_fit
        Takes a value and returns a fit to all rows.
    values
        The values to try.
    plan, loss, importance, groups, seed, n_jobs
        As for `assess`. With several losses, the first decides.

    Returns
    -------
    Tuning
        The curve as `table` and `plot()`, and the choices `best` and `best_one_se`.

    See Also
    --------
    compare : Named models, with an interval for each difference.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees, section 3.4.3.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> t = rp.tune(lambda d: rp.lm(f"mpg ~ poly(horsepower, {d})", auto), range(1, 6), rp.loo())
    >>> t.best, t.best_one_se
    (5, 2)
    """
    require_callable("make_fit", make_fit)
    if isinstance(values, str) or not np.iterable(values):
        raise InputTypeError(f"values must list the values to try; got {values!r}.")
    values = values.tolist() if isinstance(values, np.ndarray) else list(values)
    fits = []
    with progress(len(values), "fit") as advance:
        for value in values:
            with blaming(f"the fit for the value {candidate_label(value)}"):
                fits.append(make_fit(value))
            advance(1)
    return Tuning(*assess_candidates(values, fits, plan, loss, importance, groups, seed, n_jobs))
