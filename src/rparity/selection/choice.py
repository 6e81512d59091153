"""Choosing among candidates, and that choice as a model that can itself be assessed."""

from __future__ import annotations

import numbers
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray, chunks
from rparity.data.splits import Splits, fingerprint
from rparity.errors import InputError
from rparity.models.contract import BLOCK_ELEMENTS, Model, SplitPredictions, Wanted
from rparity.rng import RNG
from rparity.user_code import blaming
from rparity.validation.assess import score
from rparity.validation.assessment import Assessment
from rparity.validation.metric_estimate import MetricEstimate

#: Gives the position of the candidate to choose.
Rule = Callable[[Sequence[Assessment]], int]


def deciding_metric(assessment: Assessment) -> MetricEstimate | None:
    """The metric that a choice goes by: the first. Without one, it goes by the error."""
    return next(iter(assessment._metrics.values()), None)


def badness(assessment: Assessment, training: bool = False) -> float:
    """The error, or the deciding metric turned so that lower is better; inf if it has no value."""
    if (estimate := deciding_metric(assessment)) is None:
        return assessment.training_error if training else assessment.error
    value = estimate.training if training else estimate.value
    return np.inf if np.isnan(value) else estimate.metric.badness(value)


def lowest(assessments: Sequence[Assessment]) -> int:
    """The position of the first candidate with the lowest error, or the best metric."""
    scores = [badness(assessment) for assessment in assessments]
    if (estimate := deciding_metric(assessments[0])) and min(scores) == np.inf:
        raise InputError(
            f"The held-out rows give no {estimate.metric.name} for any candidate. Hold out more "
            "rows at a time, or stratify the plan."
        )
    return int(np.argmin(scores))


def rule_of_thumb_se(assessment: Assessment) -> float:
    """The standard error of the one-standard-error rule. It is too small for an interval."""
    resampling, repeats = assessment._resampling, assessment.plan.repeats
    if estimate := deciding_metric(assessment):
        known = [values[~np.isnan(values)] for values in estimate.replicates]
        errors = [values.std(ddof=1) / len(values) ** 0.5 for values in known if len(values) > 1]
        return float(np.mean(errors)) if errors else 0.0
    by_repeat = assessment.split_errors.reshape(repeats, -1)
    if by_repeat.shape[1] > 1:
        variances = np.nanvar(by_repeat, axis=1, ddof=1) / by_repeat.shape[1]
    else:
        means = resampling.means(assessment._losses)
        variances = means.variance
        if assessment.plan.pooling == "bootstrap":
            # Together the resamples hold out every row, not one resample's share of them.
            variances = variances * means.units / assessment.plan.units(resampling.splits.n)
    variances = variances[~np.isnan(variances)]
    return float(np.sqrt(variances).mean()) if len(variances) else 0.0


def complexities(values: Sequence[Any], assessments: Sequence[Assessment]) -> list[float]:
    """Numbers that rise with the candidates' complexity: their parameters, if they can be counted.

    Black boxes go by their values (or positions), in the direction in which training error falls.
    """
    counts = [count for a in assessments if (count := a._model.complexity) is not None]
    if len(counts) == len(assessments):
        return counts
    numeric = all(isinstance(value, numbers.Real) for value in values)
    ranks = np.argsort(np.argsort(values)) if numeric else np.arange(len(values))
    errors = np.array(
        [min(badness(assessment, training=True), 1e300) for assessment in assessments]
    )
    trend = np.sign(ranks - ranks[:, None]) * np.sign(errors - errors[:, None])
    return (-ranks if trend.sum() > 0 else ranks).tolist()


def simplest_near_lowest(assessments: Sequence[Assessment], sizes: Sequence[float]) -> int:
    """The position of the smallest candidate within one standard error of the lowest error."""
    best = assessments[lowest(assessments)]
    limit = badness(best) + rule_of_thumb_se(best)
    near = [j for j, assessment in enumerate(assessments) if badness(assessment) <= limit]
    return min(near, key=lambda j: (sizes[j], badness(assessments[j])))


class ChoosingModel(Model):
    """Chooses among the assessed candidates again on each training set, and predicts with that."""

    choices: tuple[str, ...]

    def __init__(self, assessments: Sequence[Assessment], rule: Rule, names: Iterable[str]) -> None:
        self.rule, self.candidates = rule, [assessment._model for assessment in assessments]
        self.chosen = chosen = self.candidates[rule(assessments)]
        shared, name = assessments[0]._resampling, assessments[0].loss
        # The choice is made again under the plan, score and importance that first made it.
        self.plan, self.importance = shared.plan, shared.importance
        self.metrics = dict(list(shared.metrics.items())[:1])
        self.loss, self.seed = {name: shared.losses[name]}, fingerprint(shared.splits.test_rows)
        self.choices = tuple(names)
        self.y, self.rows, self.n_dropped = chosen.y, chosen.rows, chosen.n_dropped
        self.classes, self.family, self.weights = chosen.classes, chosen.family, chosen.weights
        kinds = {model.gives for model in self.candidates}
        self.gives = chosen.gives if len(kinds) == 1 else "class"
        self.caveats = tuple(caveat for model in self.candidates for caveat in model.caveats)

    @property
    def groups(self) -> IntArray | None:
        return self.plan.groups

    @property
    def fitted(self) -> FloatArray:
        return self.chosen.fitted

    @property
    def decided(self) -> FloatArray:
        return self.chosen.decided

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        train = split.train(0)
        # Split distinct rows, so that a bootstrap's copies of one stay on the same side.
        rows, copies = np.unique(train, return_counts=True)
        with blaming(f"the choice inside {split.name(0)}"):
            plan = self.plan.within(rows, self.n)
            pieces = plan.draw(len(rows), RNG(fingerprint(train, self.seed)))
            # Training rows are listed in full, so only a few splits at a time.
            parts = (p[s] for p in pieces for s in chunks(len(p), BLOCK_ELEMENTS // (8 * self.n)))
            inner = (self._among_all_rows(part, rows, copies) for part in parts)
            total = plan.count(len(rows))
            on_all_rows = replace(plan, groups=self.plan.groups)
            assessments, outcome = score(
                self.candidates,
                on_all_rows,
                inner,
                total,
                self.loss,
                self.importance,
                None,
                self.metrics,
            )
        if plan.is_three_way:
            assessments = [assessment._only_split(0) for assessment in assessments]
        position = self.rule(assessments)
        answer = self.candidates[position].predict_splits(split, wanted)
        texts = sorted({*answer.warnings, *outcome.warnings})
        return replace(answer, warnings=Counter(texts), chosen=[(self.choices[position],)])

    def _among_all_rows(self, piece: Splits, rows: IntArray, copies: IntArray) -> Splits:
        inner = (piece.train(j) for j in range(len(piece)))
        trains = [rows[train].repeat(copies[train]) for train in inner]
        noun = f"inner {piece.noun}"
        return Splits(self.n, rows[piece.test_rows], piece.test_bounds, piece.labels, trains, noun)
