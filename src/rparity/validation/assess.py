"""`assess`: any fit under any plan and any score."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, TypeVar

import numpy as np

from rparity.arrays import FloatArray
from rparity.data.splits import Splits
from rparity.display import counted
from rparity.errors import InputError, warn
from rparity.keywords import checks_keywords
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.typing import Vector
from rparity.validation.assessment import Assessment
from rparity.validation.engine import Run, run
from rparity.validation.fit_arguments import FitLike, as_model
from rparity.validation.losses import Loss, Losses, as_loss
from rparity.validation.metrics import Metric, Metrics, as_metric
from rparity.validation.plans import Plan, PlanLike, Seed, bound_plan
from rparity.validation.resampling import Resampling
from rparity.validation.row_arguments import importance_weights
from rparity.validation.scoring import LossScorer, MetricScorer, Scores

_Score = TypeVar("_Score", Loss, Metric)
#: Each takes about 24 bytes, with its row and its loss.
_MOST_PREDICTIONS = 1_000_000_000


@checks_keywords
def assess(
    fit: FitLike,
    plan: PlanLike,
    *,
    loss: Losses | None = None,
    metrics: Metrics | None = None,
    importance: Vector | None = None,
    groups: Vector | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Assessment:
    """Estimate a model's prediction error by refitting it on the splits of a plan.

    Parameters
    ----------
    fit
        From `glm`, `lm`, `loess`, `learner` or statsmodels, or a `Model`. The result of `tune` or
        `compare` is assessed as a procedure: it chooses again inside each training set, and lends
        its scores, importance and groups to a call that gives none.
    plan
        From `kfold`, `holdout`, `loo` or `bootstrap`; or one fold label a row; or a scikit-learn
        splitter; or a list of (training rows, test rows).
    loss
        A loss from `rparity.losses`, its name, or a function `loss(y, yhat)` that gives one value
        a row; by default `"squared"`. A list or dict of them scores them all in one run.
    metrics
        Metrics from `rparity.metrics`, their names such as `"auc"` or `"rmse"`, or functions of
        `(y, yhat)` that give one number: one, a list or a dict.
    importance
        A weight for each row's loss, for a model that will be used on another mix of rows.
    groups
        One label a row, for the plan or splitter: no group will straddle a split.
    seed
        None draws from the shared stream, as R would; a number or an `RNG` is a private stream.
    n_jobs
        The number of joblib workers. The result does not depend on it.

    Returns
    -------
    Assessment
        The `error`, each split's error, the training error and the held-out predictions.

    See Also
    --------
    cv_glm : The folds and the two deltas of R's `cv.glm`.
    tune, compare : Several models on the same splits.

    References
    ----------
    Hastie, Tibshirani and Friedman (2009). The Elements of Statistical Learning, chapter 7.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    >>> rp.assess(fit, rp.holdout(196), seed=1)
    assess: holdout (196 rows to train), on 392 rows
    loss        error  training_error
    squared  23.26601        23.94366
    """
    model, lent = as_model(fit), getattr(fit, "_lent", {})
    (assessment,) = assess_all([model], lent, plan, loss, metrics, importance, groups, seed, n_jobs)
    return assessment._only_split(1) if assessment.plan.is_three_way else assessment


def assess_all(
    models: Sequence[Model],
    lent: Mapping[str, Any],
    plan: PlanLike,
    loss: Losses | None,
    metrics: Metrics | None,
    importance: Vector | None,
    groups: Vector | None,
    seed: Seed,
    n_jobs: int | None,
) -> list[Assessment]:
    """Check the user's arguments, score models of the same rows on the same splits, and warn.

    `lent` has what a procedure offers in place of a loss, metrics or importance that is not given.
    """
    first, metrics = models[0], lent.get("metrics") if metrics is None else metrics
    by_name = {} if metrics is None else _named("metrics", metrics, as_metric)
    if loss is None:
        # A call for metrics must not fail over a loss that nobody asked for.
        only_classes = by_name and any(model.gives != "mean" for model in models)
        loss = lent.get("loss", "zero_one" if only_classes else "squared")
    losses = {name: each.shared_by(models) for name, each in _named("loss", loss, as_loss).items()}
    for model, metric in product(models, by_name.values()):
        metric.suited_to(model)
    weights = lent.get("importance")
    if importance is not None:
        weights = importance_weights(importance, first)
    plan = bound_plan(plan, first, groups, seed)
    pieces, total = plan.draw(first.n, seed), plan.count(first.n)
    assessments, outcome = score(models, plan, pieces, total, losses, weights, n_jobs, by_name)
    outcome.announce(models)
    for note in dict.fromkeys(note for a in assessments for note in a._undefined_notes()):
        warn(note)
    if plan.pooling == "bootstrap":
        warn_of_rows_never_held_out(outcome.splits)
    if np.isnan(assessments[0].error):
        raise InputError("No held-out row has any importance. Hold out more rows.")
    return assessments


def score(
    models: Sequence[Model],
    plan: Plan,
    pieces: Iterable[Splits],
    total: int,
    losses: Mapping[str, Loss],
    importance: FloatArray | None,
    n_jobs: int | None,
    metrics: Mapping[str, Metric] | None = None,
) -> tuple[list[Assessment], Run[list[Scores]]]:
    """Run the engine on the splits of a bound plan, and read its result."""
    if (kept := plan.repeats * models[0].n * len(models)) > _MOST_PREDICTIONS:
        raise InputError(
            f"This would keep up to {kept:,} predictions (repeats x rows x models), past the "
            f"limit of {_MOST_PREDICTIONS:,}. Use fewer repeats or resamples."
        )
    resampled, metrics = plan.pooling == "bootstrap", metrics or {}
    if plan.one_row_each:
        _refuse_pooled_ranks(metrics)
    by_loss = LossScorer(list(losses.values()), importance, with_own_rows=resampled)
    by_metric = MetricScorer(list(metrics.values()), importance, with_own_rows=resampled)
    outcome = run(
        models,
        pieces,
        total,
        Wanted.EVERYWHERE if resampled else Wanted.HELD_OUT,
        partial(_score_both, by_loss, by_metric),
        n_jobs=n_jobs,
        one_row_each=plan.one_row_each and total == models[0].n,
    )
    shared = Resampling(plan, outcome.splits, losses, metrics, importance, outcome.training_size)
    if shared.is_leave_one_out:
        _refuse_pooled_ranks(metrics)
    assessments = []
    for position, (model, blocks) in enumerate(zip(models, outcome.blocks, strict=True)):
        joined = map(Scores.join, zip(*(block.score for block in blocks), strict=True))
        scores = [{name: next(joined) for name in names} for names in (losses, metrics)]
        outside = sum(block.extrapolated for block in blocks)
        first, chosen = next(iter(losses)), outcome.chosen(position)
        assessments.append(Assessment(model, shared, scores[0], scores[1], first, outside, chosen))
    return assessments, outcome


def _score_both(
    losses: LossScorer, metrics: MetricScorer, model: Model, splits: Splits, got: SplitPredictions
) -> list[Scores]:
    return losses(model, splits, got) + metrics(model, splits, got)


def _refuse_pooled_ranks(metrics: Mapping[str, Metric]) -> None:
    for name, metric in metrics.items():
        if metric.reads == "rank":
            raise InputError(
                f"Leave-one-out cannot estimate {name}. One row has none, and pooling the rows is "
                "biased low, because leaving out an event lowers its own prediction. Use "
                "rp.kfold(10, strata=True), with repeats if the data are few."
            )


def warn_of_rows_never_held_out(splits: Splits) -> None:
    never = splits.n - np.count_nonzero(np.bincount(splits.test_rows))
    if never == splits.n:
        raise InputError(
            "Every row is in every resample, so none is held out. Draw more resamples."
        )
    if never:
        warn(
            f"The leave-one-out bootstrap leaves out {counted(int(never), 'row')} that every "
            "resample contains. Draw more resamples."
        )


def _named(argument: str, given: Any, read: Callable[[Any], _Score]) -> dict[str, _Score]:
    """One loss or metric, a list or a dict of them, each under a name of its own."""
    if isinstance(given, Mapping):
        named = {str(name): read(each) for name, each in given.items()}
    else:
        named, seen = {}, Counter[str]()
        for each in map(read, given if isinstance(given, list | tuple) else [given]):
            seen[each.name] += 1
            named[each.name + (f"_{seen[each.name]}" if seen[each.name] > 1 else "")] = each
    if not named:
        raise InputError(f"{argument} is empty; give at least one.")
    return named
