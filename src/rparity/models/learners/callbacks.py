"""The model behind `crossval` and `bootpred`: the user's pair of callbacks on the user's arrays."""

from __future__ import annotations

import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, FloatArray, IntArray, unmasked
from rparity.data.frames import as_pandas
from rparity.data.splits import Splits, fingerprint
from rparity.errors import InputError, InputTypeError, RparityError
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.rng import RNG, standing_in


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Add `place` to an exception from the user's code, which keeps its type."""
    try:
        yield
    except Exception as error:
        # Notes show only in a traceback, so the message gets it too where it is plain text.
        plain = type(error).__str__ is BaseException.__str__ and len(error.args) == 1
        if plain and isinstance(error.args[0], str):
            joint = " " if isinstance(error, RparityError) else "\n"
            error.args = (f"{error.args[0]}{joint}(Raised by {place}.)",)
        else:
            error.add_note(f"Raised by {place}.")
        raise


@contextmanager
def gathering_warnings() -> Iterator[Counter[str]]:
    """Gather the warnings of one refit of the user's model, for the engine to count."""
    gathered = Counter[str]()
    # Python's warning state is the whole process's, so threads leave it alone.
    if threading.current_thread() is not threading.main_thread():
        yield gathered
        return
    with warnings.catch_warnings(record=True) as caught:
        yield gathered
    if caught:
        gathered.update(dict.fromkeys((str(each.message).rstrip(".") for each in caught), 1))


def require_callable(name: str, value: Any) -> None:
    if not callable(value):
        raise InputTypeError(f"{name} must be a function; got {value!r}.")


def one_per_row(source: str, values: Any, n: int) -> AnyArray:
    """A callback's n, or n x 1, values as a vector of our own."""
    array = np.array(unmasked(values))
    if values is None or array.size != n or n not in (*array.shape, 1):
        got = "None" if values is None else f"shape {array.shape}"
        raise InputError(f"{source} must return one value for each of {n} rows; it returned {got}.")
    return array.reshape(n)


class CallbackModel(Model):
    """Calls `theta_fit` and `theta_predict` with R's rows, in R's order.

    With a `worker_seed`, each split's callbacks draw from a stream of their own.
    """

    def __init__(
        self,
        x: Any,
        y: Any,
        theta_fit: Callable[..., Any],
        theta_predict: Callable[..., Any],
        keywords: Mapping[str, Any],
    ) -> None:
        require_callable("theta_fit", theta_fit)
        require_callable("theta_predict", theta_predict)
        frame = as_pandas(x)
        self.x = np.asarray(unmasked(x)) if frame is None else frame
        self.y = np.asarray(unmasked(y))
        if self.y.ndim == 2 and self.y.shape[1] == 1:
            self.y = self.y[:, 0]
        if self.y.ndim != 1 or self.x.shape[:1] != self.y.shape or not len(self.y):
            raise InputError(
                "y must be a vector with one value for each row of x, and at least one; "
                f"x has shape {self.x.shape} and y {self.y.shape}."
            )
        self.rows = np.arange(len(self.y))
        self.theta_fit, self.theta_predict, self.keywords = theta_fit, theta_predict, keywords
        self.worker_seed: int | None = None

    @cached_property
    def fitted(self) -> FloatArray:
        return self._predict(self._fit(self.rows, "all rows"), self.rows, "all rows")

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        return 1

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        train, name = splits.train(0), splits.name(0)
        with self._stream(train), gathering_warnings() as warned:
            fit = self._fit(train, name)
            if wanted is Wanted.HELD_OUT:
                return SplitPredictions(self._predict(fit, splits.test_rows, name), warnings=warned)
            own, everywhere = self._predict(fit, train, name), self._predict(fit, self.rows, name)
        held_out = everywhere[splits.test_rows]
        return SplitPredictions(held_out, everywhere[None], own=[own], warnings=warned)

    def _stream(self, train: IntArray) -> AbstractContextManager[object]:
        if self.worker_seed is None:
            return nullcontext()
        return standing_in(RNG(fingerprint(train, self.worker_seed)))

    def _take(self, rows: IntArray) -> Any:
        return self.x.take(rows) if isinstance(self.x, pd.DataFrame) else self.x[rows]

    def _fit(self, rows: IntArray, name: str) -> Any:
        with blaming(f"theta_fit on {name}"):
            return self.theta_fit(self._take(rows), self.y[rows], **self.keywords)

    def _predict(self, fit: Any, rows: IntArray, name: str) -> AnyArray:
        with blaming(f"theta_predict on {name}"):
            return one_per_row(
                "theta_predict", self.theta_predict(fit, self._take(rows)), len(rows)
            )
