"""Lays out a design matrix by R's rules, and fills it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor
from rparity.errors import InputError
from rparity.formula.contrasts import (
    Coding,
    Scheme,
    coding,
    contrast_matrix,
    default_scheme,
    requested_by,
)
from rparity.formula.lacking_levels import names_rows
from rparity.formula.limits import FIT_COPIES, LARGE, check_size
from rparity.formula.syntax import Call, Name
from rparity.formula.terms import Terms
from rparity.formula.values import Matrix, Value, missing_in, numbers

MAX_COLUMNS = 25_000  # the triangle of a fit that wide takes 5 GB
MAX_LEVELS = 5_000  # the contrast matrix of so many levels takes 200 MB
_MAX_ID_LEVELS = 1_000  # a fit with so many columns still takes only seconds


class CodedVariable(NamedTuple):
    """A variable within a term."""

    variable: str
    #: What each of its columns adds to the variable's name.
    suffixes: tuple[str, ...] = ("",)
    coding: Coding | None = None


class TermColumns(NamedTuple):
    """A term's columns: every product of its parts' columns, the first part varying fastest."""

    parts: tuple[CodedVariable, ...]
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class ColumnLayout:
    """Which columns of the design matrix belong to each term, and how factors are coded."""

    intercept: bool
    blocks: tuple[TermColumns, ...]
    width: int

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        names = ["(Intercept)"] if self.intercept else []
        for block in self.blocks:
            if len(block.parts) == 1:
                variable, suffixes, _ = block.parts[0]
                names += [variable + suffix for suffix in suffixes]
            else:
                each = [[part.variable + s for s in part.suffixes] for part in block.parts[::-1]]
                names += [":".join(cell[::-1]) for cell in product(*each)]
        return tuple(names)

    @property
    def assign(self) -> IntArray:
        widths = [int(self.intercept)] + [block.stop - block.start for block in self.blocks]
        return np.repeat(np.arange(len(widths)), widths)

    def matrix(self, n: int, value_of: Callable[[str], Value], to_fit: bool = True) -> FloatArray:
        """The design matrix of n rows, in Fortran order. Missing values give NaN."""
        if n * self.width > LARGE:
            widest = max(self.blocks, key=lambda block: block.stop - block.start)
            term = ":".join(part.variable for part in widest.parts)
            variables = {part.variable for block in self.blocks for part in block.parts}
            what = f"With {widest.stop - widest.start:,} for the term {term}, the design matrix"
            check_size(what, n, self.width, len(variables), FIT_COPIES if to_fit else 1)
        columns = np.empty((self.width, n))
        if self.intercept:
            columns[0] = 1.0
        for parts, start, stop in self.blocks:
            if len(parts) == 1:
                _columns_of(parts[0], value_of(parts[0].variable), out=columns[start:stop])
                continue
            *earlier, last = (_columns_of(part, value_of(part.variable)) for part in parts)
            with np.errstate(all="ignore"):
                faster = reduce(lambda a, b: (b[:, None] * a).reshape(len(a) * len(b), n), earlier)
                out = columns[start:stop].reshape(len(last), len(faster), n)
                np.multiply(last[:, None], faster, out=out)
        return columns.T


def _columns_of(part: CodedVariable, value: Value, out: FloatArray | None = None) -> FloatArray:
    """A variable's columns x rows. `out` saves a second copy of a wide factor's."""
    if part.coding is None or not isinstance(value, Factor):
        return np.positive(np.atleast_2d(numbers(value).T), out=out)
    columns = contrast_matrix(part.coding).T.take(value.codes, axis=1, out=out, mode="clip")
    columns[:, missing_in(value)] = np.nan
    return columns


def lay_out(
    terms: Terms, values: Mapping[str, Value], schemes: Mapping[str, Scheme]
) -> ColumnLayout:
    """Choose each term's columns, given the variables' levels and widths."""
    margins = _Margins(terms)
    # With no intercept, the first factor stands in for it.
    needs_constant = not terms.intercept
    blocks, width = [], int(terms.intercept)
    for position, term in enumerate(terms.terms):
        parts = []
        for variable in term:
            value = values[variable]
            if isinstance(value, Factor):
                full = not margins.precedes(position, variable)
                if needs_constant and variable != terms.response.text:
                    full, needs_constant = True, False
                parts.append(_factor_part(terms, variable, value, schemes.get(variable), full))
            elif isinstance(value, Matrix) and len(value.names) > 1:
                parts.append(CodedVariable(variable, value.names))
            else:
                parts.append(CodedVariable(variable))
        start, width = width, width + prod([len(part.suffixes) for part in parts])
        if width > MAX_COLUMNS:
            raise terms.whole.error(
                f"The term {':'.join(term)} takes the design matrix to {width:,} columns; the "
                f"limit is {MAX_COLUMNS:,}."
            )
        blocks.append(TermColumns(tuple(parts), start, width))
    return ColumnLayout(terms.intercept, tuple(blocks), width)


def _factor_part(
    terms: Terms, variable: str, factor: Factor, scheme: Scheme | None, full: bool
) -> CodedVariable:
    node, size, base = terms.variables[variable], len(factor.levels), None
    if size < 2:
        raise node.error(
            f"{variable} has only the level {factor.levels[0]!r} in the rows used, and a factor "
            "needs two. Take it out of the formula."
        )
    if isinstance(node, Name) and size > _MAX_ID_LEVELS and names_rows(factor):
        meant = f" If it is meant as a factor, write factor({variable})." * (size <= MAX_LEVELS)
        raise node.error(
            f"{variable} has {size:,} levels in {len(factor):,} rows, past the limit of "
            f"{_MAX_ID_LEVELS:,} for a column that seems to name the rows. Leave it out, as in "
            f"`. - {variable}`.{meant}"
        )
    if size > MAX_LEVELS:
        raise node.error(
            f"{variable} has {size:,} levels; the limit is {MAX_LEVELS:,}. Merge levels, or leave "
            f"it out, as in `. - {variable}`."
        )
    if scheme is None and isinstance(node, Call) and node.function == "C":
        _, scheme, base = requested_by(node)
    scheme = scheme or default_scheme(factor)
    try:
        chosen = Coding("dummy", size) if full else coding(scheme, size, base or 0)
    except InputError as error:
        raise node.error(str(error)) from None
    suffixes = chosen.suffixes(factor.levels)
    if base is not None and not full:
        suffixes = chosen.suffixes(tuple(str(i + 1) for i in range(size)))
    return CodedVariable(variable, suffixes, chosen)


class _Margins:
    """R's rule: a factor gets contrasts if an earlier term holds all the rest of its term."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms.terms
        self._dropped = terms.response.text if terms.repeats_response else None

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        holders = defaultdict(set)
        if self._dropped is not None:
            holders[self._dropped].add(-1)  # R chooses the codings before it drops that term
        for position, term in enumerate(self._terms):
            for variable in term:
                holders[variable].add(position)
        return holders

    def precedes(self, position: int, factor: str) -> bool:
        rest = [self._holders[other] for other in self._terms[position] if other != factor]
        return not rest or min(set.intersection(*sorted(rest, key=len))) < position
