"""R's functions that make and rearrange factors."""

from dataclasses import dataclass
from itertools import pairwise, product
from math import prod
from operator import getitem

import numpy as np

from rparity.arrays import FloatArray
from rparity.data.factors import Factor, Text, merge_repeated_levels
from rparity.errors import InputError, did_you_mean
from rparity.formula.functions.registry import Kind, Transform, builtin
from rparity.formula.limits import MAX_VALUES
from rparity.formula.values import (
    Value,
    common_length,
    flag,
    is_factor,
    labelled,
    labelled_like,
    missing_in,
    strings,
    vector,
    whole,
)

_MAX_CELLS = 1_000_000
_MAX_INTERVALS = 10_000


@dataclass(frozen=True)
class _Levels(Transform):
    """A factor with the fit's levels, renamed to `labels`.

    Other values are missing if the user listed the levels, and else become further levels.
    """

    levels: tuple[str, ...]
    labels: tuple[str, ...]
    ordered: bool
    listed: bool = False
    #: Whether a missing value is a level, the last.
    counts_missing: bool = False
    pools_rows = False

    def apply(self, *data: Value) -> Factor:
        known = set(self.levels)
        factor = labelled_like(data[0], known)
        factor = _with_missing_level(factor) if self.counts_missing else factor
        new = () if self.listed else tuple(s for s in factor.used_levels() if s not in known)
        if new and self.labels != self.levels:
            raise InputError(f"The value {new[0]!r} had no label in the fit.")
        codes = factor.codes_in(self.levels + new)
        return merge_repeated_levels(Factor(codes, self.labels + new, self.ordered))


@builtin("factor", kind=Kind.LEARNER)
def _factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = None,
    ordered: Value | None = None,
) -> _Levels:
    # R's default excludes NA, so any other choice makes it a level.
    counts_missing = exclude is not None and levels is None and not missing_in(exclude).any()
    excluded = set() if exclude is None else set(labelled(exclude).used_levels())
    factor = labelled_like(x, excluded)
    factor = _with_missing_level(factor) if counts_missing else factor
    kept = factor.used_levels() if levels is None else tuple(strings(levels))
    kept = tuple(level for level in kept if level not in excluded)
    if len(set(kept)) < len(kept):
        raise InputError("levels has a value more than once.")
    names = kept if labels is None else tuple(strings(labels))
    if len(names) != len(kept):
        if len(names) != 1:
            raise InputError(f"There are {len(names)} labels for {len(kept)} levels.")
        names = tuple(f"{names[0]}{i + 1}" for i in range(len(kept)))
    listed = levels is not None or (exclude is not None and len(exclude) > 0)
    return _Levels(kept, names, flag(ordered, "ordered", factor.ordered), listed, counts_missing)


def _with_missing_level(factor: Factor) -> Factor:
    if "NA" in factor.levels and missing_in(factor).any():
        raise InputError('This has both missing values and the label "NA". Rename that label.')
    codes = np.where(factor.codes < 0, len(factor.levels), factor.codes)
    return merge_repeated_levels(Factor(codes, (*factor.levels, "NA"), factor.ordered))


@builtin("addNA", kind=Kind.LEARNER)
def _add_na(x: Value) -> _Levels:
    return _factor(x, exclude=np.empty(0))


@builtin("ordered", kind=Kind.LEARNER)
def _ordered(x: Value, levels: Value | None = None, labels: Value | None = None) -> _Levels:
    return _factor(x, levels, labels, ordered=np.ones(1))


@builtin("droplevels", kind=Kind.LEARNER)
def _droplevels(x: Value) -> _Levels:
    return _factor(x)


@builtin("as.factor", kind=Kind.LEARNER)
def _as_factor(x: Value) -> _Levels:
    return _Levels(x.levels, x.levels, x.ordered) if type(x) is Factor else _factor(x)


def as_plain_factor(x: Value) -> Factor:
    return _as_factor(x).apply(x)


@builtin("as.ordered", kind=Kind.LEARNER)
def _as_ordered(x: Value) -> _Levels:
    return _as_factor(x) if isinstance(x, Factor) and x.ordered else _ordered(x)


@builtin("relevel", kind=Kind.LEARNER)
def _relevel(x: Value, ref: Value) -> _Levels:
    # Text counts as a factor, because R's read.csv often made one of it.
    if not (is_factor(x) or isinstance(x, Text)) or labelled(x).ordered:
        raise InputError("relevel() needs an unordered factor: use factor(x, ordered = FALSE).")
    levels = _as_factor(x).levels
    if isinstance(ref, Text) and len(ref) == 1:
        (first,) = strings(ref)
        if first not in levels:
            raise InputError(f"ref = {first!r} is not a level.{did_you_mean(first, levels)}")
    else:
        first = levels[whole(ref, "ref, unless it is a level in quotes,", 1, len(levels)) - 1]
    levels = (first, *(level for level in levels if level != first))
    return _Levels(levels, levels, ordered=False)


@builtin("interaction")
def _interaction(
    x: Value,
    *others: Value,
    drop: Value | None = None,
    sep: Value | None = None,
    lex_order: Value | None = None,
) -> Factor:
    common_length(x, *others)
    factors = [as_plain_factor(value) for value in (x, *others)]
    if prod(len(factor.levels) for factor in factors) > _MAX_CELLS:
        raise InputError(f"This has more than the limit of {_MAX_CELLS:,} combinations of levels.")
    direction = 1 if flag(lex_order, "lex.order") else -1
    slowest_first = factors[::direction]
    codes = slowest_first[0].codes
    for factor in slowest_first[1:]:
        absent = (codes < 0) | (factor.codes < 0)
        codes = np.where(absent, -1, codes * len(factor.levels) + factor.codes)
    separator = "." if sep is None else "".join(strings(sep))
    cells = product(*(factor.levels for factor in slowest_first))
    joint = merge_repeated_levels(
        Factor(codes, tuple(separator.join(c[::direction]) for c in cells))
    )
    return joint.drop_unused() if flag(drop, "drop") else joint


