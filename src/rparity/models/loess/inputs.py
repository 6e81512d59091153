"""What the smoothers fit: a formula's frame, or x and y in the forms that R's `xy.coords` takes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from rparity.arrays import FloatArray
from rparity.data.factors import Factor, Logical
from rparity.display import counted
from rparity.errors import InputError, InputTypeError
from rparity.formula import ModelFrame, model_frame


def response_of(frame: ModelFrame, smoother: str = "loess") -> FloatArray:
    """The response as numbers; a logical one counts as 0 and 1."""
    response = frame.response
    if isinstance(response, Logical):
        return response.codes.astype(float)
    if isinstance(response, Factor) or response.size != frame.n:
        problem = "holds labels" if isinstance(response, Factor) else "has several columns"
        raise InputError(
            f"{smoother} needs one numeric response, but {frame.response_name} {problem}."
        )
    return response.reshape(-1)


def scatter_frame(
    smoother: str, x: Any, y: Any, data: Any, weights: Any = None, subset: Any = None
) -> tuple[ModelFrame, tuple[str, str]]:
    """The frame of one predictor and a response, and their names for a plot."""
    if not isinstance(x, str):
        if data is not None or subset is not None:
            raise InputTypeError(f'data and subset go with a formula: {smoother}("y ~ x", data).')
        return _vectors_frame(smoother, *_two_vectors(smoother, x, y), weights)
    if (y is None) == (data is None):
        raise InputTypeError(f"A formula needs one frame, as in {smoother}({x!r}, data).")
    frame = model_frame(x, data if y is None else y, weights=weights, subset=subset)
    if len(frame.predictor_names) != 1 or frame.offset is not None:
        raise InputError(
            f"{smoother} takes one predictor and no offset; got {frame.formula}. For up to four "
            "predictors, use loess."
        )
    return frame, (frame.predictor_names[0], frame.response_name)


def _two_vectors(smoother: str, x: Any, y: Any) -> tuple[Any, Any]:
    """Without y, x holds both, or is a response to be set against 1, 2, ..."""
    if y is not None:
        return x, y
    if isinstance(x, Mapping):
        columns = [x["x"], x["y"]] if {"x", "y"} <= x.keys() else list(x.values())
    elif hasattr(x, "columns"):
        columns = [x[name] for name in x.columns]
    else:
        values = np.asanyarray(x, dtype=None if hasattr(x, "dtype") else object)
        columns = list(values.T) if values.ndim == 2 else [x]
    if len(columns) not in (1, 2):
        raise InputError(
            f"Without y, x must have one or two columns; it has {len(columns)}. Name them in a "
            f'formula, as in {smoother}("y ~ x", data).'
        )
    return (None, columns[0]) if len(columns) == 1 else (columns[0], columns[1])


def _vectors_frame(
    smoother: str, x: Any, y: Any, weights: Any
) -> tuple[ModelFrame, tuple[str, str]]:
    names = [getattr(values, "name", None) for values in (x, y)]
    labels = str(names[0] or ("Index" if x is None else "x")), str(names[1] or "y")
    try:
        x = np.arange(1.0, len(y) + 1) if x is None else x
        if len(x) != len(y):
            raise InputError(f"x has {counted(len(x), 'value')}, but y has {len(y):,}.")
    except TypeError:
        raise InputTypeError(f"x and y must be vectors; got {x!r:.40} and {y!r:.40}.") from None
    frame = model_frame("y ~ x", {"x": x, "y": y}, weights=weights)
    if frame.n_dropped:
        raise InputError(
            f"A value is missing in {counted(frame.n_dropped, 'row')}. Drop them, or use a "
            f'formula, which leaves them out: {smoother}("y ~ x", data).'
        )
    return frame, labels
