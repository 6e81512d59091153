"""The formulas that a stepwise search passes through, kept as terms so that a step parses none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from rparity.formula import Terms
from rparity.formula.terms import Term


class Move(NamedTuple):
    """A term that leaves or joins the model."""

    adds: bool
    term: Term

    def __str__(self) -> str:
        return f"{'+' if self.adds else '-'} {':'.join(self.term)}"


@dataclass(frozen=True, eq=False)
class TermList:
    """The right side of a formula, ordered and spelt as R's `update` leaves it.

    R spells an interaction by the order in which a formula first mentions its variables, and
    `update` writes the new formula in the old one's spelling. So `y ~ x:f + f`, once updated, is
    written `y ~ f + x:f`, and from then on has the term `f:x`.
    """

    written: tuple[Term, ...]
    #: The order of the variables that spelt `written`.
    spelt_by: tuple[str, ...]
    #: The same for `terms`.
    variables: tuple[str, ...]

    @classmethod
    def of(cls, terms: Terms) -> TermList:
        return cls(terms.terms, tuple(terms.variables), tuple(terms.variables))

    @cached_property
    def has_interactions(self) -> bool:
        return bool(self.written) and len(self.written[-1]) > 1

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The terms as the fit of this formula labels them."""
        return _spelt(self.written, self.variables) if self.has_interactions else self.written

    @cached_property
    def has_all_margins(self) -> bool:
        """Whether each interaction has every term that lacks one of its variables."""
        present = set(map(frozenset, self.written if self.has_interactions else ()))
        return all(term - {each} in present for term in present if len(term) > 1 for each in term)

    def after(self, moves: Sequence[Move]) -> TermList:
        """R's `update(formula, ~ . + a - b)`."""
        added = [move.term for move in moves if move.adds]
        dropped = {move.term for move in moves if not move.adds}
        order = _first_mentions([self.variables, *added]) if added else self.variables
        kept = [term for term in self.terms if term not in dropped]
        written = tuple(sorted([*kept, *_spelt(added, order)], key=len))
        return TermList(written, order, _first_mentions(written))

    def formula(self, like: Terms) -> str:
        """A formula of these terms, with the response, offsets and intercept of `like`."""
        parts = list(map(term_text, self.written))
        if self.has_interactions:
            # Subtracting the variables from nothing mentions them, and so fixes the spelling.
            used = set(chain.from_iterable(self.written))
            parts.insert(0, " ".join(f"- {_enclosed(v)}" for v in self.spelt_by if v in used))
        right = " + ".join([*parts, *like.offsets]) or "1"
        return f"{like.response.text} ~ {right}{'' if like.intercept else ' - 1'}"


def term_text(term: Term) -> str:
    """A term as a formula can hold it."""
    return ":".join(map(_enclosed, term))


def _spelt(terms: Sequence[Term], variables: Sequence[str]) -> tuple[Term, ...]:
    place = {variable: i for i, variable in enumerate(variables if terms else ())}
    return tuple(tuple(sorted(term, key=place.__getitem__)) for term in terms)


def _first_mentions(terms: Iterable[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(terms)))


def _enclosed(variable: str) -> str:
    """A variable may be as loose as `x > 0`. `update` drops the parentheses that it can."""
    return variable if variable.isidentifier() else f"({variable})"
