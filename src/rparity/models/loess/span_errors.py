"""The error for a span that is too narrow."""

import math
from collections.abc import Callable

from rparity.display import counted
from rparity.errors import FitError
from rparity.models.loess.local_fits import TooNarrowError
from rparity.models.loess.specification import LoessSpec


def explain(
    error: TooNarrowError, spec: LoessSpec, n: int, attempt: Callable[[LoessSpec], object]
) -> FitError:
    """Say what is wrong with the span, and find the smallest on which `attempt` succeeds."""
    if n < spec.terms:
        return FitError(
            f"A local polynomial of degree {spec.degree} has {spec.terms} terms here, but "
            f"the data has only {counted(n, 'row')}. Use a lower degree, or more rows."
        )
    size, needed = spec.neighbours(n), error.needed
    reach = f"span={spec.span:g} gives neighbourhoods of {counted(size, 'row')} out of {n:,}"
    problem = {
        "few": f"fewer than the {counted(spec.terms, 'term')} of the local polynomial",
        "tied": f"and one has no width, with {counted(needed - 1, 'row')} at its centre",
        "empty": "and in one of them no row has any weight: each is tied at its edge, has a "
        "weight of 0 or was set aside as an outlier",
    }[error.cause]
    while size <= n:
        size = max(needed, size + 1)
        span = _rounded_up(size, n)
        try:
            attempt(spec._replace(span=span))
        except TooNarrowError as again:
            needed = again.needed
        else:
            return FitError(f"{reach}, {problem}. The smallest workable span is {span}.")
    return FitError(f"{reach}, {problem}. No span works: the predictors must vary.")


def _rounded_up(size: int, n: int) -> float:
    """A span of few digits whose neighbourhoods reach `size` of `n` rows."""
    scale = 10 ** max(3, math.ceil(math.log10(n)))
    return -(-size * scale // n) / scale
