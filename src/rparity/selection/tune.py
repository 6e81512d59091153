"""`tune`: one model at several values of a setting."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rparity.errors import InputError, InputTypeError, whole_number
from rparity.keywords import checks_keywords
from rparity.progress import progress
from rparity.selection.candidates import Selection, assess_candidates
from rparity.selection.choice import (
    Rule,
    complexities,
    deciding_metric,
    lowest,
    rule_of_thumb_se,
    simplest_near_lowest,
)
from rparity.threads import obeys_n_jobs
from rparity.typing import Vector
from rparity.user_code import blaming, require_callable
from rparity.validation.assessment import extrapolation_note
from rparity.validation.fit_arguments import FitLike, candidate_label
from rparity.validation.losses import Losses
from rparity.validation.metrics import Metrics
from rparity.validation.plans import PlanLike, Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


#: The most values that one call tries. Each keeps its fit.
_MOST = 100_000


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

        The band holds the candidates that the one-standard-error rule accepts. `loo` is a `tune` of
        the same values under `rp.loo()`, drawn as one more line.
        """
        from rparity.plots.validation import error_curve

        if loo is not None and not (isinstance(loo, Tuning) and loo.values == self.values):
            raise InputError("loo must be the result of tune on the same values, under rp.loo().")
        first, columns, name = self.assessments[0], self._columns(), self._metric or "error"
        if loo is not None and loo._metric != self._metric:
            raise InputError("loo must be tuned by the same metric.")
        best, repeats = lowest(self.assessments), None
        if first.plan.pooling != "bootstrap" and first.plan.repeats > 1:
            repeats = self.repeat_errors
            if self._metric is not None:
                by_split = pd.concat([a.split_metrics[name] for a in self.assessments], axis=1)
                repeats = by_split.groupby(first._resampling.repeat_of_split).mean().to_numpy()
        estimate, se = deciding_metric(first), rule_of_thumb_se(self.assessments[best])
        better, top = "lower" if estimate is None else estimate.metric.better, columns[name][best]
        if isinstance(better, float):
            band = (better - abs(top - better) - se, better + abs(top - better) + se)
        else:
            band = (top, top + se) if better == "lower" else (top - se, top)
        return error_curve(
            self.values,
            np.array(columns[name]),
            repeats=repeats,
            training=np.array(columns[f"training_{name}"]),
            loo=None if loo is None else np.array(loo._columns()[name]),
            best=best,
            one_se=self._one_se_rule(self.assessments),
            band=band,
            score=name,
            label=str(first.plan),
            xlabel=xlabel,
            ylabel=self._axis_label,
            ax=ax,
        )

    def __str__(self) -> str:
        outside = sum(assessment.extrapolated for assessment in self.assessments)
        return (
            f"{self._text('tune', 'value', self._columns())}\n"
            f"Simplest within one standard error: {candidate_label(self.best_one_se)}"
            f"{extrapolation_note(outside)}"
        )


@checks_keywords
@obeys_n_jobs
def tune(
    make_fit: Callable[[Any], FitLike],
    values: Iterable[Any],
    plan: PlanLike,
    *,
    loss: Losses | None = None,
    metric: Metrics | None = None,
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
    metric
        A metric that decides in place of the loss, by its mean over splits; under leave-one-out,
        by its pooled value. Of several, the first decides.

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
    values = list(islice(values.tolist() if isinstance(values, np.ndarray) else values, _MOST + 1))
    whole_number("The number of values", len(values), maximum=_MOST)
    fits = []
    with progress(len(values), "fit") as advance:
        for value in values:
            with blaming(f"the fit for the value {candidate_label(value)}"):
                fits.append(make_fit(value))
            advance(1)
    return Tuning(
        *assess_candidates(values, fits, plan, loss, metric, importance, groups, seed, n_jobs)
    )
