"""What defines a GLM: its family, response and settings, and the design that it is fitted on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol, Self

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.formula import ModelFrame
from rparity.models.glm.family import Family
from rparity.models.glm.irls import GLMControl
from rparity.models.glm.irls_batch import GLMObservations
from rparity.models.glm.response import CodedResponse, code_response
from rparity.models.glm.solver import GLMSolver


class RefittableDesign(Protocol):
    """The members of `ModelFrame` that refitting needs. A statsmodels fit has a stand-in."""

    @property
    def rows(self) -> IntArray: ...
    @property
    def n_dropped(self) -> int: ...
    @property
    def matrix(self) -> FloatArray: ...
    @property
    def column_names(self) -> tuple[str, ...]: ...
    @property
    def offset(self) -> FloatArray | None: ...
    @property
    def weights(self) -> FloatArray | None: ...
    @property
    def caveats(self) -> tuple[str, ...]: ...
    @property
    def learns_from_rows(self) -> bool: ...
    def by_training_set(
        self, splits: Splits, everywhere: bool, span_only: bool = False
    ) -> Iterator[tuple[IntArray, Self]]: ...


@dataclass(frozen=True, eq=False)
class GLMSpecification:
    """A GLM apart from its design."""

    family: Family
    response: CodedResponse
    control: GLMControl
    start: FloatArray | None = None
    intercept: bool = True
    #: The aliasing tolerance, if it is not the one that `control` implies.
    tolerance: float | None = None

    def solver(self, design: RefittableDesign) -> GLMSolver:
        response = self.response
        guess = self.family.first_guess(response.y, response.sizes)
        data = GLMObservations(self.family, response.y, guess, response.weights, design.offset)
        tolerance = self.tolerance or self.control.aliasing_tolerance
        return GLMSolver(design.matrix, data, self.control, tolerance, self.start)

    def with_weights(self, weights: FloatArray) -> GLMSpecification:
        """The same under other prior weights, as given before any numbers of trials."""
        trials = self.response.trials
        response = replace(self.response, weights=weights if trials is None else weights * trials)
        return replace(self, response=response)


def specification_on(frame: ModelFrame, like: GLMSpecification) -> GLMSpecification:
    """The same kind of model on this frame's rows."""
    response = code_response(frame.response, frame.response_name, frame.weights, like.family)
    return replace(like, response=response, start=None)
