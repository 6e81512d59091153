"""The steps of `pre_process`, each learned from one training set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.arrays import FloatArray
from rparity.errors import FitError, InputError, one_of
from rparity.r_packages.caret.columns import Columns

#: The steps that rescale a column, each with its words in caret's printout.
_RESCALING = {"center": "centered", "scale": "scaled", "range": "re-scaling to [0, 1]"}
#: The steps that remove columns: those of zero variance, and of near-zero variance.
FILTERS = frozenset({"zv", "nzv"})
#: The defaults of caret's `nearZeroVar`: the commonest value is over 19 times as frequent as the
#: next, and there is at most one distinct value in 10 rows.
_FREQUENCY_RATIO, _ROWS_A_VALUE = 95 / 5, 10


def checked_steps(given: Sequence[object]) -> tuple[str, ...]:
    known = [*_RESCALING, *sorted(FILTERS)]
    steps = tuple(dict.fromkeys(one_of("pre_process", step, known) for step in given))
    if "range" in steps and ("center" in steps or "scale" in steps):
        raise InputError('pre_process takes "range", or "center" and "scale", but not both.')
    return steps


@dataclass(frozen=True, eq=False)
class PreProcessing:
    """The columns that stay, and what is subtracted from each and then divides it."""

    steps: Sequence[str]
    kept: NDArray[np.bool_]
    shift: FloatArray
    divisor: FloatArray
    #: How many of the columns that stay are constant.
    constant: int = 0

    @classmethod
    def of(cls, x: FloatArray, steps: Sequence[str]) -> PreProcessing:
        """A constant column is centred to exactly 0, and is not otherwise rescaled."""
        p = x.shape[1]
        kept, shift, divisor = np.ones(p, bool), np.zeros(p), np.ones(p)
        if not steps:
            return cls(steps, kept, shift, divisor)
        low, high = x.min(axis=0), x.max(axis=0)
        varies = low < high
        if "nzv" in steps:
            kept = np.array([not _has_near_zero_variance(column) for column in x.T])
        elif "zv" in steps:
            kept = varies
        if not kept.any():
            raise FitError('pre_process removes every predictor. Leave out "zv" and "nzv".')
        if "range" in steps:
            shift, divisor = np.where(varies, low, 0), np.where(varies, high - low, 1)
        if "center" in steps:
            shift = np.where(varies, x.mean(axis=0), low)
        if "scale" in steps:
            divisor = np.where(varies, x.std(axis=0, ddof=1), 1)
        return cls(steps, kept, shift, divisor, int((kept & ~varies).sum()))

    def rescaled(self, x: FloatArray) -> FloatArray:
        return (x - self.shift) / self.divisor if self.steps else x

    def __call__(self, columns: Columns) -> Columns:
        x, names = self.rescaled(columns.x), tuple(compress(columns.names, self.kept))
        return replace(columns, x=x if self.kept.all() else x[:, self.kept], names=names)

    def table(self, names: Sequence[str]) -> pd.DataFrame | None:
        learned = {
            "center": {"mean": self.shift},
            "scale": {"std": self.divisor},
            "range": {"min": self.shift, "range": self.divisor},
        }
        shown = {k: v for step in learned if step in self.steps for k, v in learned[step].items()}
        return pd.DataFrame(shown, list(names)).loc[self.kept] if self.steps else None

    def __str__(self) -> str:
        """The line of caret's printout."""
        if not self.steps:
            return "No pre-processing"
        kept, removed = int(self.kept.sum()), int((~self.kept).sum())
        rescaled = kept - self.constant if "range" in self.steps else kept
        done = [f"{_RESCALING[step]} ({rescaled})" for step in self.steps if step in _RESCALING]
        if removed:
            done.append(f"remove ({removed})")
        return f"Pre-processing: {', '.join(done) or '(None)'}"


def _has_near_zero_variance(column: FloatArray) -> bool:
    counts = np.sort(np.unique(column, return_counts=True)[1])
    if len(counts) == 1:
        return True
    has_few_values = len(counts) * _ROWS_A_VALUE <= len(column)
    return bool(has_few_values and counts[-1] > _FREQUENCY_RATIO * counts[-2])
