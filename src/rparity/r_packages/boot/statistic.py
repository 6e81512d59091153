"""What is bootstrapped, as a model for the engine: its coefficients are the statistic's values."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, as_floats, read_only, unmasked
from rparity.data.frames import as_pandas
from rparity.data.splits import Splits, fingerprint
from rparity.errors import InputError, InputTypeError, warn
from rparity.models.contract import BLOCK_ELEMENTS, Model, SplitPredictions, Wanted
from rparity.r_packages.boot.resamples import ResamplingScheme
from rparity.rng import RNG, standing_in
from rparity.user_code import blaming, distinct_messages, watching_for_warnings
from rparity.validation.engine import walk

# From pandas 3 on, writing to a shallow copy leaves the original alone.
_COPY_DEEPLY = int(pd.__version__.partition(".")[0]) < 3


class Statistic(Model):
    """A user's function of the data and of a resample's indices, frequencies or weights."""

    _usage = (
        "boot calls statistic(data, rows), as in lambda x, rows: np.mean(x[rows]). A frame's rows "
        "are d.iloc[rows]. Keywords that boot does not know go to the statistic."
    )

    def __init__(
        self,
        function: Callable[..., Any],
        data: Any,
        keywords: Mapping[str, Any],
        stype: str,
        resampling: ResamplingScheme,
    ) -> None:
        self.function, self.data, self.keywords = function, data, keywords
        self.stype, self.resampling = stype, resampling
        self.y, self.rows = np.zeros(resampling.n), np.arange(resampling.n)
        #: The labels of the values, and their number, once `original` has found them.
        self.names: tuple[str, ...] | None = None
        self.count = 0
        #: Under workers, which cannot share a stream, the seed of each call's own.
        self.worker_seed: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A result must pickle although its statistic is a lambda or a local function."""
        from joblib import wrap_non_picklable_objects

        return {
            name: wrap_non_picklable_objects(value, keep_wrapper=False)
            if callable(value) and not isinstance(value, type)
            else value
            for name, value in vars(self).items()
        }

    def original(self) -> FloatArray:
        """The statistic of the data as they are."""
        with blaming("statistic on the original data"):
            try:
                given = self._call(self._whole())
            except (TypeError, LookupError) as error:
                error.add_note(self._usage)
                raise
            values, self.names = _values(given), _names(given)
        if not len(values):
            raise InputError("statistic must return at least one number; it returned none.")
        self.count = len(values)
        return values

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        # A hundred blocks or more keep the progress bar moving and the workers evenly loaded.
        return max(1, min(self.resampling.r // 100, BLOCK_ELEMENTS // (16 * self.n)))

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        values, warned = np.empty((len(splits), self.count)), Counter[str]()
        waiting = iter(range(len(splits)))
        # Watching for warnings costs more than a simple statistic, so one watch serves until one
        # comes. Python then needs a new watch before it reports the same warning again.
        while length_hint(waiting):
            with watching_for_warnings() as caught:
                for j in waiting:
                    values[j] = self._replicate(splits, j)
                    if caught:
                        break
            warned.update(distinct_messages(caught))
        return SplitPredictions(np.zeros(0), coefficients=values, warnings=warned)

    def _replicate(self, splits: Splits, j: int) -> FloatArray | float:
        argument = self._input(splits, j)
        try:
            if self.worker_seed is None:
                given = self._call(argument)
            else:
                with standing_in(RNG(fingerprint(splits.labels[[j]], self.worker_seed))):
                    given = self._call(argument)
            is_one_number = self.count == 1 and isinstance(given, float)
            return given if is_one_number else self._like_the_original(given)
        except Exception:
            # Entering this for every call would cost as much as a simple statistic.
            with blaming(f"statistic on {splits.name(j)}"):
                raise

    def _whole(self) -> Any:
        return self.rows.copy()

    def _input(self, splits: Splits, j: int) -> Any:
        return splits.train(j).astype(np.intp)

    def _call(self, given: Any) -> Any:
        if not (m := self.resampling.m):
            return self.function(protected(self.data), self._argument(given), **self.keywords)
        # Only resamples have rows for predictions. Elsewhere R passes the first row for each.
        drawn, to_predict = given[: self.n], given[self.n :]
        to_predict = to_predict if len(to_predict) else np.zeros(m, np.intp)
        arguments = protected(self.data), self._argument(drawn), to_predict
        return self.function(*arguments, **self.keywords)

    def _argument(self, rows: IntArray) -> IntArray | FloatArray:
        if self.stype == "i":
            return rows
        frequencies, strata = np.bincount(rows, minlength=self.n), self.resampling.strata
        if self.stype == "f":
            return frequencies
        # R divides by the sizes of the wrong strata, so its weights sum to 1 only if all are equal.
        return frequencies / np.bincount(strata, frequencies)[strata]

    def _like_the_original(self, given: Any) -> FloatArray:
        values, names = _values(given), _names(given)
        if len(values) != self.count:
            raise InputError(
                f"statistic returned {len(values)} values, but {self.count} for the original data. "
                "Return NaN in the place of a missing one. For a model's coefficients, "
                "boot(fit, r=...) does so."
            )
        if names and self.names and names != self.names and sorted(names) == sorted(self.names):
            return values[[names.index(name) for name in self.names]]
        return values


class SimulatedStatistic(Statistic):
    """A user's function of data that `ran_gen(data, mle)` simulates."""

    _usage = 'With sim="parametric", boot calls statistic(data), without rows.'
    ran_gen: Callable[[Any, Any], Any]
    mle: object

    def blocks(self, rng: RNG) -> Iterator[Sequence[Any]]:
        """What the splits carry in place of training rows.

        Without workers that is None, and `ran_gen` and the statistic take turns at the stream, as
        in R. Workers are sent data sets that were simulated here, so the draws are still R's.
        """
        if self.worker_seed is None:
            yield [None] * self.resampling.r
            return
        for number in range(self.resampling.r):
            # joblib asks for more from a thread of its own, where no stream stands in.
            with standing_in(rng):
                data = self._simulate(number)
            yield [data]

    def _simulate(self, number: int) -> Any:
        try:
            if (data := self.ran_gen(copy.deepcopy(self.data), self.mle)) is None:
                raise InputError("ran_gen must return the simulated data; it returned None.")
        except Exception:
            with blaming(f"ran_gen on resample {number}"):
                raise
        return data

    def _whole(self) -> Any:
        return protected(self.data)

    def _input(self, splits: Splits, j: int) -> Any:
        return self._simulate(splits.labels[j]) if self.worker_seed is None else splits.train(j)

    def _call(self, given: Any) -> Any:
        return self.function(given, **self.keywords)


def own_data(data: Any) -> Any:
    """A copy that is indexed by position, so that `d[rows]` and `d.x[rows]` mean what R's do."""
    if isinstance(data, Mapping):
        data = as_pandas(data)
    if isinstance(data, pd.DataFrame | pd.Series):
        data = data.reset_index(drop=True)
    elif isinstance(data, np.ndarray | list | tuple | range):
        try:
            data = np.array(unmasked(data))
        except ValueError:  # Items of unequal lengths, such as clusters, are the rows.
            data = np.fromiter(data, object, len(data))
    if not getattr(data, "shape", ()):
        raise InputTypeError(
            f"data must be a vector, a matrix, a frame or a fit; got {data!r:.60}."
        )
    if not len(data):
        raise InputError("data has no rows.")
    return data


def protected(data: Any) -> Any:
    """The data for one call, so that what the call assigns is lost afterwards, as in R."""
    if isinstance(data, np.ndarray):
        return read_only(data)
    if isinstance(data, pd.DataFrame | pd.Series):
        return data.copy(deep=_COPY_DEEPLY)
    return copy.copy(data)


def as_splits(n: int, blocks: Iterable[Sequence[Any]], noun: str = "resample") -> Iterator[Splits]:
    """Blocks of training rows as the engine takes them, numbered on from one block to the next."""
    done = 0
    for block in blocks:
        bounds = np.zeros(len(block) + 1, np.intp)
        yield Splits(n, bounds[:0], bounds, done + np.arange(len(block)), block, noun)
        done += len(block)


def evaluated(
    model: Model, pieces: Iterable[Splits], total: int, n_jobs: int | None, loo: bool = False
) -> FloatArray:
    """Splits x statistics. Each warning is raised once, with the number of splits that gave it."""
    values, warned = [], Counter[str]()
    walking = walk([model], pieces, total, Wanted.COEFFICIENTS, _coefficients, n_jobs, loo)
    with closing(walking) as blocks:
        for block in blocks:
            values.append(block.score)
            warned.update(block.warnings)
    for text, count in warned.items():
        warn(f"In {count:,} of {total:,} resamples: {text}." if total > 1 else f"{text}.")
    return np.concatenate(values)


def _coefficients(model: Model, splits: Splits, answer: SplitPredictions) -> FloatArray:
    assert answer.coefficients is not None
    return answer.coefficients


def _values(given: Any) -> FloatArray:
    if given is None:
        raise InputError("statistic must return numbers; it returned None.")
    if isinstance(given, Mapping):
        given = list(given.values())
    if isinstance(given, list | tuple):
        if all(isinstance(part, float) for part in given):
            return np.array(given)
        if any(map(np.ndim, given)):  # as R's c(coef, sigma)
            return np.concatenate([_values(part) for part in given])
    return as_floats("What statistic returns", given).ravel(order="F")


def _names(given: Any) -> tuple[str, ...] | None:
    """The labels of a Series or a dict, if they are distinct texts with one number each."""
    if isinstance(given, pd.Series):
        names = tuple(given.index.tolist())
    elif isinstance(given, Mapping) and not any(map(np.ndim, given.values())):
        names = tuple(given)
    else:
        return None
    is_named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if is_named else None
