"""The model behind `crossval` and `bootpred`: the user's pair of callbacks on the user's arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, FloatArray, IntArray, unmasked
from rparity.data.frames import as_pandas
from rparity.data.splits import Splits, fingerprint
from rparity.errors import InputError
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.rng import RNG, standing_in
from rparity.user_code import blaming, gathering_warnings, one_per_row, require_callable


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

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        train, name = split.train(0), split.name(0)
        with self._stream(train), gathering_warnings() as warned:
            fit = self._fit(train, name)
            if wanted is Wanted.HELD_OUT:
                return SplitPredictions(self._predict(fit, split.test_rows, name), warnings=warned)
            own, everywhere = self._predict(fit, train, name), self._predict(fit, self.rows, name)
        held_out = everywhere[split.test_rows]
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
