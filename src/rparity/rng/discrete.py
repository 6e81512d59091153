"""R's discrete distributions, drawn from the shared stream."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rparity.arrays import AnyArray
from rparity.keywords import checks_keywords
from rparity.rng.shared import stream


@checks_keywords
def rbinom(n: int, size: ArrayLike, prob: ArrayLike) -> NDArray[np.int64]:
    """Draw binomial counts, as R's `rbinom` does.

    Parameters
    ----------
    n : int
        How many to draw.
    size, prob : number or sequence of numbers
        The number of trials, and the chance of success in each. Sequences are recycled to
        length `n`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    sample : Draws among more than two outcomes.

    References
    ----------
    Kachitvichyanukul, V. and Schmeiser, B. W. (1988). Binomial random variate generation.
    Communications of the ACM 31, 216-222.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rbinom(5, 10, 0.5)
    array([4, 4, 5, 7, 4])
    """
    return stream(None).rbinom(n, size, prob)


@checks_keywords
def rpois(n: int, lambda_: ArrayLike) -> AnyArray:
    """Draw Poisson counts, as R's `rpois` does.

    Parameters
    ----------
    n : int
        How many to draw.
    lambda_ : number or sequence of numbers
        The mean. Sequences are recycled to length `n`.

    Returns
    -------
    numpy.ndarray
        Integers, or floats if a count is past 9.2e18.

    See Also
    --------
    rnbinom, rbinom

    References
    ----------
    Ahrens, J. H. and Dieter, U. (1982). Computer generation of Poisson deviates from modified
    normal distributions. ACM Transactions on Mathematical Software 8, 163-179.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rpois(5, 4)
    array([3, 3, 4, 7, 2])
    """
    return stream(None).rpois(n, lambda_)


@checks_keywords
def rnbinom(
    n: int, size: ArrayLike, prob: ArrayLike | None = None, mu: ArrayLike | None = None
) -> AnyArray:
    """Draw negative binomial counts, as R's `rnbinom` does.

    Parameters
    ----------
    n : int
        How many to draw.
    size : number or sequence of numbers
        The number of successes to wait for, or the `theta` of `glm_nb`. Sequences are recycled to
        length `n`.
    prob, mu : number or sequence of numbers
        Give one: the chance of success, or the mean.

    Returns
    -------
    numpy.ndarray
        Integers, or floats if a count is past 9.2e18.

    See Also
    --------
    rpois, rgamma

    References
    ----------
    Devroye, L. (1986). Non-Uniform Random Variate Generation. Springer.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rnbinom(5, 2, mu=10)
    array([7, 4, 7, 4, 6])
    """
    return stream(None).rnbinom(n, size, prob, mu)


@checks_keywords
def rmultinom(n: int, size: int, prob: ArrayLike) -> NDArray[np.int64]:
    """Draw multinomial counts, as R's `rmultinom` does.

    Parameters
    ----------
    n : int
        How many to draw.
    size : int
        The number of trials in each draw.
    prob : sequence of numbers
        A weight for each category. They need not sum to 1.

    Returns
    -------
    numpy.ndarray
        A row a category and a column a draw, as in R.

    See Also
    --------
    rbinom, sample

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rmultinom(2, 10, [0.2, 0.5, 0.3])
    array([[1, 2],
           [6, 3],
           [3, 5]])
    """
    return stream(None).rmultinom(n, size, prob)
