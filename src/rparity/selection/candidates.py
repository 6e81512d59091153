"""What `tune` and `compare` share: several candidates, scored on the same splits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rparity.arrays import FloatArray
from rparity.display import Printable, aligned, counted, number
from rparity.errors import InputError
from rparity.models.contract import Likelihood, Model
from rparity.models.fits import Assessable
from rparity.selection.choice import ChoosingModel, Rule, deciding_metric, lowest
from rparity.validation.assess import assess_all
from rparity.validation.assessment import Assessment
from rparity.validation.criteria import likelihood_of
from rparity.validation.fit_arguments import FitLike, as_models, candidate_label
from rparity.validation.losses import Losses, name_of_mean
from rparity.validation.metrics import Metrics
from rparity.validation.plans import PlanLike

#: The columns of a table that are not a metric's.
_OTHER_COLUMNS = {"value", "error", "training_error", "rule_se", "difference", "low", "high"}


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Printable, Assessable):
    """Candidates scored on the same splits. `assess` takes it, and chooses again in each split."""

    #: The values or names of the candidates, with their fits and assessments in the same order.
    values: tuple[Any, ...]
    fits: tuple[Any, ...]
    assessments: tuple[Assessment, ...]
    #: After a three-way holdout, the best candidate on the rows that took no part in the choice.
    final: Assessment | None

    @property
    def best(self) -> Any:
        """The candidate with the lowest error, or with the best value of the metric."""
        return self.values[lowest(self.assessments)]

    @property
    def best_fit(self) -> Any:
        """Its fit to all rows."""
        return self.fits[lowest(self.assessments)]

    @property
    def repeat_errors(self) -> FloatArray:
        """The error of each repeat and candidate: repeats x candidates."""
        return np.column_stack([assessment.repeat_errors for assessment in self.assessments])

    @property
    def _model(self) -> Model:
        return ChoosingModel(self.assessments, self._rule, map(candidate_label, self.values))

    @property
    def _rule(self) -> Rule:
        """How the procedure chooses."""
        return lowest

    @property
    def _likelihood(self) -> Likelihood | None:
        return likelihood_of(self.fits[self._rule(self.assessments)])

    @property
    def _lent(self) -> dict[str, Any]:
        """The arguments that `assess` takes from this result, unless it is given others."""
        first = self.assessments[0]
        shared = first._resampling
        loss = {first.loss: shared.losses[first.loss]}
        return {"loss": loss, "metrics": shared.metrics or None, "importance": shared.importance}

    @property
    def _metric(self) -> str | None:
        """The name of the metric that decides, if one does."""
        return next(iter(self.assessments[0]._metrics), None)

    @property
    def _axis_label(self) -> str:
        return self._metric or name_of_mean(self.assessments[0].loss).capitalize()

    def _columns(self) -> dict[str, list[float]]:
        _, *others = self.assessments[0]._scores
        columns = {}
        for name in self.assessments[0]._metrics:
            columns[name] = [a._metrics[name].value for a in self.assessments]
            columns[f"training_{name}"] = [a._metrics[name].training for a in self.assessments]
        columns |= {
            "error": [a.error for a in self.assessments],
            "training_error": [a.training_error for a in self.assessments],
        }
        return columns | {
            f"error_{name}": [a[name].error for a in self.assessments] for name in others
        }

    def _text(self, function: str, label: str, columns: Mapping[str, Sequence[float]]) -> str:
        first = self.assessments[0]
        cells = zip(
            map(candidate_label, self.values),
            *(map(number, c) for c in columns.values()),
            strict=True,
        )
        score = f"{first.loss} loss" if self._metric is None else f"by {self._metric}"
        text = (
            f"{function}: {first.plan}, on {counted(len(first.y), 'row')}, {score}\n"
            f"{aligned([[label, *columns], *cells])}\nBest: {candidate_label(self.best)}"
        )
        if self.final is not None:
            estimate = deciding_metric(self.final)
            value = number(self.final.error if estimate is None else estimate.value)
            text += f", with {self._metric or 'error'} {value} on the rows kept to assess"
        return text


def assess_candidates(
    values: Sequence[Any],
    fits: Sequence[FitLike],
    plan: PlanLike,
    loss: Losses | None,
    metric: Metrics | None,
    *arguments: Any,
) -> tuple[tuple[Any, ...], tuple[Any, ...], tuple[Assessment, ...], Assessment | None]:
    """The fields of a `Selection`. `arguments` are those of `assess_all`, from importance on."""
    models = as_models(fits, values)
    # A candidate's own way of choosing has no say in how the candidates are scored.
    lent = {"importance": getattr(fits[0], "_lent", {}).get("importance")}
    assessments, final = assess_all(models, lent, plan, loss, metric, *arguments), None
    if (estimate := deciding_metric(assessments[0])) and estimate.metric.better is None:
        raise InputError(
            f"Is a lower or a higher {estimate.metric.name} better? Say so, as in "
            "metric=rp.metrics.custom(function, better='higher')."
        )
    for name in _OTHER_COLUMNS.intersection(assessments[0]._metrics):
        raise InputError(
            f"The table has its own column {name!r}. Give the metric another name, as in "
            f"metric={{'my_{name}': ...}}."
        )
    lowest(assessments)  # refuses a metric that no candidate has
    if assessments[0].plan.is_three_way:
        whole, assessments = assessments, [a._only_split(0) for a in assessments]
        final = whole[lowest(assessments)]._only_split(1)
    return tuple(values), tuple(fits), tuple(assessments), final
