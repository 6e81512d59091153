"""The `X` that a learner sees."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray
from rparity.formula import ModelFrame


class ColumnPicks(NamedTuple):
    """The names and the `make_column_selector`s by which an estimator picks its columns."""

    names: frozenset[str]
    selectors: tuple[Callable[[pd.DataFrame], list[str]], ...]

    def factor_dtype(self, name: str) -> str | None:
        """The type in which it asks for this factor; None if it does not."""

        def takes(select: Callable[[pd.DataFrame], list[str]], dtype: str) -> bool:
            return bool(select(pd.DataFrame({name: pd.Series(dtype=dtype)})))

        of_labels = [select for select in self.selectors if not takes(select, "float64")]
        for dtype in ("object", "category", "string"):
            if any(takes(select, dtype) for select in of_labels):
                return dtype
        return "category" if name in self.names else None


def features(frame: ModelFrame, matrix: FloatArray, picks: ColumnPicks | None) -> Any:
    """Rows of the frame's model matrix, without the intercept.

    For an estimator that picks columns by name or type they are a data frame. A factor that it
    picks is one column there, in place of its contrasts.
    """
    first = int(frame.intercept)
    if picks is None:
        return np.array(matrix[:, first:], order="C")
    columns: dict[str, Any] = {}
    factors = frame.factors
    for term, label in enumerate(frame.term_labels, start=1):
        block, name = np.flatnonzero(frame.assign == term), label.strip("`")
        if (factor := factors.get(label)) is not None and (dtype := picks.factor_dtype(name)):
            codes, examples = np.unique(factor.codes, return_index=True)
            # Each level has its own row of contrasts, which tells the level of a new row too.
            contrasts = frame.matrix[np.ix_(examples, block)]
            closeness = matrix[:, block] @ contrasts.T - np.vecdot(contrasts, contrasts) / 2
            levels = pd.Index(factor.levels)
            labels = pd.Categorical.from_codes(codes[closeness.argmax(axis=1)], levels)
            columns[name] = pd.Series(labels, dtype=dtype)
        else:
            columns |= {frame.column_names[j].replace("`", ""): matrix[:, j] for j in block}
    return pd.DataFrame(columns, copy=True)
