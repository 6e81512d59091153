"""Which contrasts code a factor, their names in R, and their values from patsy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor
from rparity.data.frames import Table
from rparity.errors import InputError, InputTypeError, did_you_mean, one_of, warn
from rparity.formula.parser import parse
from rparity.formula.syntax import Call, Constant, Group, Name, Node, spelled

_SCHEMES = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")
_KEEP_CONTRASTS = ("I", "identity", "as.factor")
_MAX_POLY_LEVELS = 95  # the limit of R's contr.poly
_EXACT_POLY_LEVELS = 22  # past it, R's QR finds the powers of 1, 2, ... to be collinear


class StoredContrasts(NamedTuple):
    """A contrast matrix that came with a factor from R."""

    names: tuple[str, ...]
    columns: tuple[tuple[float, ...], ...]


Scheme = str | StoredContrasts


class Coding(NamedTuple):
    """How a factor with `size` levels becomes columns. The scheme "dummy" gives one a level."""

    scheme: Scheme
    size: int
    #: The position of the level that treatment contrasts leave out.
    base: int = 0

    @property
    def width(self) -> int:
        if isinstance(self.scheme, StoredContrasts):
            return len(self.scheme.names)
        return self.size - (self.scheme != "dummy")

    def suffixes(self, levels: tuple[str, ...]) -> tuple[str, ...]:
        if isinstance(self.scheme, StoredContrasts):
            return self.scheme.names
        if self.scheme == "dummy":
            return levels
        if self.scheme == "contr.treatment":
            return levels[: self.base] + levels[self.base + 1 :]
        numbers = range(1, self.size)
        if self.scheme == "contr.poly":
            return tuple("." + "LQC"[k - 1] if k < 4 else f"^{k}" for k in numbers)
        return tuple(map(str, numbers))


def default_scheme(factor: Factor) -> str:
    return "contr.poly" if factor.ordered else "contr.treatment"


def coding(scheme: Scheme, size: int, base: int = 0) -> Coding:
    if scheme == "contr.SAS":
        return Coding("contr.treatment", size, size - 1)
    if scheme == "contr.poly" and size > _MAX_POLY_LEVELS:
        raise InputError(
            f"Polynomial contrasts take at most {_MAX_POLY_LEVELS} levels, and this has {size}. "
            "Make the factor unordered."
        )
    if not 0 <= base < size:
        raise InputError(f"base must be from 1 to the {size} levels; got {base + 1}.")
    return Coding(scheme, size, base)


def requested_by(call: Call) -> tuple[Node, str | None, int | None]:
    """The factor, scheme and 0-based base level of a call such as C(f, sum)."""
    given = list(zip(call.keywords, call.operands, strict=True))
    base = None
    if given and given[-1][0] == "base":
        last = given.pop()[1]
        if not (isinstance(last, Constant) and isinstance(last.value, float) and last.value < 1e9):
            raise last.error("base must be a level's position, such as 2.")
        base = int(last.value) - 1
    keywords = [keyword for keyword, _ in given]
    if keywords == [""]:
        return given[0][1], None if base is None else "contr.treatment", base
    if keywords in (["", ""], ["", "contr"]):
        word = given[1][1].text.strip('"')
        scheme = word if word in _SCHEMES else f"contr.{word}"
        if scheme in _SCHEMES and (base is None or scheme == "contr.treatment"):
            return given[0][1], scheme, base
    raise call.error(
        "The supported forms are C(f, sum), with helmert, poly, treatment or SAS in its place, "
        "and C(f, treatment, base = 2)."
    )


def stored_scheme(node: Node, table: Table) -> Scheme | None:
    """The contrasts that R had stored on a variable's factor. Most functions of it lose them."""
    while isinstance(node, Group) or (isinstance(node, Call) and node.function in _KEEP_CONTRASTS):
        node = node.operands[0]
    if not isinstance(node, Name) or (stored := table.stored_contrasts(node.name)) is None:
        return None
    if "scheme" in stored:
        return one_of(f"The contrasts stored on {node.name!r}", stored["scheme"], _SCHEMES)
    return StoredContrasts(tuple(stored["names"]), tuple(map(tuple, stored["columns"])))


def schemes_for(
    factors: Mapping[str, Factor],
    rows: IntArray | None,
    contrasts: Mapping[str, str] | str | None,
    stored: Mapping[str, Scheme],
    drops_levels: bool,
) -> dict[str, Scheme]:
    """The schemes that overrule a factor's default or its C(), given the rows that are used."""
    own = [key for key in factors if key in stored or key.startswith(("C(", "stats::C("))]

    def levels_used(key: str) -> int:
        return len((factors[key] if rows is None else factors[key][rows]).used_levels())

    lost = [key for key in own if drops_levels and levels_used(key) < len(factors[key].levels)]
    schemes = {**stored, **{key: default_scheme(factors[key]) for key in lost}}
    if lost:
        warn(
            f"As in R, the contrasts of {', '.join(lost)} are dropped, because no row used has "
            "one of the levels. To keep them, use contrasts=."
        )
    if contrasts is not None:
        exempt = own if isinstance(contrasts, str) else []
        orders = {key: factor.ordered for key, factor in factors.items() if key not in exempt}
        schemes |= _chosen_schemes(contrasts, orders)
    noisy = [
        key
        for key, factor in factors.items()
        if len(factor.levels) > _EXACT_POLY_LEVELS
        and schemes.get(key, default_scheme(factor)) == "contr.poly"
        and levels_used(key) > _EXACT_POLY_LEVELS
    ]
    if noisy:
        warn(
            f"Past {_EXACT_POLY_LEVELS} levels, rounding decides the higher polynomial contrasts, "
            f"so the coefficients of {', '.join(noisy)} differ from R's. Fitted values do not."
        )
    return schemes


def _chosen_schemes(
    contrasts: Mapping[str, str] | str, factors: Mapping[str, bool]
) -> dict[str, str]:
    """Check the argument `contrasts`. `factors` says of each factor whether it is ordered."""
    if isinstance(contrasts, str):
        one_of("contrasts", contrasts, _SCHEMES)
        return {text: contrasts for text, ordered in factors.items() if not ordered}
    if not isinstance(contrasts, Mapping):
        raise InputTypeError(
            f"contrasts must be text or a dict such as {{'f': 'contr.sum'}}; got {contrasts!r:.60}."
        )
    schemes = {}
    for name, scheme in contrasts.items():
        text = spelled(str(name))
        if text not in factors and "(" in text:
            text = parse(name).text
        if text not in factors and (text := name) not in factors:
            raise InputError(
                f"contrasts names {name!r}, which is not a factor of the formula."
                + did_you_mean(str(name), factors)
            )
        schemes[text] = one_of(f"contrasts[{name!r}]", scheme, _SCHEMES)
    return schemes


def contrast_matrix(each: Coding) -> FloatArray:
    """A row for each level, and a column for each of the factor's columns."""
    import patsy

    if isinstance(each.scheme, StoredContrasts):
        return np.transpose(each.scheme.columns)
    levels = list(range(each.size))
    if each.scheme == "dummy":
        return patsy.Treatment().code_with_intercept(levels).matrix
    if each.scheme == "contr.treatment":
        return patsy.Treatment(each.base).code_without_intercept(levels).matrix
    others = {"contr.sum": patsy.Sum, "contr.helmert": patsy.Helmert, "contr.poly": patsy.Poly}
    return others[each.scheme]().code_without_intercept(levels).matrix
