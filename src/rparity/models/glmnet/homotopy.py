"""The walk down the lambdas: warm starts, the strong rule, Newton's steps and the early end.

The strong rule is the sequential one of Tibshirani and others (2012).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.compiled import kernel
from rparity.models.glmnet.descent import (
    MAX_PASSES,
    N_ACTIVE,
    N_STRONG,
    PASSES,
    Iterate,
    Penalty,
    Quadratic,
    descend,
    dot,
)
from rparity.models.glmnet.gram import as_gram, gram_pays
from rparity.models.glmnet.newton import (
    BINOMIAL,
    GAUSSIAN,
    MIN_PROBABILITY,
    Outcomes,
    approximate,
    log_likelihood,
)

#: Why a path ended.
FINISHED, NOT_CONVERGED, TOO_MANY_ACTIVE, OVERFLOWED = range(4)
#: glmnet.control's `big`: the first lambda of glmnet's own sequence, as the solver sees it.
HUGE_LAMBDA = 9.9e35
# No lambda empties a ridge fit, so glmnet starts it where this alpha would start.
_MIN_ALPHA = 1e-3
# The total working weight of a binomial fit whose probabilities are all at their bounds.
_SATURATED = (1 + MIN_PROBABILITY) * MIN_PROBABILITY * (1 - MIN_PROBABILITY)
# Rounding makes an unchanged deviance ratio wander by less than this.
_RATIO_NOISE = 1e-13
# Twice the unit roundoff of single precision.
_SINGLE_EPS = 2.0**-23


class Rules(NamedTuple):
    """How a path is laid out and when it ends, under the names of glmnet.control."""

    #: Each lambda over the one before it, or 0 if the lambdas are the user's.
    decay: float
    #: Whether the strong rule is used. The covariance method visits every column.
    screens: bool
    thresh: float
    fdev: float
    devmax: float
    mnlam: int
    dfmax: int
    pmax: int


class Screen(NamedTuple):
    """What decides whether a full sweep visits a column."""

    #: The columns that may yet become strong. Constant and excluded ones never do.
    waiting: BoolArray
    is_strong: BoolArray
    #: The size of each column's gradient when it was last waiting, or a bound on it.
    scores: FloatArray
    #: The lengths of the columns, and the columns at length 1 in single precision; or both empty.
    lengths: FloatArray
    directions: NDArray[np.float32]


class Trace(NamedTuple):
    """The results, one for each lambda."""

    lambdas: FloatArray
    dev_ratio: FloatArray
    intercepts: FloatArray
    n_active: IntArray
    #: The coefficients of each lambda's active columns, end to end.
    packed: FloatArray


@kernel
def follow_path(
    quadratic: Quadratic,
    outcomes: Outcomes,
    penalty: Penalty,
    iterate: Iterate,
    screen: Screen,
    rules: Rules,
    trace: Trace,
    saturated_likelihood: float,
) -> tuple[int, int, float]:
    """Fill `trace` from the null model in `iterate`.

    Returns the number of lambdas solved, why the path ended, and the mean null deviance.
    """
    lambdas, dev_ratio, intercepts, n_active, packed = trace
    coefficients, counts = iterate.coefficients, iterate.counts
    gaussian, automatic = outcomes.family == GAUSSIAN, rules.decay > 0
    null_likelihood, scale = 0.0, 1.0  # a gaussian response has been standardised
    if not gaussian:
        approximate(outcomes, quadratic, iterate)
        null_likelihood = log_likelihood(outcomes)
        scale = saturated_likelihood - null_likelihood
    tolerance, before = rules.thresh * scale, np.empty(len(coefficients))
    _rescore(quadratic, screen)
    if not rules.screens:
        _admit(quadratic, penalty, iterate, screen, -1.0)
    previous = explained = 0.0
    stored, warm = 0, False
    # The sweeps that the first, second and later Newton steps last took. They change slowly.
    sweeps = np.zeros(3, np.intp)
    for m in range(len(lambdas)):
        if automatic and m == 1:
            previous = _largest_lambda(quadratic, penalty, screen, rules.screens)
        if automatic:
            lambdas[m] = previous * rules.decay if m else HUGE_LAMBDA
        lambda_ = lambdas[m]
        _admit(quadratic, penalty, iterate, screen, penalty.alpha * (2 * lambda_ - previous))
        # A gaussian fit starts with the active columns, once any lambda has needed a second sweep.
        full, saturated, stage = not (gaussian and warm), False, 0
        while True:
            for j in range(len(before)):
                before[j] = coefficients[j]
            start, form = counts[PASSES], quadratic
            # This leaves the residuals behind, but `approximate` computes them afresh.
            if not gaussian and gram_pays(quadratic, iterate, sweeps[stage]):
                form = as_gram(quadratic, iterate)
            converged, fall = descend(form, penalty, iterate, lambda_, tolerance, full)
            sweeps[stage] = counts[PASSES] - start
            full, warm, stage = True, warm or sweeps[stage] > 1, min(stage + 1, len(sweeps) - 1)
            explained += fall
            if counts[N_ACTIVE] > rules.pmax:
                return m, TOO_MANY_ACTIVE, 2 * scale
            if not np.isfinite(fall):
                return m, OVERFLOWED, 2 * scale
            # The naive method does not start a full sweep once the passes have run out.
            late = gaussian and rules.screens and counts[PASSES] - 1 > counts[MAX_PASSES]
            if late or not converged:
                return m, NOT_CONVERGED, 2 * scale
            settled = True
            if not gaussian:
                settled = _largest_move(quadratic, before, coefficients) < tolerance
                approximate(outcomes, quadratic, iterate)
                total_weight = quadratic.curvature[-1]
                saturated = outcomes.family == BINOMIAL and total_weight <= _SATURATED
                settled &= total_weight * (coefficients[-1] - before[-1]) ** 2 < tolerance
            if saturated:
                break
            if settled:
                # The strong rule can be wrong, so the columns that it set aside are checked.
                _rescore(quadratic, screen)
                if not _admit(quadratic, penalty, iterate, screen, penalty.alpha * lambda_):
                    break
            if counts[PASSES] > counts[MAX_PASSES]:
                return m, NOT_CONVERGED, 2 * scale

        dev_ratio[m] = (
            explained if gaussian else (log_likelihood(outcomes) - null_likelihood) / scale
        )
        intercepts[m], n_active[m], df = coefficients[-1], counts[N_ACTIVE], 0
        for visit in range(counts[N_ACTIVE]):
            packed[stored] = coefficients[iterate.active[visit]]
            df += packed[stored] != 0
            stored += 1
        if saturated or (automatic and _ends(outcomes.family, rules, dev_ratio, m, df)):
            return m + 1, FINISHED, 2 * scale
        previous = lambda_
    return len(lambdas), FINISHED, 2 * scale


@kernel
def _score(quadratic: Quadratic, j: int) -> float:
    is_gram, columns, _, residuals, _ = quadratic
    return abs(residuals[j] if is_gram else dot(columns, j, residuals))


@kernel
def _rescore(quadratic: Quadratic, screen: Screen) -> None:
    """Give each waiting column its score, or in a wide design a close bound from above."""
    waiting, _, scores, lengths, directions = screen
    residuals = quadratic.residuals
    if not len(lengths):
        for j in range(len(waiting)):
            if waiting[j]:
                scores[j] = _score(quadratic, j)
        return
    length, direction = np.sqrt(np.dot(residuals, residuals)), np.empty(len(residuals), np.float32)
    for i in range(len(residuals)):
        direction[i] = residuals[i] / length
    # A single-precision product of two unit vectors errs by less; see docs/methods-glmnet.md.
    cosines, error = np.dot(directions, direction), (len(residuals) + 2) * _SINGLE_EPS
    for j in range(len(waiting)):
        if waiting[j]:
            scores[j] = (abs(cosines[j]) + error) * lengths[j] * length


@kernel
def _admit(
    quadratic: Quadratic, penalty: Penalty, iterate: Iterate, screen: Screen, bar: float
) -> bool:
    """Make strong each waiting column whose score is over `bar` times its penalty factor."""
    waiting, is_strong, scores, _, _ = screen
    factor, strong, found = penalty.factor, iterate.strong, False
    for j in range(len(waiting)):
        if waiting[j] and scores[j] > bar * factor[j]:
            scores[j] = _score(quadratic, j)
            if scores[j] > bar * factor[j]:
                waiting[j], is_strong[j], found = False, True, True
    if found:
        count = 0
        for j in range(len(waiting)):
            if is_strong[j]:
                strong[count] = j
                count += 1
        iterate.counts[N_STRONG] = count
    return found


@kernel
def _largest_lambda(quadratic: Quadratic, penalty: Penalty, screen: Screen, screens: bool) -> float:
    """The smallest lambda at which every penalised coefficient is 0."""
    waiting, is_strong, scores, _, _ = screen
    largest, factor = 0.0, penalty.factor
    for j in range(len(scores)):
        if factor[j] > 0 and (waiting[j] or is_strong[j]):
            # Under the strong rule, glmnet does not score a strong column again.
            score = scores[j] if screens and is_strong[j] else _score(quadratic, j)
            largest = max(largest, score / factor[j])
    return largest / max(penalty.alpha, _MIN_ALPHA)


@kernel
def _largest_move(quadratic: Quadratic, before: FloatArray, after: FloatArray) -> float:
    """The largest squared change of a slope over one Newton step, weighted as in a sweep."""
    largest = 0.0
    for j in range(len(after) - 1):
        if after[j] != before[j]:
            largest = max(largest, quadratic.curvature[j] * (after[j] - before[j]) ** 2)
    return largest


@kernel
def _ends(family: int, rules: Rules, dev_ratio: FloatArray, m: int, df: int) -> bool:
    """Whether glmnet's own sequence ends at lambda m. Each family measures progress its own way."""
    if m + 1 < rules.mnlam:
        return False
    now = dev_ratio[m]
    earlier = m - 1 if family in (GAUSSIAN, BINOMIAL) else m + 1 - rules.mnlam
    gain = now - dev_ratio[earlier] if earlier >= 0 else np.inf
    needed = rules.fdev * (now if family == GAUSSIAN else 1.0 if family == BINOMIAL else 10 * now)
    return df > rules.dfmax or now > rules.devmax or gain < (needed or -_RATIO_NOISE)
