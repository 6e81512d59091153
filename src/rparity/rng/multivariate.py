"""Draws of whole vectors: multinomial counts and correlated normals."""

from typing import Any

import numpy as np

from rparity.arrays import FloatArray
from rparity.compiled import kernel
from rparity.errors import InputError
from rparity.rng.binomial import binomial
from rparity.rng.eigenvectors import eigen
from rparity.rng.sequential import run_loop
from rparity.rng.twister import Twister


def multinomials(source: Twister, count: int, size: int, weights: FloatArray) -> FloatArray:
    """Categories x draws. Each category takes a binomial share of the trials that are left."""
    prob = (weights / weights.cumsum()[-1]).astype(np.longdouble)
    # R keeps the probability that is left in extended precision, and takes each off in turn.
    left = np.append(prob.cumsum()[-1], -prob[:-1]).cumsum()
    shares = np.divide(prob, left, out=(prob > 0).astype(prob.dtype), where=left > prob)
    shares[-1] = 1
    trials = np.zeros((count, len(prob)))
    trials[:, 0] = size
    draws = run_loop(
        _share_out, source, trials.size, trials.ravel(), np.tile(shares.astype(float), count)
    )
    return draws.reshape(trials.shape).T


@kernel
def _share_out(uniforms: Any, used: Any, trials: Any, shares: Any, draws: Any) -> tuple[int, int]:
    """A loop for `run_loop`. Unused trials pass on; a draw's last category leaves none."""
    for i in range(len(draws)):
        used_before = used[0]
        draws[i] = binomial((uniforms, used), trials[i], shares[i])
        if used[0] > len(uniforms):
            return i, used_before
        if draws[i] < trials[i]:
            trials[i + 1] = trials[i] - draws[i]
    return len(draws), used[0]


def covariance_root(sigma: FloatArray, tol: float) -> FloatArray:
    """The eigenvectors times the roots of their eigenvalues, largest first, as MASS has them."""
    if np.abs(sigma - sigma.T).max() > tol * np.abs(sigma).max():
        raise InputError("sigma must be symmetric. R would ignore all above its diagonal.")
    values, vectors = eigen(sigma)
    if values[-1] < -tol * abs(values[0]):
        raise InputError(
            f"sigma must be positive definite, but has an eigenvalue of {values[-1]:.3g}. "
            "Check that its correlations can hold together."
        )
    return vectors * np.sqrt(np.maximum(values, 0))


def whitened(normals: FloatArray) -> FloatArray:
    """The principal components, scaled so that their sample covariance is the identity."""
    centred = normals - normals.mean(axis=0)
    components = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    return components / components.std(axis=0, ddof=1)
