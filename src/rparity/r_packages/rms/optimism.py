"""rms's correction of any set of indexes for optimism."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray
from rparity.blas import one_thread
from rparity.data.splits import Splits
from rparity.display import counted, rows_used
from rparity.errors import FitError, InputError, one_of, warn, whole_number
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.r_packages.rms.refits import RmsModel
from rparity.rng import RNG
from rparity.tails import critical_value
from rparity.validation.assessment import shares_chosen
from rparity.validation.engine import run
from rparity.validation.plans.base import MOST_REPEATS, Plan, Seed
from rparity.validation.plans.bootstrap import Bootstrap

#: Indexes from the response, the linear predictor, and whether the model was fitted to these rows.
Indexes = Callable[[FloatArray, FloatArray, bool], FloatArray]

#: rms's 95% limits come from the spread of the training index less this multiple of the test's.
_TEST_WEIGHT = 1.25
#: From this many resamples on, it measures that spread apart above and below the mean.
_FEWEST_FOR_TWO_SIDES = 10


@dataclass(frozen=True, eq=False, repr=False)
class RmsFolds(Plan):
    """Runs of a permutation. Both ends are rounded, so a row may be in two folds or in none."""

    k: int
    pooling = "rows"

    def splits_per_repeat(self, n: int) -> int:
        return self.k

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        if (size := n / self.k) < 2:
            raise InputError(f"b = {self.k} folds need at least {2 * self.k} rows; there are {n}.")
        order, starts = rng.sample_rows(n), (round(j * size) for j in range(self.k))
        return Splits.of(n, [order[start : round(start + 1 + size - 1)] for start in starts])

    def _title(self) -> str:
        return f"{self.k}-fold cross-validation"


@dataclass(frozen=True, eq=False)
class Correction:
    """Indexes of the fit to all rows, corrected by those of its refits."""

    #: rms's columns, with a row for each index.
    table: pd.DataFrame
    heading: str
    #: For a procedure, the share of refits that chose each term.
    chosen: pd.Series[float] | None


def correct(
    model: RmsModel, indexes: Indexes, b: int, method: str, seed: Seed, n_jobs: int | None
) -> Correction:
    """Refit on rms's resamples or folds, and take the mean optimism off each index."""
    is_boot = one_of("method", method, ("boot", "crossvalidation")) == "boot"
    b = whole_number("b", b, 1 if is_boot else 2, MOST_REPEATS)
    plan = Bootstrap(repeats=b) if is_boot else RmsFolds(b)
    scorer = partial(_training_and_test, indexes, is_boot)
    with one_thread():
        original = indexes(model.y, full_fit(model), True)
        outcome = run(
            [model], plan.draw(model.n, seed), b, Wanted.EVERYWHERE, scorer, n_jobs=n_jobs
        )
    outcome.announce([model])
    pairs = [pair for block in outcome.scores[0] for pair in block]
    if not pairs:
        raise FitError("No refit succeeded. Merge rare levels, or use fewer predictors.")
    if len(pairs) < b:
        warn(
            f"{b - len(pairs):,} of {counted(b, 'refit')} were singular or did not converge. As in "
            "rms they are left out, and the column n counts the others."
        )
    training, test = np.array(pairs).transpose(1, 0, 2)
    unknown = np.isnan(training + test)
    means = [pd.DataFrame(side).mask(unknown).mean().to_numpy() for side in (training, test)]
    corrected = original - (optimism := means[0] - means[1])
    below, above = critical_value(0.95) * _spreads(training - _TEST_WEIGHT * test)
    columns = {"index.orig": original, "training": means[0], "test": means[1]}
    columns |= {"optimism": optimism, "index.corrected": corrected}
    columns |= {"Lower": corrected - above, "Upper": corrected + below}
    return Correction(
        pd.DataFrame(columns).assign(n=(~unknown).sum(axis=0)),
        f"{plan}, on {rows_used(model.n, model.n_dropped)}",
        shares_chosen(model, outcome.chosen(0)),
    )


def full_fit(model: RmsModel) -> FloatArray:
    """The linear predictor of the fit to all rows."""
    if np.isnan(model.fitted).any():
        raise FitError("The fit to all rows does not converge as lrm fits it. Use fewer terms.")
    return model.fitted


def _training_and_test(
    indexes: Indexes, tests_all_rows: bool, model: Model, splits: Splits, answer: SplitPredictions
) -> list[tuple[FloatArray, FloatArray]]:
    """The indexes of each refit that succeeded, on its own rows and on its test rows."""
    assert answer.everywhere is not None
    pairs = []
    for j, linear in enumerate(answer.everywhere):
        if not np.isnan(linear).any():
            train, test = splits.train(j), slice(None) if tests_all_rows else splits.test(j)
            own = indexes(model.y[train], linear[train], True)
            pairs.append((own, indexes(model.y[test], linear[test], False)))
    return pairs


@np.errstate(all="ignore")
def _spreads(values: FloatArray) -> FloatArray:
    """Each column's standard deviation about its mean: of the values below it, and above."""
    deviations = values - values.mean(axis=0)
    sides = np.array([deviations <= 0, deviations >= 0]) | (len(values) < _FEWEST_FOR_TWO_SIDES)
    return np.sqrt((deviations**2 * sides).sum(axis=1) / (sides.sum(axis=1) - 1))
