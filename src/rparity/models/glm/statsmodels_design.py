"""The design of a statsmodels fit, with what each training set would make of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor
from rparity.data.splits import Splits
from rparity.errors import FitError, InputError
from rparity.formula import check_levels
from rparity.models.glm.statsmodels_terms import FormulaicTerms, PatsyTerms, RowValues
from rparity.portable import CloudPickled

#: A column as it stands, or as a factor, can learn nothing but its levels.
_PLAIN = re.compile(r"\w+|C\(\w+\)")
_REMEDY = "Add such a term to the data as a column beforehand, or fit with rp.glm."


@dataclass(frozen=True, eq=False)
class StatsmodelsDesign(CloudPickled):
    """A `RefittableDesign`. It has `terms` and their `columns` only if they learn from rows."""

    matrix: FloatArray
    column_names: tuple[str, ...]
    offset: FloatArray | None
    rows: IntArray
    n_dropped: int
    factors: dict[str, Factor]
    terms: PatsyTerms | FormulaicTerms | None = None
    columns: RowValues | None = None
    weights = None
    caveats = ()

    @classmethod
    def of(cls, model: Any, matrix: FloatArray, offset: FloatArray | None) -> StatsmodelsDesign:
        """From a statsmodels model, whose `exog` is `matrix`."""
        dropped = np.asarray(getattr(model.data, "missing_row_idx", ()), dtype=np.intp)
        rows = np.delete(np.arange(len(matrix) + len(dropped)), dropped)
        # A negative binomial fit lists alpha after its columns.
        columns = tuple(map(str, model.exog_names[: matrix.shape[1]]))
        design = cls(matrix, columns, offset, rows, len(dropped), {})
        # statsmodels 0.15 renamed design_info, and a matrix from either engine carries its own.
        owners, names = (model.data, model.data.orig_exog), ("model_spec", "design_info")
        specs = (getattr(owner, name, None) for owner in owners for name in names)
        spec = next((each for each in specs if hasattr(each, "term_slices")), None)
        if spec is None:
            return design
        if (frame := getattr(model.data, "frame", None)) is None:
            return design._without_data(spec)
        try:
            return design._with_terms(spec, _as_frame(frame))
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                "The terms of this statsmodels fit cannot be computed again from some of its "
                f"rows ({error}). {_REMEDY}"
            ) from error

    @property
    def learns_from_rows(self) -> bool:
        return self.terms is not None

    def by_training_set(
        self, splits: Splits, everywhere: bool, span_only: bool = False
    ) -> Iterator[tuple[IntArray, StatsmodelsDesign]]:
        for name, factor in self.factors.items():
            check_levels(name, factor, splits, everywhere)
        if self.terms is None or self.columns is None:
            yield np.arange(len(splits)), self
            return
        for j in range(len(splits)):
            try:
                matrix = self.terms.learn(_take(self.columns, splits.train(j)))(self.columns)
            except Exception as error:
                raise FitError(f"In the training rows of {splits.name(j)}: {error}") from error
            yield np.array([j]), replace(self, matrix=matrix)

    def _with_terms(self, spec: Any, frame: pd.DataFrame) -> StatsmodelsDesign:
        engine = PatsyTerms if hasattr(spec, "factor_infos") else FormulaicTerms
        terms, given = engine.of(spec, frame)
        used = _take(given, self.rows)
        design = replace(self, factors=engine.factors(spec, used))
        if all(_PLAIN.fullmatch(variable) for variable in _variables(spec)):
            return design
        build = terms.learn(used)
        _require_row_by_row(build, used, matrix := build(used))
        if not terms.learns:
            return design
        # statsmodels learned from the dropped rows too, and kept no copy of the data.
        if not _agree(terms.learn(given)(used) if self.n_dropped else matrix, self.matrix):
            raise InputError(
                "The formula of this statsmodels fit does not give its design matrix again. If the "
                "data have changed since, fit again. If a bs has a knot on its boundary, lower df."
            )
        return replace(design, matrix=matrix, terms=terms, columns=used)

    def _without_data(self, spec: Any) -> StatsmodelsDesign:
        """For a matrix that a formula made outside statsmodels."""
        known = getattr(spec, "factor_infos", {})
        states = getattr(spec, "transform_state", {}) | {
            factor.name(): info.state["transforms"] for factor, info in known.items()
        }
        if learning := [name for name, state in states.items() if state]:
            raise InputError(
                f"{learning[0]} has learned from all rows, and this statsmodels fit has no data "
                "to learn it from again. Fit with statsmodels.formula.api or rp.glm; or, to keep "
                "the columns as they are, fit to np.asarray of the matrix."
            )
        factors = {}
        for columns in spec.term_slices.values():
            dummies, names = self.matrix[:, columns], self.column_names[columns]
            alone = all(name.endswith("]") and ":" not in name for name in names)
            if alone and np.isin(dummies, (0, 1)).all() and dummies.sum(axis=1).max() == 1:
                codes = (dummies @ np.arange(1, len(names) + 1)).astype(np.intp)
                factor = Factor(codes, ("(the baseline)", *names)).drop_unused()
                factors[names[0].rpartition("[")[0]] = factor
        return replace(self, factors=factors)


def _as_frame(data: Any) -> pd.DataFrame:
    return data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data)


def _variables(spec: Any) -> set[str]:
    return {getattr(f, "code", None) or str(f) for term in spec.terms for f in term.factors}


def _take(columns: RowValues, rows: IntArray) -> RowValues:
    return {
        name: values.iloc[rows].reset_index(drop=True)
        if isinstance(values, pd.Series | pd.DataFrame)
        else (np.asarray(values) if isinstance(values, list) else values)[rows]
        for name, values in columns.items()
    }


def _agree(part: FloatArray, whole: FloatArray, rows: slice | IntArray = slice(None)) -> bool:
    """Whether `part` is these rows of `whole` but for rounding, on the scale of each column."""
    allowed = 1e-9 * np.abs(whole).max(axis=0)
    return part.shape == whole[rows].shape and bool((np.abs(part - whole[rows]) <= allowed).all())


def _require_row_by_row(
    build: Callable[[RowValues], FloatArray], columns: RowValues, matrix: FloatArray
) -> None:
    """Refuse a term that looks at other rows and does not remember them, as a rank does.

    Such a term changes when half the rows are taken away, or when an extreme row stands alone.
    """
    backwards = np.arange(len(matrix))[::-1]
    extremes = np.unique([matrix.argmin(axis=0), matrix.argmax(axis=0)])[:8]
    for rows in (backwards[::2], backwards[1::2], *extremes[:, None]):
        if not _agree(build(_take(columns, rows)), matrix, rows):
            raise InputError(
                "A term of this statsmodels formula depends on other rows than its own, in a way "
                f"that cannot be learned from a training set alone. {_REMEDY}"
            )
