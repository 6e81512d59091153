"""The `X` that a learner sees."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray
from rparity.data.factors import Factor
from rparity.formula import ModelFrame


def features(frame: ModelFrame, matrix: FloatArray, names: frozenset[str] | None) -> Any:
    """Rows of the frame's model matrix, without the intercept.

    For an estimator that picks columns by `names` they are a data frame. A factor that it names
    is one column there, in place of its contrasts.
    """
    first = int(frame.intercept)
    if names is None:
        return np.array(matrix[:, first:], order="C")
    columns: dict[str, Any] = {}
    for term, label in enumerate(frame.term_labels, start=1):
        block, name = np.flatnonzero(frame.assign == term), label.strip("`")
        if name in names and isinstance(factor := frame._values.get(label), Factor):
            codes, examples = np.unique(factor.codes, return_index=True)
            # Each level has its own row of contrasts, which tells the level of a new row too.
            contrasts = frame.matrix[np.ix_(examples, block)]
            closeness = matrix[:, block] @ contrasts.T - np.vecdot(contrasts, contrasts) / 2
            levels = pd.Index(factor.levels)
            columns[name] = pd.Categorical.from_codes(codes[closeness.argmax(axis=1)], levels)
        else:
            columns |= {frame.column_names[j].replace("`", ""): matrix[:, j] for j in block}
    return pd.DataFrame(columns, copy=True)
