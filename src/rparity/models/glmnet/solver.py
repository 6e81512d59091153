"""From a training set to its path: standardise, run the kernel, and scale back."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.blas import one_thread_for
from rparity.compiled import compiled
from rparity.errors import FitError
from rparity.models.glmnet.descent import MAX_PASSES, PASSES, Iterate, Penalty, Quadratic
from rparity.models.glmnet.homotopy import (
    FINISHED,
    NOT_CONVERGED,
    OVERFLOWED,
    TOO_MANY_ACTIVE,
    Rules,
    Screen,
    Trace,
    follow_path,
)
from rparity.models.glmnet.newton import (
    BINOMIAL,
    GAUSSIAN,
    MIN_PROBABILITY,
    POISSON,
    Outcomes,
    saturated_likelihoods,
)
from rparity.models.glmnet.options import PathOptions
from rparity.models.glmnet.path import Path
from rparity.models.glmnet.standardising import Moments, standardise_rows
from rparity.threads import stop_if_abandoned

Result = TypeVar("Result")

# Past this many columns, or as many as rows, forming the Gram matrix costs more than it saves.
_MAX_GRAM_COLUMNS = 3000
# With this many columns a row, at most half of them can be in the lasso's fit.
_WIDE = 2
# The first lambda is raised so little, so that rounding lets no column in when it is used again.
_JUST_ABOVE = 1 + 1e-13
# A path that may take more multiplications than this (about a second) must be interruptible.
_LONG_PATH = 5e9
# glmnet refuses a class of fewer rows than the first, and warns below the second.
_MIN_CLASS, _SMALL_CLASS = 2, 8
_NONE = np.zeros(0)
_NO_OUTCOMES = Outcomes(GAUSSIAN, _NONE, _NONE, _NONE, _NONE, _NONE)


class _Standardised(NamedTuple):
    """A training set as the kernel takes it, and the way back to the scale of the data."""

    quadratic: Quadratic
    centre: FloatArray
    scale: FloatArray
    varies: BoolArray
    total_weight: float
    y_centre: float = 0.0
    y_scale: float = 1.0
    outcomes: Outcomes = _NO_OUTCOMES
    null_intercept: float = 0.0
    saturated_likelihood: float = 0.0


@dataclass(frozen=True, eq=False)
class PathSolver:
    """Fits glmnet's path to any of the rows of plain, finite arrays."""

    options: PathOptions
    #: Rows x columns, without a column of ones.
    x: FloatArray
    #: For the binomial family, the share of the second class.
    y: FloatArray
    weights: FloatArray
    offset: FloatArray | None = None
    #: Whether y codes a factor, whose classes glmnet requires to be of some size.
    is_factor: bool = False

    def __post_init__(self) -> None:
        layout = np.ascontiguousarray if self._by_gram else np.asfortranarray
        object.__setattr__(self, "x", layout(self.x))

    @property
    def _by_gram(self) -> bool:
        n, p = self.x.shape
        return self.options.family == "gaussian" and p <= min(n, _MAX_GRAM_COLUMNS)

    def fit(self, rows: IntArray | None = None, held_out: IntArray | None = None) -> Path:
        """The path of `rows`, which may repeat; by default of all rows.

        If they are all rows but `held_out`, once each, saying so is faster.
        """
        training = np.arange(len(self.y)) if rows is None else rows
        warnings = self._class_warnings(training)
        # _solve refuses what has overflowed.
        with np.errstate(all="ignore"), one_thread_for(self.x.size):
            if not self._by_gram:
                standardised = self._by_rows(training)
            elif rows is None:
                standardised = self._by_moments(self._moments)
            else:
                standardised = self._by_moments(self._moments_of(rows, held_out))
            return self._solve(standardised, len(training), warnings)

    def _class_warnings(self, rows: IntArray) -> tuple[str, ...]:
        if not self.is_factor:
            return ()
        events = np.count_nonzero(self.y[rows])
        if (smaller := min(events, len(rows) - events)) < _MIN_CLASS:
            raise FitError(
                f"Each class of y needs at least {_MIN_CLASS} rows to train on; one has {smaller}."
            )
        few = f"one class has fewer than {_SMALL_CLASS} rows, so the fit is unstable"
        return (few,) if smaller < _SMALL_CLASS else ()

    @cached_property
    def _target(self) -> FloatArray:
        return self.y if self.offset is None else self.y - self.offset

    @cached_property
    def _moments(self) -> Moments:
        return Moments.of(self.x, self._target, self.weights)

    def _moments_of(self, rows: IntArray, held_out: IntArray | None) -> Moments:
        arrays = (self.x, self._target, self.weights)
        if held_out is not None and len(held_out) < len(rows):
            rest = self._moments.without(*(array.take(held_out, axis=0) for array in arrays))
            if rest is not None:
                return rest
        rows = self._with_weight(rows)
        return Moments.of(*(array.take(rows, axis=0) for array in arrays))

    def _with_weight(self, rows: IntArray) -> IntArray:
        rows = rows[self.weights[rows] > 0]
        if not len(rows):
            raise FitError("Every training row has weight 0, so there is nothing to fit.")
        return rows

    def _by_moments(self, moments: Moments) -> _Standardised:
        centre, products = moments.mean_and_covariance()
        scale = np.ones(len(centre))
        if self.options.standardize:
            np.sqrt(products.diagonal(), out=scale, where=moments.varies)
        if not self.options.intercept:
            products, centre = products + centre[:, None] * centre, np.zeros(len(centre))
        scale[-1] = self._response_scale(products[-1, -1], moments.varies[-1])
        products /= scale[:, None] * scale
        # The response's row and column stand where the rows' form has its ones, and are not swept.
        gradient, curvature = products[-1].copy(), products.diagonal().copy()
        gram = Quadratic(True, products, _NONE, gradient, curvature)
        total = moments.products[-1, -1]
        return _Standardised(
            gram, centre[:-1], scale[:-1], moments.varies[:-1], total, centre[-1], scale[-1]
        )

    def _response_scale(self, mean_square: float, varies: bool) -> float:
        if not (varies if self.options.intercept else mean_square > 0):
            raise FitError("y is constant, so there is nothing to fit.")
        return float(np.sqrt(mean_square))

    def _by_rows(self, rows: IntArray) -> _Standardised:
        options, rows = self.options, self._with_weight(rows)
        weights, n, p = self.weights[rows], len(rows), self.x.shape[1]
        weights /= (total := weights.sum())
        columns = np.empty((p + 1, n))
        columns[p] = 1.0
        centre, scale, varies = compiled(standardise_rows)(
            self.x.T, rows, weights, options.intercept, options.standardize, columns
        )
        quadratic = Quadratic(False, columns, weights.copy(), np.empty(n), np.empty(p + 1))
        standardised = _Standardised(quadratic, centre, scale, varies, total)
        if options.family == "gaussian":
            y = self._target[rows]
            y_centre = float(weights @ y) if options.intercept else 0.0
            y_scale = self._response_scale(float(weights @ (y - y_centre) ** 2), bool(np.ptp(y)))
            quadratic.residuals[:] = weights * (y - y_centre) / y_scale
            return standardised._replace(y_centre=y_centre, y_scale=y_scale)
        family = BINOMIAL if options.family == "binomial" else POISSON
        offset = np.zeros(n) if self.offset is None else self.offset[rows]
        outcomes = Outcomes(family, self.y[rows], weights, offset, np.empty(n), np.empty(n))
        return standardised._replace(
            outcomes=outcomes,
            null_intercept=_null_intercept(outcomes, options.intercept),
            saturated_likelihood=float(weights @ saturated_likelihoods(family, outcomes.y)),
        )

    def _solve(self, data: _Standardised, n: int, warnings: tuple[str, ...]) -> Path:
        options, p, control = self.options, len(data.scale), self.options.control
        usable = data.varies & options.allowed
        if not usable.any():
            raise FitError("Every column of x is constant or excluded, so there is nothing to fit.")
        if not (np.isfinite(data.y_scale) and 0 < data.scale.min() <= data.scale.max() < np.inf):
            raise FitError("The squares of x or y overflow or vanish. Rescale them.")
        gaussian = options.family == "gaussian"
        bounds = options.bounds * np.append(data.scale / data.y_scale, 1.0)
        penalty = Penalty(options.alpha, options.penalty_factor, bounds[0], bounds[1])
        iterate = Iterate(
            coefficients=np.zeros(p + 1),
            active=np.empty(p, np.intp),
            is_active=np.zeros(p + 1, bool),
            strong=np.empty(p, np.intp),
            counts=np.array([0, 0, 0, control.maxit], np.intp),
            intercept=p if options.intercept and not gaussian else -1,
        )
        iterate.coefficients[p] = data.null_intercept
        given, count = options.lambdas, options.nlambda
        rules = Rules(
            options.decay(n),
            options.screens,
            control.thresh,
            control.fdev,
            control.devmax,
            control.mnlam,
            control.dfmax,
            control.pmax,
        )
        trace = Trace(
            lambdas=np.empty(count) if given is None else given / data.y_scale,
            dev_ratio=np.empty(count),
            intercepts=np.empty(count),
            n_active=np.empty(count, np.intp),
            packed=np.empty(count * min(p, control.pmax)),
        )
        screen = _screen(data.quadratic, usable, options.screens and options.alpha > 0)
        arguments = (data.quadratic, data.outcomes, penalty, iterate, screen, rules, trace)
        job = partial(compiled(follow_path), *arguments, data.saturated_likelihood)
        is_long = data.quadratic.columns.size * control.maxit > _LONG_PATH
        solved, ending, deviance = _interruptibly(job, iterate.counts) if is_long else job()
        if ending != FINISHED:
            warnings += (self._cut_short(solved, ending),)

        sizes = trace.n_active[:solved]
        columns, slopes = iterate.active[: sizes[-1]], np.zeros((solved, sizes[-1]))
        slopes[np.arange(sizes[-1]) < sizes[:, None]] = trace.packed[: sizes.sum()]
        slopes *= data.y_scale / data.scale[columns]
        lambdas = trace.lambdas[:solved] * data.y_scale if given is None else given[:solved]
        if given is None and solved > 2:
            # R reports the huge first lambda as the one that continues the sequence upwards.
            lambdas[0] = lambdas[1] / rules.decay * _JUST_ABOVE
        return Path(
            lambdas=lambdas,
            intercepts=trace.intercepts[:solved] + (data.y_centre - slopes @ data.centre[columns]),
            columns=columns,
            slopes=slopes,
            dev_ratio=trace.dev_ratio[:solved],
            null_deviance=float(data.total_weight * (data.y_scale**2 if gaussian else deviance)),
            passes=int(iterate.counts[PASSES]),
            warnings=warnings,
        )

    def _cut_short(self, solved: int, ending: int) -> str:
        control = self.options.control
        cause, remedy = {
            NOT_CONVERGED: (f"did not converge in maxit={control.maxit} passes", "Raise maxit"),
            TOO_MANY_ACTIVE: (f"needs more than pmax={control.pmax} columns", "Raise pmax"),
            OVERFLOWED: ("overflows", "Rescale x, y and the offset"),
        }[ending]
        if not solved:
            raise FitError(f"The first lambda {cause}. {remedy}, or start from a larger lambda.")
        return f"the path stops early, at a lambda that {cause}"