@builtin("paste")
def _paste(x: Value, *others: Value, sep: Value | None = None) -> Text:
    n = common_length(x, *others)
    factors = [labelled(value) for value in (x, *others)]
    separator = " " if sep is None else "".join(strings(sep))
    longest = sum(len(separator) + max(map(len, each.levels), default=2) for each in factors)
    if n * max(longest, 8 * len(factors)) > MAX_VALUES:
        raise InputError(f"This could have more than the limit of {MAX_VALUES:,} characters.")
    codes = np.column_stack([np.broadcast_to(factor.codes, n) for factor in factors])
    cells, inverse = np.unique(codes, axis=0, return_inverse=True)
    words = [(*factor.levels, "NA") for factor in factors]
    labels = [separator.join(map(getitem, words, cell)) for cell in cells.tolist()]
    return Text.of(inverse.reshape(-1), labels)


@builtin("paste0")
def _paste0(x: Value, *others: Value) -> Text:
    return _paste(x, *others, sep=Text(np.zeros(1, np.intp), ("",)))


@builtin("findInterval")
def _find_interval(x: Value, vec: Value) -> FloatArray:
    values, edges = vector(x), vector(vec)
    if not (edges[1:] >= edges[:-1]).all() or np.isnan(edges).any():
        raise InputError("vec must be sorted and not missing.")
    return np.where(np.isnan(values), np.nan, np.searchsorted(edges, values, side="right"))


@dataclass(frozen=True, eq=False)
class Intervals(Transform):
    """The intervals of `cut`."""

    breaks: FloatArray
    #: None gives the intervals' numbers.
    labels: tuple[str, ...] | None
    right: bool
    include_lowest: bool
    ordered: bool
    pools_rows: bool = True
    #: Whether a value beyond the breaks belongs to the nearest interval.
    open_ended: bool = False

    def apply(self, *data: Value) -> Value:
        x = vector(data[0])
        count = len(self.breaks) - 1
        codes = np.searchsorted(self.breaks, x, side="left" if self.right else "right") - 1
        if self.open_ended:
            codes = np.where(np.isnan(x), -1, codes.clip(0, count - 1))
        codes[codes == count] = -1
        if self.include_lowest:
            codes[x == self.breaks[0 if self.right else -1]] = 0 if self.right else count - 1
        if self.labels is None:
            return np.where(codes < 0, np.nan, codes + 1)
        return merge_repeated_levels(Factor(codes, self.labels, self.ordered))


@builtin("cut", kind=Kind.LEARNER)
def _cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> Transform:
    if len(breaks) == 1:
        edges = _equal_breaks(
            vector(x), whole(breaks, "A single value of breaks", 2, _MAX_INTERVALS)
        )
    else:
        edges = np.sort(vector(breaks))
    if len(edges) > _MAX_INTERVALS + 1:
        raise InputError(f"This has more than the limit of {_MAX_INTERVALS:,} intervals.")
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise InputError(f"breaks must be distinct and not missing; got {edges}.")
    closed_right, lowest = flag(right, "right", True), flag(include_lowest, "include.lowest")
    if labels is None:
        digits = 3 if dig_lab is None else whole(dig_lab, "dig.lab", 1, 50)
        names = interval_labels(edges, digits, closed_right, lowest)
    elif (given := tuple(strings(labels))) == ("FALSE",):
        names = None
    elif len(names := given) != len(edges) - 1:
        raise InputError(f"There are {len(given)} labels for {len(edges) - 1} intervals.")
    ordered = flag(ordered_result, "ordered_result")
    return Intervals(edges, names, closed_right, lowest, ordered, pools_rows=len(breaks) == 1)


def _equal_breaks(x: FloatArray, count: int) -> FloatArray:
    present = x[~np.isnan(x)]
    if not len(present) or not np.isfinite(present).all():
        raise InputError("Cutting into equal intervals needs finite values.")
    low, high = present.min(), present.max()
    margin = (high - low or abs(low) or 1.0) / 1000  # as R's help on cut says, 0.1% of the range
    if low == high:
        return np.linspace(low - margin, high + margin, count + 1)
    return np.concatenate(
        [[low - margin], np.linspace(low, high, count + 1)[1:-1], [high + margin]]
    )


def interval_labels(
    edges: FloatArray, digits: int, right: bool, include_lowest: bool
) -> tuple[str, ...] | None:
    """The levels that R's `cut` gives the intervals between these edges."""
    for precision in range(digits, max(digits, 12) + 1):
        ends = [f"{edge + 0.0:.{precision}g}".replace("inf", "Inf") for edge in edges.tolist()]
        if len(set(ends)) == len(ends):
            break
    else:
        return tuple(f"Range_{i}" for i in range(1, len(edges)))
    if ends[0] == "-Inf" and ends[-1] == "Inf":
        ends[-1] = " Inf"  # R pads the infinities to one width
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(ends)]
    if include_lowest:
        end = 0 if right else -1
        labels[end] = f"[{labels[end][1:-1]}]"
    return tuple(labels)
