"""`assess`: any fit under any plan and any loss."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rparity.arrays import FloatArray
from rparity.data.splits import Splits
from rparity.display import counted
from rparity.errors import InputError, warn
from rparity.models.contract import Model, Wanted
from rparity.typing import Vector
from rparity.validation.assessment import Assessment, Resampling
from rparity.validation.engine import Run, run
from rparity.validation.fit_arguments import FitLike, as_models
from rparity.validation.losses import Loss, Losses, as_loss
from rparity.validation.plans import Plan, PlanLike, Seed, bound_plan
from rparity.validation.row_arguments import importance_weights
from rparity.validation.scoring import LossScorer, Scores


def assess(
    fit: FitLike,
    plan: PlanLike,
    *,
    loss: Losses | None = None,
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
        its loss, importance and groups to a call that gives none.
    plan
        From `kfold`, `holdout`, `loo` or `bootstrap`; or one fold label a row; or a scikit-learn
        splitter; or a list of (training rows, test rows).
    loss
        A loss from `rparity.losses`, its name, or a function `loss(y, yhat)` that gives one value
        a row; by default `"squared"`. A list or dict of them scores them all in one run.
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
    (assessment,) = assess_all([fit], ["fit"], plan, loss, importance, groups, seed, n_jobs)
    return assessment._only_split(1) if assessment.plan.is_three_way else assessment


def assess_all(
    fits: Sequence[FitLike],
    names: Sequence[object],
    plan: PlanLike,
    loss: Losses | None,
    importance: Vector | None,
    groups: Vector | None,
    seed: Seed,
    n_jobs: int | None,
) -> list[Assessment]:
    """Check the user's arguments, score fits to the same rows on the same splits, and warn."""
    models, lent = as_models(fits, names), getattr(fits[0], "_lent", {})
    first = models[0]
    named = _named_losses(lent.get("loss", "squared") if loss is None else loss)
    losses = {name: each.shared_by(models) for name, each in named.items()}
    weights = (
        lent.get("importance") if importance is None else importance_weights(importance, first)
    )
    plan = bound_plan(plan, first, groups, seed)
    pieces = plan.draw(first.n, seed)
    assessments, outcome = score(models, plan, pieces, plan.count(first.n), losses, weights, n_jobs)
    outcome.announce(models)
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
) -> tuple[list[Assessment], Run[list[Scores]]]:
    """Run the engine on the splits of a bound plan, and read its result."""
    resampled = plan.pooling == "bootstrap"
    outcome = run(
        models,
        pieces,
        total,
        Wanted.EVERYWHERE if resampled else Wanted.HELD_OUT,
        LossScorer(list(losses.values()), importance, with_own_rows=resampled),
        n_jobs=n_jobs,
        one_row_each=plan.one_row_each and total == models[0].n,
    )
    shared = Resampling(plan, outcome.splits, losses, importance, outcome.training_size)
    assessments = []
    for model, blocks in zip(models, outcome.blocks, strict=True):
        by_loss = zip(*(block.score for block in blocks), strict=True)
        scores = dict(zip(losses, map(Scores.join, by_loss), strict=True))
        outside = sum(block.extrapolated for block in blocks)
        chosen = [names for block in blocks for names in block.chosen or ()]
        assessments.append(Assessment(model, shared, scores, next(iter(losses)), outside, chosen))
    return assessments, outcome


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


def _named_losses(loss: Losses) -> dict[str, Loss]:
    if isinstance(loss, Mapping):
        named = {str(name): as_loss(each) for name, each in loss.items()}
    else:
        named, seen = {}, Counter[str]()
        for each in map(as_loss, loss if isinstance(loss, list | tuple) else [loss]):
            seen[each.name] += 1
            named[each.name + (f"_{seen[each.name]}" if seen[each.name] > 1 else "")] = each
    if not named:
        raise InputError("loss is empty; give at least one.")
    return named