def _screen(quadratic: Quadratic, usable: BoolArray, leaves_columns_out: bool) -> Screen:
    """In a wide design most columns wait all along, and checking them is most of the work."""
    p, n = len(usable), quadratic.columns.shape[1]
    is_wide = leaves_columns_out and not quadratic.is_gram and p > _WIDE * n
    columns = quadratic.columns[: p if is_wide else 0]
    lengths, directions = _NONE, np.empty(columns.shape, np.float32)
    if is_wide:
        lengths = np.sqrt(np.einsum("ij,ij->i", columns, columns))
        shrink = 1 / np.where(lengths > 0, lengths, 1.0)
        np.multiply(columns, shrink[:, None], out=directions, casting="same_kind")
    return Screen(usable, np.zeros(p, bool), np.zeros(p), lengths, directions)


def _null_intercept(outcomes: Outcomes, intercept: bool) -> float:
    """The intercept of the fit without columns."""
    y, weights, offset = outcomes.y, outcomes.weights, outcomes.offset
    mean = weights @ y
    if outcomes.family == BINOMIAL and not MIN_PROBABILITY < mean < 1 - MIN_PROBABILITY:
        raise FitError("One class of y has all the weight, so there is nothing to fit.")
    if not np.ptp(y) and (intercept and not (mean and np.ptp(offset))):
        raise FitError("y is constant, so there is nothing to fit.")
    if not intercept:
        return 0.0
    if outcomes.family == POISSON:
        return float(np.log(mean / (weights @ np.exp(offset - offset.max()))) - offset.max())
    logit = float(np.log(mean / (1 - mean)))
    if not offset.any():
        return logit
    from scipy.optimize import brentq
    from scipy.special import expit

    low, high = logit - offset.max() - 1, logit - offset.min() + 1
    return float(brentq(lambda a: weights @ expit(a + offset) - mean, low, high, xtol=1e-15))


def _interruptibly(job: Callable[[], Result], counts: IntArray) -> Result:
    """Run the kernel beside the calling thread, because compiled code does not hear Ctrl-C."""
    with ThreadPoolExecutor(1) as beside:
        try:
            running = beside.submit(job)
            # A wait without a time limit can sleep through a signal.
            while wait([running], timeout=0.1).not_done:
                stop_if_abandoned()
            return running.result()
        finally:
            counts[MAX_PASSES] = -1
