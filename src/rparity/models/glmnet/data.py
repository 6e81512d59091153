"""The rows of a penalised fit, read from a matrix, a frame or a formula."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, as_floats
from rparity.data.factors import Factor, Logical
from rparity.data.frames import as_column, as_factor, as_pandas
from rparity.display import counted
from rparity.errors import InputError, InputTypeError
from rparity.formula import ModelFrame, model_frame
from rparity.models.glmnet.options import checked_family, path_options
from rparity.models.glmnet.solver import PathSolver

#: The most cells of a sparse matrix, which is fitted as a dense one: 800 MB.
MAX_SPARSE_CELLS = 10**8


@dataclass(frozen=True, eq=False)
class GlmnetData:
    """A solver, with what it takes to name its columns and to build them for other rows."""

    solver: PathSolver
    names: tuple[str, ...]
    #: The options as they were given, for a training set that learns other columns.
    arguments: Mapping[str, Any]
    classes: tuple[str, ...] | None
    #: The row sums of a response of two columns. The solver's weights include them.
    trials: FloatArray | None
    #: Whether the names are the caller's, by which the columns of new rows are found.
    named: bool = False
    frame: ModelFrame | None = None

    @property
    def n(self) -> int:
        return len(self.solver.y)

    def for_validation(self) -> GlmnetData:
        """The same, with terms that learned nothing from rows that the fit left out."""
        return self if self.frame is None else self._under(self.frame.for_validation())

    def learned_from(self, rows: IntArray) -> GlmnetData:
        """All rows, with the columns that the formula's terms learn from these rows."""
        return self if self.frame is None else self._under(self.frame.learned_from(rows))

    def _under(self, frame: ModelFrame) -> GlmnetData:
        return self if frame is self.frame else _from_frame(frame, self.arguments)

    def only(self, rows: IntArray) -> GlmnetData:
        """These rows as a data set of their own, whose columns are fixed."""
        old = self.solver
        offset = None if old.offset is None else old.offset[rows]
        solver = replace(
            old, x=old.x[rows], y=old.y[rows], weights=old.weights[rows], offset=offset
        )
        trials = None if self.trials is None else self.trials[rows]
        return replace(self, solver=solver, trials=trials, frame=None)

    def new_rows(self, new: Any, newoffset: Any) -> tuple[FloatArray, FloatArray | None]:
        """The columns and the offset of new rows, or without any of the rows used."""
        from_arrays = new is not None and self.frame is None
        if newoffset is not None and not (from_arrays and self.solver.offset is not None):
            raise InputError(
                "newoffset is only for new rows of a fit that was given a matrix and an offset."
            )
        if new is None:
            return self.solver.x, self.solver.offset
        if self.frame is not None:
            matrix, offset = self.frame.new_matrix(new)
            return matrix[:, int(self.frame.intercept) :], offset
        # A vector is one row, unless the fit has only one column.
        one_row = len(self.names) > 1
        if isinstance(new, pd.Series) and (one_row or self.names[0] in new.index):
            new = new.to_frame().T
        x, _ = _matrix("newdata", self._in_order(new), one_row)
        if x.shape[1] != len(self.names):
            raise InputError(
                f"newdata must have the {len(self.names)} columns of x; it has {x.shape[1]}."
            )
        if self.solver.offset is not None and newoffset is None:
            raise InputError("The fit has an offset, so give newoffset for the new rows.")
        return x, None if newoffset is None else _per_row("newoffset", newoffset, len(x))

    def _in_order(self, new: Any) -> Any:
        frame = as_pandas(new)
        if frame is None or not self.named or _column_names(frame) in (None, self.names):
            return new
        frame = frame.rename(columns=str)
        if lacking := [name for name in self.names if name not in frame]:
            raise InputError(
                f"newdata lacks {counted(len(lacking), 'column')} of x, such as {lacking[0]!r}. "
                "To match columns by position, pass an array."
            )
        return frame[list(self.names)]


def glmnet_data(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    contrasts: Any = None,
    **arguments: Any,
) -> GlmnetData:
    """Check the arguments of `glmnet`. The result may be a view of them."""
    if isinstance(x, str):
        if (y is None) == (data is None):
            raise InputTypeError('A formula needs one frame, as in glmnet("y ~ .", data).')
        data = data if y is None else y
        frame = model_frame(
            x,
            data,
            weights=weights,
            offset=offset,
            subset=subset,
            contrasts=contrasts,
            drops_levels=False,
        )
        return _from_frame(frame, arguments)
    for name, value in {"data": data, "subset": subset, "contrasts": contrasts}.items():
        if value is not None:
            raise InputTypeError(f"{name} goes with a formula, but x is not one.")
    if y is None or isinstance(y, str):
        raise InputTypeError(f"y must be the response, one value for each row of x; got {y!r}.")
    matrix, names = _matrix("x", x)
    n, p = matrix.shape
    # The sum is the quickest test, and is finite unless a value is not or is huge.
    with np.errstate(all="ignore"):
        suspect = not np.isfinite(matrix.sum())
    labels = names or tuple(f"V{j + 1}" for j in range(p))
    if suspect and (bad := ~np.isfinite(matrix)).any():
        raise InputError(
            f"x has {counted(int(bad.sum()), 'missing or infinite value')}, the first in column "
            f"{labels[bad.any(axis=0).argmax()]!r}. Drop or fill those rows; a formula drops them."
        )
    table = as_pandas(y)
    if table is not None:
        y = table.squeeze(axis=1)
    elif type(y) is np.ndarray and y.shape[1:] == (1,):
        y = y[:, 0]
    response = as_column(y, "y")
    if len(response) != n:
        raise InputError(f"y has {len(response)} values, but x has {n} rows.")
    weights = None if weights is None else _per_row("weights", weights, n)
    offset = None if offset is None else _per_row("offset", offset, n)
    checked = _checked(matrix, labels, response, weights, offset, arguments)
    if table is not None and checked.trials is not None:
        checked = replace(checked, classes=_column_names(table) or checked.classes)
    return replace(checked, named=names is not None)


