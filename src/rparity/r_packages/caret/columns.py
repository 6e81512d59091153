"""The rows as caret hands them to a model: plain columns, which it may centre and scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor
from rparity.errors import InputError
from rparity.formula import ModelFrame
from rparity.formula.syntax import names_in

#: caret's name for the response in a final model.
OUTCOME = ".outcome"
PRE_PROCESSING = {"center": "centered", "scale": "scaled"}


@dataclass(frozen=True, eq=False)
class Columns:
    """The model matrix without its intercept, so that each contrast of a factor is a predictor."""

    x: FloatArray
    names: tuple[str, ...]
    response: FloatArray | Factor
    weights: FloatArray | None

    @classmethod
    def of(cls, frame: ModelFrame, response: FloatArray | Factor) -> Columns:
        first = int(frame.intercept)
        names = tuple(name.replace("`", "") for name in frame.column_names[first:])
        return cls(frame.matrix[:, first:], names, response, frame.weights)

    def __getitem__(self, rows: IntArray) -> Columns:
        weights = None if self.weights is None else self.weights[rows]
        return Columns(self.x[rows], self.names, self.response[rows], weights)

    @property
    def classes(self) -> tuple[str, ...] | None:
        return self.response.levels if isinstance(self.response, Factor) else None

    @property
    def y(self) -> FloatArray:
        """The response as numbers, with classes coded from 0."""
        response = self.response
        return response.codes.astype(float) if isinstance(response, Factor) else response

    @property
    def outcome(self) -> Any:
        """The response as a column of a frame."""
        if isinstance(response := self.response, Factor):
            return pd.Categorical.from_codes(response.codes, pd.Index(response.levels))
        return response

    def predictors(self) -> pd.DataFrame:
        return pd.DataFrame(self.x, columns=list(self.names))

    def data(self) -> pd.DataFrame:
        return self.predictors().assign(**{OUTCOME: self.outcome})

    def scaled(self, scaling: Scaling) -> Columns:
        return replace(self, x=scaling(self.x))


@dataclass(frozen=True, eq=False)
class Scaling:
    """What centring and scaling learned from some training rows. None is a step not taken."""

    mean: FloatArray | None
    std: FloatArray | None

    @classmethod
    def of(cls, x: FloatArray, steps: Sequence[str]) -> Scaling:
        """A constant column is centred to exactly 0, and is not scaled."""
        if not steps:
            return cls(None, None)
        varies = x.min(axis=0) < x.max(axis=0)
        mean = np.where(varies, x.mean(axis=0), x[0]) if "center" in steps else None
        return cls(mean, np.where(varies, x.std(axis=0, ddof=1), 1) if "scale" in steps else None)

    def __call__(self, x: FloatArray) -> FloatArray:
        centred = x if self.mean is None else x - self.mean
        return centred if self.std is None else centred / self.std


def as_caret_reads(frame: ModelFrame) -> ModelFrame:
    """Check that caret can take a frame, and give a factor's unused levels their columns back."""
    if frame.offset is not None:
        raise InputError(
            "caret's train ignores offset(). Use rp.glm with rp.assess for this model."
        )
    if len(frame.column_names) == frame.intercept:
        raise InputError(f"train needs at least one predictor; {frame.formula} has none.")
    in_response = set(names_in(frame.terms.response))
    for key in frame._learning:
        if in_response.intersection(names_in(frame._nodes[key])):
            raise frame._nodes[key].error(
                "caret computes this once from all rows, so it would show each split its held-out "
                "responses. Use rp.assess or rp.tune, which learn it from the training rows."
            )
    declared = {
        key: factor.with_levels(column.levels)
        for key, factor in frame.factors.items()
        if type(column := frame._columns.get(key.strip("`"))) is Factor
        and column.levels != factor.levels
    }
    return frame._variant(_values=frame._values | declared) if declared else frame
