"""glmnet as models for the engine: one path for each training set, read at one lambda or many."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.models.contract import BLOCK_ELEMENTS, Model, SplitPredictions, Wanted
from rparity.models.glm.arguments import as_family
from rparity.models.glmnet.data import GlmnetData
from rparity.models.glmnet.path import Path
from rparity.threads import room_for
from rparity.user_code import blaming

# A block has about this many cells of x over all its splits: a few milliseconds of work.
_BLOCK_CELLS = 200_000
# By timing, a cell of the other families takes about this many times as long.
_NEWTON_COST = 12


def inverse_link(family: str, link: FloatArray) -> FloatArray:
    if family == "gaussian":
        return link
    with np.errstate(over="ignore"):
        return np.exp(link) if family == "poisson" else 1 / (1 + np.exp(-link))


class PathModel(Model):
    """Predicts at each lambda of `s`, which is the last axis of all its answers.

    With `on_link_scale` it answers with the linear predictor in place of the mean.
    """

    def __init__(self, data: GlmnetData, s: FloatArray, on_link_scale: bool = False) -> None:
        self.data, self.s, self.on_link_scale = data, s, on_link_scale
        solver, frame = data.solver, data.frame
        self.y, self.classes, self.rows = solver.y, data.classes, np.arange(data.n)
        self.family = as_family(solver.options.family)
        self.weights = solver.weights if (solver.weights != 1).any() else None
        if data.trials is not None:
            self.classes = None  # y is a share, as in a glm of cbind()
        if frame is not None:
            self.rows, self.n_dropped = frame.rows, frame.n_dropped

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return ("(Intercept)", *self.data.names)

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        by_memory = BLOCK_ELEMENTS // (self.n * len(self.s))
        solver = self.data.solver
        cells = solver.x.size * (1 if solver.options.family == "gaussian" else _NEWTON_COST)
        return max(1, min(by_memory, _BLOCK_CELLS // cells))

    def blocks_at_once(self) -> int:
        frame = self.data.frame
        # Learning a term again may call a function that the user registered.
        if frame is not None and frame.learns_from_rows:
            return 0
        return room_for(self.data.solver.x.size)

    def train(
        self, data: GlmnetData, rows: IntArray, held_out: IntArray | None
    ) -> tuple[Path, FloatArray]:
        """`PathSolver.fit` of these rows, and the lambdas at which to read that path."""
        return data.solver.fit(rows, held_out), self.s

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        rows, test = split.train(0), split.test_rows
        with blaming(f"glmnet on {split.name(0)}"):
            data = self.data.learned_from(rows)
            is_the_rest = split.train_rows is None and data is self.data
            path, s = self.train(data, rows, test if is_the_rest else None)
        held_out, everywhere, coefficients, chosen = np.zeros((0, len(s))), None, None, None
        if wanted is Wanted.COEFFICIENTS:
            coefficients = self._coefficients(data, path, s)[None]
        elif wanted is Wanted.HELD_OUT:
            held_out = self.predictions(data, path, s, test)
        else:
            everywhere = self.predictions(data, path, s)[None]
            held_out = everywhere[0, test]
        if self.choices is not None:
            used = np.flatnonzero(np.nan_to_num(self._coefficients(data, path, s)[1:]).any(axis=1))
            chosen = [tuple(self.choices[j] for j in used)]
        return SplitPredictions(
            held_out,
            everywhere,
            warnings=Counter(path.warnings),
            coefficients=coefficients,
            chosen=chosen,
        )

    def predictions(
        self, data: GlmnetData, path: Path, s: FloatArray, rows: IntArray | slice = slice(None)
    ) -> FloatArray:
        """Rows x lambdas."""
        x, offset = data.solver.x, data.solver.offset
        link = path.link(x[rows], None if offset is None else offset[rows], s)
        return link if self.on_link_scale else inverse_link(data.solver.options.family, link)

    def _coefficients(self, data: GlmnetData, path: Path, s: FloatArray) -> FloatArray:
        """`coefficient_names` x lambdas, with NaN for a column that the training set lacks."""
        table = path.coefficients(s, len(data.names)).T
        # A term such as cut() may rename its columns in a training set, or even lose some.
        if len(data.names) == len(self.data.names):
            return table
        by_name = dict(zip(("(Intercept)", *data.names), table, strict=True))
        return np.array([by_name.get(name, s * np.nan) for name in self.coefficient_names])


class OneLambdaModel(PathModel):
    """Predicts at one lambda, as the contract asks. `fitted` is that of the fit to all rows."""

    def __init__(self, data: GlmnetData, s: float, fitted: FloatArray) -> None:
        super().__init__(data, np.array([s]))
        self._fitted = fitted
        self.caveats = () if data.frame is None else data.frame.caveats

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        return _at_position(super().predict_splits(splits, wanted), 0)

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        fits, rows = [], np.arange(self.n)
        for y in responses:
            data = replace(self.data, solver=replace(self.data.solver, y=y))
            fits.append(self.predictions(data, *self.train(data, rows, None))[:, 0])
        return np.array(fits)

    def shares_work_with(self, other: Model) -> bool:
        return type(other) is type(self) is OneLambdaModel and other.data is self.data

    @classmethod
    def predict_together(
        cls, models: Sequence[Self], splits: Splits, wanted: Wanted
    ) -> list[SplitPredictions]:
        if len(models) == 1:
            return [models[0].predict_splits(splits, wanted)]
        together = PathModel(models[0].data, np.concatenate([model.s for model in models]))
        answer = together.predict_splits(splits, wanted)
        return [_at_position(answer, k) for k in range(len(models))]


def _at_position(answer: SplitPredictions, k: int) -> SplitPredictions:
    arrays = {name: getattr(answer, name) for name in ("held_out", "everywhere", "coefficients")}
    return replace(
        answer, **{name: a[..., k].copy() for name, a in arrays.items() if a is not None}
    )
