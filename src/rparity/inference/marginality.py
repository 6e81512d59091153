"""Which terms may leave or join a model, so that an interaction never lacks its margins."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rparity.errors import InputError
from rparity.formula.terms import Term


def droppable(terms: Sequence[Term], lower: Sequence[Term] = ()) -> list[Term]:
    """The terms outside `lower` that are no margin of another such term, in their order."""
    if lacking := _without(lower, terms):
        raise InputError(f"The lower scope has {_listed(lacking)}, which the model lacks.")
    free = _without(terms, lower)
    margins = {inner for inner, _ in _nested_pairs(free)}
    return [term for position, term in enumerate(free) if position not in margins]


def addable(terms: Sequence[Term], upper: Sequence[Term]) -> list[Term]:
    """The terms of `upper` that the model lacks, and none of whose margins it still lacks."""
    if lacking := _without(terms, upper):
        raise InputError(
            f"The model has {_listed(lacking)}, which the upper scope lacks. Start the scope with "
            '"~ . +" to include the model\'s own terms.'
        )
    absent = _without(upper, terms)
    waiting = {outer for _, outer in _nested_pairs(absent)}
    return [term for position, term in enumerate(absent) if position not in waiting]


def _without(terms: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    """The order of its variables does not tell one term from another."""
    excluded = set(map(frozenset, others))
    return [term for term in terms if frozenset(term) not in excluded]


def _nested_pairs(terms: Sequence[Term]) -> Iterator[tuple[int, int]]:
    """The positions of each term and of another that has all its variables."""
    interactions: dict[str, set[int]] = defaultdict(set)
    for position, term in enumerate(terms):
        for variable in term if len(term) > 1 else ():
            interactions[variable].add(position)
    for inner, term in enumerate(terms if interactions else ()):
        for outer in set.intersection(*(interactions[variable] for variable in term)) - {inner}:
            yield inner, outer


def _listed(terms: Sequence[Term]) -> str:
    return ", ".join(":".join(term) for term in terms)
