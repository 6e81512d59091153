"""A formula together with the rows that it is fitted to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor, Text
from rparity.data.frames import Table
from rparity.data.splits import Splits
from rparity.errors import InputError
from rparity.formula.column_layout import ColumnLayout, lay_out
from rparity.formula.column_space import SharedColumns, keeping_span
from rparity.formula.contrasts import Scheme
from rparity.formula.evaluator import Evaluator
from rparity.formula.lacking_levels import check_levels
from rparity.formula.newdata import new_values
from rparity.formula.relearning import LearningVariable, relearn
from rparity.formula.syntax import Node, names_in
from rparity.formula.terms import Terms, expand
from rparity.formula.validation_warning import caveats_of
from rparity.formula.values import Matrix, Value, column_value, is_labels, numbers, own_rows, vector
from rparity.formula.variables import OFFSET, WEIGHTS, Variables
from rparity.typing import Data

# From this many numbers on, variables are copied straight to their places in the matrix. Below
# it a second copy stays in the processor's cache, and costs less than the bookkeeping.
_COPY_ONCE = 50_000


class ModelFrame:
    """A formula's variables on the rows that a fit uses. `model_frame` makes one.

    It has its own copy of all that it needs, and builds the design matrix when first asked.

    Attributes
    ----------
    terms : Terms
        What the formula says, apart from any data.
    n : int
        The number of rows used.
    n_missing : int
        The number of rows that `subset` chose but that have a missing value.
    """

    def __init__(
        self,
        terms: Terms,
        variables: Variables,
        table: Table,
        rows: IntArray | None,
        n_chosen: int,
        schemes: Mapping[str, Scheme],
        drops_levels: bool = True,
    ) -> None:
        self.terms, self._rows, self._n_given = terms, rows, table.n
        self._nodes, self._memory = variables.nodes, variables.memory
        self._pooling, self._positional = variables.pooling, variables.positional
        self.n = table.n if rows is None else len(rows)
        self.n_missing = n_chosen - self.n
        self._learned_elsewhere = rows is not None and bool(self._pooling)
        #: The columns that were read, each with its levels if it has any.
        self._columns = {
            name: own_rows(column[:0], None) if isinstance(column, Factor) else None
            for name, column in table.read.items()
        }
        self._times = table.times
        #: The unit of each predictor that is a date or a time: "days" or "seconds".
        self.time_units = variables.time_units
        #: The columns that it takes to learn again.
        names = {n for key in self._pooling for n in names_in(self._nodes[key]) if n in table}
        self._sources = {name: own_rows(column_value(table, name), rows) for name in names}
        self._schemes, self._drops_levels = schemes, drops_levels
        self._keep_values(variables.values, rows)

    def _keep_values(self, values: Mapping[str, Value], rows: IntArray | None) -> None:
        """Copy the variables. A large frame holds those that are columns only in its matrix."""
        self._places: dict[str, int] = {}
        plain: set[str] = set()
        if self.n * len(values) >= _COPY_ONCE:
            alone = (term[0] for term in self.terms.terms if len(term) == 1)
            plain = {key for key in alone if isinstance(values[key], np.ndarray)}
        whole = () if self._drops_levels else self.terms.predictors
        self._values = {
            key: value if key in plain else kept_levels(own_rows(value, rows), key not in whole)
            for key, value in values.items()
        }
        if plain:
            uncut = set() if rows is None else plain
            self.matrix = self._layout.matrix(
                self.n,
                lambda key: own_rows(values[key], rows) if key in uncut else self._values[key],
            )
            starts = {p[0].variable: start for p, start, _ in self._layout.blocks if len(p) == 1}
            self._places = {key: starts[key] for key in plain}
            self._view_matrix()

    def _view_matrix(self) -> None:
        self._values.update({key: self.matrix[:, at] for key, at in self._places.items()})

    def __getstate__(self) -> dict[str, Any]:
        own = {key: value for key, value in self._values.items() if key not in self._places}
        return {**self.__dict__, "_values": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._view_matrix()

    def __repr__(self) -> str:
        return f"<ModelFrame {self.formula}, {self.n:,} rows>"

    @property
    def formula(self) -> str:
        """The formula as R prints it, on one line."""
        return self.terms.whole.text

    @property
    def response_name(self) -> str:
        """The response as R prints it."""
        return self.terms.response.text

    @property
    def response(self) -> FloatArray | Factor:
        """Numbers in one or two dimensions, or a factor. A logical is a factor."""
        value = self._values[self.response_name]
        return value if isinstance(value, Factor) else numbers(value)

    @property
    def intercept(self) -> bool:
        """Whether the first column is the intercept's."""
        return self.terms.intercept

    @property
    def weights(self) -> FloatArray | None:
        """The argument `weights`."""
        return numbers(self._values[WEIGHTS]) if WEIGHTS in self._values else None

    @cached_property
    def offset(self) -> FloatArray | None:
        """The argument `offset` plus the formula's offset terms."""
        return self._total_offset(self._values)

    @cached_property
    def rows(self) -> IntArray:
        """The 0-based positions of the rows used, in the caller's data."""
        return np.arange(self.n) if self._rows is None else self._rows

    @cached_property
    def n_dropped(self) -> int:
        """How many of the caller's rows are not used, because of `subset` or a missing value."""
        used = self.n if self._rows is None else np.count_nonzero(np.bincount(self._rows))
        return self._n_given - int(used)

    @cached_property
    def _layout(self) -> ColumnLayout:
        return lay_out(self.terms, self._values, self._schemes)

    @property
    def column_names(self) -> tuple[str, ...]:
        """R's names for the columns of `matrix`."""
        return self._layout.column_names

    @property
    def term_labels(self) -> tuple[str, ...]:
        """The terms as R labels them, in R's order, without the intercept and the offsets."""
        return self.terms.labels

    @property
    def assign(self) -> IntArray:
        """Each column's term, as R's `attr(X, "assign")`: 0 is the intercept, 1 the first term."""
        return self._layout.assign

    @cached_property
    def matrix(self) -> FloatArray:
        """R's `model.matrix`, in Fortran order."""
        return self._layout.matrix(self.n, self._values.__getitem__)

    def new_matrix(self, newdata: Data) -> tuple[FloatArray, FloatArray | None]:
        """The design matrix and offset of new rows, under all that the fit learned.

        A row with a missing value has NaN.
        """
        if OFFSET in self._values and OFFSET not in self._nodes:
            raise InputError(
                "offset was given as an array, so it is unknown for newdata. Fit with the offset "
                'as R text, such as offset="log(exposure)", or as offset() in the formula.'
            )
        n, values = self._new_values(newdata, (*self.terms.predictors, *self._offset_keys))
        matrix = self._layout.matrix(n, values.__getitem__, to_fit=False)
        matrix[np.isnan(matrix).any(axis=1)] = np.nan
        return matrix, self._total_offset(values)

    def _new_values(self, newdata: Data, keys: Iterable[str]) -> tuple[int, dict[str, Value]]:
        nodes = {key: self._nodes[key] for key in keys}
        return new_values(newdata, nodes, self._values, self._memory, self._columns, self._times)

    @property
    def _offset_keys(self) -> tuple[str, ...]:
        return self.terms.offsets + (OFFSET,) * (OFFSET in self._values)

    def _total_offset(self, values: Mapping[str, Value]) -> FloatArray | None:
        parts = [vector(values[key]) for key in self._offset_keys]
        return sum(parts[1:], parts[0]) if parts else None

    @property
    def factors(self) -> dict[str, Factor]:
        """The predictors that are factors, text or logical, by their text."""
        values = ((key, self._values[key]) for key in self.terms.predictors)
        return {key: value for key, value in values if isinstance(value, Factor)}

    @property
    def predictor_names(self) -> tuple[str, ...]:
        """The names of the columns of `predictors`."""
        names: list[str] = []
        for key in self.terms.predictors:
            value = self._values[key]
            wide = isinstance(value, Matrix) and len(value.names) > 1
            names += [key + name for name in value.names] if wide else [key]  # type: ignore[union-attr]
        return tuple(names)

    @property
    def predictors(self) -> FloatArray:
        """The variables side by side, however the terms combine them, as `loess` takes them."""
        for key in self.terms.unused:
            raise self._nodes[key].error(
                f"R's loess would use {key} although it is subtracted. List the predictors."
            )
        return self._side_by_side(self.n, self._values)

    def new_predictors(self, newdata: Data) -> FloatArray:
        """`predictors` for new rows, with NaN where a value is missing."""
        return self._side_by_side(*self._new_values(newdata, self.terms.predictors))

    def _side_by_side(self, n: int, values: Mapping[str, Value]) -> FloatArray:
        columns: list[FloatArray] = []
        for key in self.terms.predictors:
            if is_labels(values[key]):
                raise self._nodes[key].error(
                    f"The predictors must be numbers, but {key} is a factor or text. Take it out, "
                    "or fit each of its levels apart with subset=."
                )
            block = numbers(values[key])
            columns.extend(block.T if block.ndim == 2 else (block,))
        return np.array(columns).reshape(len(columns), n).T

    @cached_property
    def caveats(self) -> tuple[str, ...]:
        """The warnings that a validation call raises."""
        return caveats_of(self.response_name, self._nodes, self._pooling, self._memory)

    def for_validation(self) -> ModelFrame:
        """The frame whose terms learned only from the rows used. R's `glm` learns from all."""
        if not self._learned_elsewhere:
            return self
        values, memory = dict(self._values), dict(self._memory)
        for key in self._pooling:
            evaluator = Evaluator(self._sources, earlier=self._memory)
            again = Variables(self.n, self._nodes, memory=evaluator.memory)
            again.compute(key, evaluator)
            # cut(x, quantile(x)) loses its lowest row each time. Once is what the user asked for.
            if not again.missing:
                values.update(again.values)
                memory.update(again.memory)
        frame = self._variant(_values=values, _memory=memory, _learned_elsewhere=False)
        frame._keep_values(values, None)
        return frame

    def _variant(self, **attributes: object) -> ModelFrame:
        """A frame on the same rows with some attributes replaced, and nothing derived from them."""
        frame, kind = object.__new__(ModelFrame), vars(ModelFrame)
        own = {name: value for name, value in vars(self).items() if name not in kind}
        frame.__dict__.update(own, _places={}, **attributes)
        if self.terms.offsets == frame.terms.offsets and all(
            frame._values[key] is self._values[key] for key in self._offset_keys
        ):
            frame.offset = self.offset
        return frame

    def with_formula(self, formula: str) -> ModelFrame:
        """The frame of other terms on the same rows. They may use only this frame's variables."""
        terms = expand(formula, self.terms.dot_columns)
        for key in (terms.response.text, *terms.predictors, *terms.offsets):
            if key not in self._values:
                raise terms.variables[key].error(f"{key} is not a variable of {self.formula}.")
        keys = {*terms.variables, WEIGHTS, OFFSET} - terms.unused
        pooling = {key: calls for key, calls in self._pooling.items() if key in keys}
        return self._variant(terms=terms, _pooling=pooling)

    def check_levels(self, splits: Splits, everywhere: bool) -> None:
        """Refuse splits that must predict a level that their training rows lack.

        They predict their held-out rows, or all rows if `everywhere`.
        """
        for key in self.terms.predictors:
            value = self._values[key]
            # The levels of a factor that is learned are checked when it has been.
            if isinstance(value, Factor) and is_labels(value) and key not in self._learning:
                check_levels(key, value, splits, everywhere)

    @property
    def learns_from_rows(self) -> bool:
        """Whether a training set can change the frame, as it does one with `ns(x, 4)`."""
        return bool(self._learning)

    @property
    def learned_from_response(self) -> list[Node]:
        """The variables that a training set can change, and that read the response."""
        in_response, nodes = set(names_in(self.terms.response)), self._nodes
        return [nodes[key] for key in self._learning if in_response & set(names_in(nodes[key]))]

    def learned_from(self, rows: IntArray) -> ModelFrame:
        """All rows, under what these training rows learn."""
        splits = Splits(self.n, rows[:0], np.zeros(2, np.intp), np.array(["split"]), [rows], "this")
        return next(self._relearn(splits, everywhere=True, span_only=False))[1]

    def by_training_set(
        self, splits: Splits, everywhere: bool, span_only: bool = False
    ) -> Iterator[tuple[IntArray, ModelFrame]]:
        """The positions of splits that learn alike, and all rows under what they learn.

        The splits predict their held-out rows, or all rows if `everywhere`. With `span_only`, any
        matrix with the same column space will do. Where this frame serves, it is yielded itself.
        """
        self.check_levels(splits, everywhere)
        return self._relearn(splits, everywhere, span_only)

    def _relearn(
        self, splits: Splits, everywhere: bool, span_only: bool
    ) -> Iterator[tuple[IntArray, ModelFrame]]:
        shared = self._shared if span_only and self._learning else {}
        unsafe = {key: columns.loses_digits(splits) for key, columns in shared.items()}
        for positions, values, memory in relearn(self._learning, unsafe, splits, everywhere):
            changed = {"_values": self._values | values, "_memory": self._memory | memory}
            yield positions, self._variant(**changed) if memory else self

    @cached_property
    def _learning(self) -> dict[str, LearningVariable]:
        """The variables that a training set can change. The response is not among them."""
        keys = (*self.terms.predictors, *self.terms.offsets, OFFSET, WEIGHTS)
        for key in self._positional.keys() & keys:
            raise self._positional[key].error(
                "This goes by the rows' positions, so a fit to some rows could not predict the "
                "others. Add it to the data as a column."
            )
        return {
            key: LearningVariable(
                key, self._nodes[key], calls, self._sources, self._memory, self._values[key]
            )
            for key, calls in self._pooling.items()
            if key in keys and key != self.response_name
        }

    @cached_property
    def _shared(self) -> dict[str, SharedColumns]:
        """The learned variables whose columns on all rows can serve every training set."""
        keys = keeping_span(self._layout, self._learning)
        return {key: SharedColumns(numbers(self._values[key])) for key in keys}


def kept_levels(value: Value, drops: bool) -> Value:
    """R makes a factor of text only once the rows are chosen, so that has no unused levels."""
    return value.drop_unused() if isinstance(value, Factor if drops else Text) else value