def _from_frame(frame: ModelFrame, arguments: Mapping[str, Any]) -> GlmnetData:
    first = int(frame.intercept)
    x, names = frame.matrix[:, first:], frame.column_names[first:]
    checked = _checked(x, names, frame.response, frame.weights, frame.offset, arguments)
    return replace(checked, frame=frame)


def _checked(
    x: FloatArray,
    names: tuple[str, ...],
    response: Any,
    weights: FloatArray | None,
    offset: FloatArray | None,
    arguments: Mapping[str, Any],
) -> GlmnetData:
    if not x.size:
        raise InputError(f"glmnet needs rows and predictors, but x has shape {x.shape}.")
    family = checked_family(arguments.get("family", "gaussian"))
    y, classes, trials = _coded(response, family)
    weights = np.ones(len(y)) if weights is None else weights
    if weights.min() < 0 or not weights.any():
        raise InputError("weights must be 0 or more, and not all 0.")
    solver = PathSolver(
        options=path_options(names, **arguments),
        x=x,
        y=y,
        weights=weights if trials is None else weights * trials,
        offset=offset,
        is_factor=family == "binomial" and trials is None,
    )
    return GlmnetData(solver, names, arguments, classes, trials)


def _coded(
    response: Any, family: str
) -> tuple[FloatArray, tuple[str, ...] | None, FloatArray | None]:
    """The response as numbers, its classes, and the trials of a table of counts."""
    is_factor = isinstance(response, Factor)
    if missing := int((response.codes < 0 if is_factor else ~np.isfinite(response)).sum()):
        raise InputError(
            f"y has {counted(missing, 'missing or infinite value')}. Drop those rows from x and y."
        )
    if is_factor and family != "binomial":
        if not isinstance(response, Logical):
            raise InputError(
                f"y is a factor or text, which the {family} family cannot have. "
                'Use family="binomial", or give numbers.'
            )
        response = response.codes
    elif not is_factor and response.ndim == 2:
        if family == "binomial" and response.shape[1] == 2:
            if response.min() < 0:
                raise InputError("The two columns of y must be counts or shares, 0 or more.")
            trials = response.sum(axis=1)
            return response[:, 1] / np.where(trials > 0, trials, 1.0), ("1", "2"), trials
        if response.shape[1] != 1:
            raise InputError(
                f"y has {response.shape[1]} columns. The binomial family takes two, of counts; "
                "the multinomial and mgaussian families are not available."
            )
        response = response[:, 0]
    if family == "binomial":
        factor = as_factor(response, "y")
        if len(factor.levels) != 2:
            raise InputError(
                f"The binomial family needs two classes, but y has {len(factor.levels)}. Give "
                "shares or counts as two columns, the event second. The multinomial family is "
                "not available."
            )
        return factor.codes.astype(float), factor.levels, None
    if family == "poisson" and response.min() < 0:
        raise InputError(f"The poisson family needs y of 0 or more; got {response.min():g}.")
    return response.astype(float), None, None


def _matrix(
    name: str, given: Any, one_row: bool = False
) -> tuple[FloatArray, tuple[str, ...] | None]:
    """Rows x columns, and the columns' names if they have any."""
    if hasattr(given, "toarray"):
        if np.prod(given.shape, dtype=float) > MAX_SPARSE_CELLS:
            raise InputError(
                f"{name} is sparse with shape {given.shape}. It would be made dense, and the "
                f"limit for that is {MAX_SPARSE_CELLS:,} cells. Use fewer rows or columns."
            )
        given = given.toarray()
    frame = as_pandas(given)
    if frame is not None:
        frame = frame.infer_objects()
        for label, dtype in frame.dtypes.items():
            if dtype.kind not in "fiub":
                raise InputTypeError(
                    f"Column {label!r} of {name} holds {dtype}, not numbers. Give a formula and "
                    'the frame, as in glmnet("y ~ .", data), which codes factors as R does.'
                )
        return as_floats(name, frame), _column_names(frame)
    is_ready = type(given) is np.ndarray and given.dtype == np.float64
    matrix = given if is_ready else as_floats(name, given)
    if matrix.ndim == 1:
        matrix = matrix[None] if one_row else matrix[:, None]
    if matrix.ndim != 2:
        raise InputError(f"{name} must be rows x columns; got shape {matrix.shape}.")
    return matrix, None


def _column_names(frame: pd.DataFrame) -> tuple[str, ...] | None:
    """None if the columns are only numbered, as pandas numbers those of an array."""
    numbered = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    return None if numbered else tuple(map(str, frame.columns))


def _per_row(name: str, given: Any, n: int) -> FloatArray:
    if isinstance(given, str):
        raise InputTypeError(f"{name} must be numbers; R text needs a formula. Got {given!r}.")
    values = as_floats(name, given)
    if values.size != n or values.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} must be one number for each of {n} rows; got {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError(f"{name} has a missing or infinite value.")
    return values.reshape(n)
