"""R's continuous distributions, drawn from the shared stream."""

from numpy.typing import ArrayLike

from rparity.arrays import FloatArray
from rparity.keywords import checks_keywords
from rparity.rng.shared import stream


@checks_keywords
def runif(n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> FloatArray:
    """Draw uniform numbers, as R's `runif` does.

    Parameters
    ----------
    n : int
        How many to draw.
    min, max : number or sequence of numbers
        The limits. Sequences are recycled to length `n`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rnorm, rbinom, sample

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.runif(3)
    array([0.26550866, 0.3721239 , 0.57285336])
    """
    return stream(None).runif(n, min, max)


@checks_keywords
def rnorm(n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> FloatArray:
    """Draw normal numbers, as R's `rnorm` does.

    Parameters
    ----------
    n : int
        How many to draw.
    mean, sd : number or sequence of numbers
        The mean and standard deviation. Sequences are recycled to length `n`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    runif, rbinom

    References
    ----------
    Wichura, M. J. (1988). Algorithm AS 241: The percentage points of the normal distribution.
    Applied Statistics 37, 477-484.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rnorm(3)
    array([-0.62645381,  0.18364332, -0.83562861])
    """
    return stream(None).rnorm(n, mean, sd)


@checks_keywords
def rexp(n: int, rate: ArrayLike = 1) -> FloatArray:
    """Draw exponential numbers, as R's `rexp` does.

    Parameters
    ----------
    n : int
        How many to draw.
    rate : number or sequence of numbers
        One over the mean. Sequences are recycled to length `n`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rgamma, rweibull

    References
    ----------
    Ahrens, J. H. and Dieter, U. (1972). Computer methods for sampling from the exponential and
    normal distributions. Communications of the ACM 15, 873-882.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rexp(3)
    array([0.75518183, 1.18164278, 0.14570673])
    """
    return stream(None).rexp(n, rate)


@checks_keywords
def rgamma(
    n: int, shape: ArrayLike, rate: ArrayLike | None = None, scale: ArrayLike | None = None
) -> FloatArray:
    """Draw gamma numbers, as R's `rgamma` does.

    Parameters
    ----------
    n : int
        How many to draw.
    shape : number or sequence of numbers
        The shape. Sequences are recycled to length `n`.
    rate, scale : number or sequence of numbers, optional
        Give at most one; the default is 1. The mean is `shape / rate`, or `shape * scale`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rexp, rchisq

    References
    ----------
    Ahrens, J. H. and Dieter, U. (1982). Generating gamma variates by a modified rejection
    technique. Communications of the ACM 25, 47-54.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rgamma(3, 2, scale=10)
    array([ 8.30865002, 35.70756347, 34.6317038 ])
    """
    return stream(None).rgamma(n, shape, rate, scale)


@checks_keywords
def rchisq(n: int, df: ArrayLike, ncp: ArrayLike | None = None) -> FloatArray:
    """Draw chi-squared numbers, as R's `rchisq` does.

    Parameters
    ----------
    n : int
        How many to draw.
    df, ncp : number or sequence of numbers
        The degrees of freedom and, if given, the non-centrality. Sequences are recycled to length
        `n`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rgamma, rt

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rchisq(3, 4)
    array([1.66173   , 7.14151269, 6.92634076])
    """
    return stream(None).rchisq(n, df, ncp)


@checks_keywords
def rt(n: int, df: ArrayLike, ncp: ArrayLike | None = None) -> FloatArray:
    """Draw from Student's t distribution, as R's `rt` does.

    Parameters
    ----------
    n : int
        How many to draw.
    df, ncp : number or sequence of numbers
        The degrees of freedom and, if given, the non-centrality. Sequences are recycled to length
        `n`. As in R, `ncp=0` gives other draws than no `ncp`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rnorm, rchisq

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rt(3, 5)
    array([-0.65769408, -0.59734723,  0.51893251])
    """
    return stream(None).rt(n, df, ncp)


@checks_keywords
def rbeta(n: int, shape1: ArrayLike, shape2: ArrayLike, ncp: ArrayLike | None = None) -> FloatArray:
    """Draw beta numbers, as R's `rbeta` does.

    Parameters
    ----------
    n : int
        How many to draw.
    shape1, shape2, ncp : number or sequence of numbers
        The shapes and, if given, the non-centrality. Sequences are recycled to length `n`. As in R,
        `ncp=0` gives other draws than no `ncp`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rgamma, runif

    References
    ----------
    Cheng, R. C. H. (1978). Generating beta variates with nonintegral shape parameters.
    Communications of the ACM 21, 317-322.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rbeta(3, 2, 5)
    array([0.17547129, 0.32425879, 0.14560015])
    """
    return stream(None).rbeta(n, shape1, shape2, ncp)


@checks_keywords
def rlnorm(n: int, meanlog: ArrayLike = 0, sdlog: ArrayLike = 1) -> FloatArray:
    """Draw log-normal numbers, as R's `rlnorm` does.

    Parameters
    ----------
    n : int
        How many to draw.
    meanlog, sdlog : number or sequence of numbers
        The mean and standard deviation of the logarithm. Sequences are recycled to length `n`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rnorm

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rlnorm(3)
    array([0.53448383, 1.20158717, 0.43360183])
    """
    return stream(None).rlnorm(n, meanlog, sdlog)


@checks_keywords
def rweibull(n: int, shape: ArrayLike, scale: ArrayLike = 1) -> FloatArray:
    """Draw Weibull numbers, as R's `rweibull` does.

    Parameters
    ----------
    n : int
        How many to draw.
    shape, scale : number or sequence of numbers
        The chance of exceeding x is `exp(-(x / scale) ** shape)`. Sequences are recycled to length
        `n`.

    Returns
    -------
    numpy.ndarray

    See Also
    --------
    rexp

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.rweibull(3, 2)
    array([1.15156754, 0.99424766, 0.7464084 ])
    """
    return stream(None).rweibull(n, shape, scale)


@checks_keywords
def mvrnorm(
    n: int, mu: ArrayLike, sigma: ArrayLike, tol: float = 1e-6, empirical: bool = False
) -> FloatArray:
    """Draw multivariate normal vectors, as `mvrnorm` of R's MASS package does.

    Parameters
    ----------
    n : int
        How many to draw.
    mu, sigma : sequence of numbers, and matrix
        The means and the covariance matrix.
    tol : float
        How far below 0 an eigenvalue of `sigma` may be, as a share of the largest.
    empirical : bool
        Whether the sample itself is to have exactly these means and covariances.

    Returns
    -------
    numpy.ndarray
        A row a draw; for `n=1`, one vector.

    See Also
    --------
    rnorm

    References
    ----------
    Ripley, B. D. (1987). Stochastic Simulation. Wiley.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.set_seed(1)
    >>> rp.mvrnorm(2, [0, 10], [[2, 1], [1, 3]])
    array([[ 0.2091748 ,  8.46992956],
           [-1.41163748, 11.2830789 ]])
    """
    return stream(None).mvrnorm(n, mu, sigma, tol, empirical)
