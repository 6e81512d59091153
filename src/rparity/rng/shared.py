"""The one shared stream, its seed, and sampling from it."""

import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from numpy.typing import ArrayLike

from rparity.arrays import AnyArray, IntArray
from rparity.errors import InputTypeError
from rparity.keywords import checks_keywords
from rparity.rng.arguments import Population
from rparity.rng.generator import RNG

_process_stream = RNG(None)
_shared: ContextVar[RNG] = ContextVar("rparity_shared_stream", default=_process_stream)


@contextmanager
def standing_in(rng: RNG) -> Iterator[RNG]:
    """Let `rng` be the shared stream inside the block, for this thread or task alone.

    Under workers this gives each split's callbacks a stream of their own.
    """
    token = _shared.set(rng)
    try:
        yield rng
    finally:
        _shared.reset(token)


def stream(seed: int | RNG | None) -> RNG:
    """The stream that a `seed` argument stands for.

    None is the shared stream, a number is a new private `RNG`, and an `RNG` is itself.
    """
    if seed is None:
        return _shared.get()
    if isinstance(seed, RNG):
        return seed
    if not isinstance(seed, numbers.Real):
        raise InputTypeError(f"seed must be a whole number, an rparity.RNG or None; got {seed!r}.")
    return RNG(seed)


def drawn_seed(rng: RNG) -> int:
    """A seed for another generator, which follows from the stream and takes one uniform of it."""
    return int(rng.runif(1)[0] * 2**31)


@checks_keywords
def set_seed(seed: int | None, sample_kind: str | None = None) -> None:
    """Seed the shared stream, as R's `set.seed` does.

    Parameters
    ----------
    seed : int or None
        A whole number of at most 2147483647 either side of 0. None seeds from the operating
        system, as at start-up.
    sample_kind : {"Rejection", "Rounding"}, optional
        How `sample` picks an index: as R does since 3.6 (the kind at start-up), or as it did
        before. Left out, the kind stays as it is.

    See Also
    --------
    RNG : A private stream.

    References
    ----------
    Matsumoto, M. and Nishimura, T. (1998). Mersenne Twister. ACM Transactions on Modeling and
    Computer Simulation 8, 3-30.

    Examples
    --------
    >>> set_seed(1, sample_kind="Rejection")
    >>> sample(5)
    array([1, 4, 3, 5, 2])
    """
    _shared.get().set_seed(seed, sample_kind)


@checks_keywords
def sample(
    x: Population, size: float | None = None, replace: bool = False, prob: ArrayLike | None = None
) -> AnyArray:
    """Draw items, as R's `sample` does.

    Parameters
    ----------
    x : int or sequence
        The items. A number n means 1..n; a sequence of one number is just that item.
    size : number, optional
        How many to draw; by default as many as there are. A fraction is dropped, as in R.
    replace : bool
        Whether an item can be drawn again.
    prob : sequence of numbers, optional
        A weight for each item. They need not sum to 1.

    Returns
    -------
    numpy.ndarray
        The items drawn. Draws from 1..n count from 1, so arguments that take rows refuse them.

    See Also
    --------
    sample_rows : The same draws as positions to index with.

    References
    ----------
    Walker, A. J. (1977). An efficient method for generating discrete random variables with general
    distributions. ACM Transactions on Mathematical Software 3, 253-256.

    Examples
    --------
    >>> set_seed(1, sample_kind="Rejection")
    >>> sample(["a", "b", "c"], 5, replace=True, prob=[0.2, 0.5, 0.3])
    array(['b', 'b', 'c', 'a', 'b'], dtype='<U1')
    """
    return _shared.get().sample(x, size, replace, prob)


@checks_keywords
def sample_rows(n: int, size: float | None = None, replace: bool = False) -> IntArray:
    """Draw the rows that R's `sample(n, size, replace)` draws, numbered from 0.

    Parameters
    ----------
    n : int
        How many rows there are.
    size : number, optional
        How many to draw; by default `n`. A fraction is dropped, as in R.
    replace : bool
        Whether a row can be drawn again.

    Returns
    -------
    numpy.ndarray
        Positions for `DataFrame.iloc` or an array.

    See Also
    --------
    sample : The same draws counted from 1, or from any items.

    Examples
    --------
    >>> set_seed(1, sample_kind="Rejection")
    >>> sample_rows(5)
    array([0, 3, 2, 4, 1])
    """
    return _shared.get().sample_rows(n, size, replace)
