"""The rows as caret hands them to a model: the plain columns of a model matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor
from rparity.errors import InputError
from rparity.formula import ModelFrame

#: caret's name for the response in a final model.
OUTCOME = ".outcome"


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


def as_caret_reads(frame: ModelFrame) -> ModelFrame:
    """The frame, if caret can take it."""
    if frame.offset is not None:
        raise InputError(
            "caret's train ignores offset(). Use rp.glm with rp.assess for this model."
        )
    if len(frame.column_names) == frame.intercept:
        raise InputError(f"train needs at least one predictor; {frame.formula} has none.")
    for variable in frame.learned_from_response:
        raise variable.error(
            "caret computes this once from all rows, so it would show each split its held-out "
            "responses. Use rp.assess or rp.tune, which learn it from the training rows."
        )
    return frame
