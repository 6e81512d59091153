"""A design matrix from patsy or formulaic, with what R would do to it in each training set."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor
from rparity.data.frames import as_factor
from rparity.data.splits import Splits
from rparity.errors import RparityError
from rparity.formula import ModelFrame, check_levels, model_frame
from rparity.models.glm.least_squares import OrthonormalBasis

#: How both engines name the dummy of one level, `C(x)[T.b]`, and a factor's source, `C(x, Sum)[`.
_DUMMY = re.compile(r"(?P<factor>[^:\[]+)\[(?:T\.)?(?P<level>[^\]]*)\]")
_SOURCE = re.compile(r"(?:^|:)(?:C\((\w+)[,)]|(\w+)\[)")
_SPLINE = re.compile(r"\b(bs|ns|cr|cs|cc|te)\(")
#: From the name of a column to its term in R.
_SPELLINGS = {
    r"=\s*[\[(]([^\])]*?),?[\])]": r"=c(\1)",
    r"\[[^\]]*\]": "",
    r"\bC\((\w+)(?:[^()]|\([^()]*\))*\)": r"factor(\1)",
    r"\b(np|numpy)\.": "",
    r"\binclude_intercept\b": "intercept",
    r"\bTrue\b": "TRUE",
    r"\bFalse\b": "FALSE",
}


@dataclass(frozen=True, eq=False)
class StatsmodelsDesign:
    """`splines` is our reading of the spline terms, and `fixed` marks all other columns."""

    matrix: FloatArray
    column_names: tuple[str, ...]
    offset: FloatArray | None
    rows: IntArray
    n_dropped: int
    factors: dict[str, Factor]
    fixed: list[bool]
    splines: ModelFrame | None
    weights = None

    @classmethod
    def of(
        cls,
        matrix: FloatArray,
        names: Sequence[str],
        offset: FloatArray | None,
        data: Any,
        rows: IntArray,
        n_dropped: int,
    ) -> StatsmodelsDesign:
        """`data` is the formula's data if statsmodels kept it, and `rows` are those used."""
        fixed, splines = [not _SPLINE.search(name) for name in names], None
        if data is None:
            factors = _factors_from_dummies(matrix, names)
        else:
            used = pd.DataFrame(data).iloc[rows]
            sources = ("".join(found) for name in names for found in _SOURCE.findall(name))
            factors = {s: as_factor(used[s]) for s in dict.fromkeys(sources) if s in used}
            splines = None if all(fixed) else _read_splines(matrix, names, fixed, used)
        return cls(matrix, tuple(names), offset, rows, n_dropped, factors, fixed, splines)

    @property
    def caveats(self) -> tuple[str, ...]:
        if self.splines is not None or all(self.fixed):
            return ()
        return (
            "A spline of this statsmodels fit could not be read as one of R's, so its knots stay "
            "where all rows put them. To place them again in each training set, as R does, fit "
            "with rp.glm and ns or bs.",
        )

    @property
    def learns_from_rows(self) -> bool:
        return self.splines is not None

    def by_training_set(
        self, splits: Splits, everywhere: bool, span_only: bool = False
    ) -> Iterator[tuple[IntArray, StatsmodelsDesign]]:
        for name, factor in self.factors.items():
            check_levels(name, factor.drop_unused(), splits, everywhere)
        if self.splines is None:
            yield np.arange(len(splits)), self
            return
        for which, each in self.splines.by_training_set(splits, everywhere):
            yield which, replace(self, matrix=np.hstack([self.matrix[:, self.fixed], each.matrix]))


def _factors_from_dummies(matrix: FloatArray, names: Sequence[str]) -> dict[str, Factor]:
    columns = defaultdict[str, dict[str, int]](dict)
    for position, name in enumerate(names):
        if (match := _DUMMY.fullmatch(name)) and match["level"] not in ("True", "False"):
            columns[match["factor"]][match["level"]] = position
    factors = {}
    for name, levels in columns.items():
        dummies = matrix[:, list(levels.values())]
        if np.isin(dummies, (0, 1)).all() and dummies.sum(axis=1).max() == 1:
            codes = (dummies @ np.arange(1, len(levels) + 1)).astype(np.intp)
            factors[name] = Factor(codes, ("(the baseline)", *levels))
    return factors


def _read_splines(
    matrix: FloatArray, names: Sequence[str], fixed: list[bool], used: pd.DataFrame
) -> ModelFrame | None:
    """The spline terms as a frame of ours, if with the other columns they span the same space."""
    terms = [name for name, stays in zip(names, fixed, strict=True) if not stays]
    for theirs, ours in _SPELLINGS.items():
        terms = [re.sub(theirs, ours, term) for term in terms]
    formula = f".response ~ 0 + {' + '.join(dict.fromkeys(terms))}"
    with suppress(RparityError):
        frame = model_frame(formula, used.assign(**{".response": 0.0}))
        if frame.n == len(matrix):
            joined = np.hstack([matrix[:, fixed], frame.matrix])
            spans = (matrix, joined, np.hstack([matrix, joined]))
            if len({len(OrthonormalBasis.of(x, None, 1e-7, "C").kept) for x in spans}) == 1:
                return frame
    return None
