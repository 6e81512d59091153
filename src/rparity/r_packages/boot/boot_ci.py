"""R's `boot.ci`: confidence intervals from bootstrap replicates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, as_floats
from rparity.errors import InputError, InputTypeError, one_of, real_number, warn
from rparity.keywords import checks_keywords
from rparity.r_packages.boot import intervals
from rparity.r_packages.boot.influence import by_regression, influence_values
from rparity.r_packages.boot.intervals import KINDS, BootIntervals, Limits, Undefined
from rparity.r_packages.boot.results import BootResult
from rparity.r_packages.boot.statistic import Statistic
from rparity.user_code import blaming, one_per_row, require_callable

Transformation = Callable[[FloatArray], ArrayLike]


@checks_keywords
def boot_ci(
    boot_out: BootResult,
    conf: float | Sequence[float] = 0.95,
    type: str | Sequence[str] = "all",
    index: int | str | Sequence[int | str] | None = None,
    *,
    var_t0: float | None = None,
    var_t: ArrayLike | None = None,
    t0: float | None = None,
    t: ArrayLike | None = None,
    influence: ArrayLike | None = None,
    h: Transformation | None = None,
    hdot: Transformation | None = None,
    hinv: Transformation | None = None,
) -> BootIntervals:
    """Bootstrap confidence intervals, as R's `boot.ci` gives them.

    Parameters
    ----------
    boot_out
        What `boot` returned.
    conf
        The confidence level, or several.
    type : {"all", "norm", "basic", "stud", "perc", "bca"}, or several of these
        The intervals. "all" gives each that is defined, and the printout says why any is not.
    index
        The statistic, by its position from 0 or by its name. A pair gives the statistic and its
        variance, which the studentized interval needs. None is statistic 0, with statistic 1 as
        its variance unless the statistics are a fit's coefficients.
    var_t0, var_t
        The variances of the original and of each replicate, in place of a second statistic. The
        normal interval then uses `var_t0` too.
    t0, t
        An original and its replicates, in place of those that `index` picks.
    influence
        The rows' empirical influence values for BCa, R's `L`. By default they are estimated.
    h, hdot, hinv
        A transformation on whose scale to work, its derivative, and its inverse. Each takes an
        array. Without `hinv`, the intervals stay on the transformed scale.

    Returns
    -------
    BootIntervals
        `normal`, `basic`, `student`, `percent` and `bca`, each as (low, high).

    See Also
    --------
    boot : Draws the replicates.

    References
    ----------
    Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and their Application, chapter 5.
    Cambridge University Press.

    Efron, B. (1987). Better bootstrap confidence intervals. Journal of the American Statistical
    Association 82, 171-185.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    >>> low, high = rp.boot_ci(rp.boot(fit, r=1000, seed=1), index="horsepower").bca
    >>> round(low, 4), round(high, 4)
    (-0.1723, -0.1441)
    """
    if not isinstance(boot_out, BootResult):
        raise InputTypeError(f"boot_out must be what boot returns; got {boot_out!r:.60}.")
    levels = as_floats("conf", conf)
    if levels.ndim > 1 or not levels.size or not ((levels > 0) & (levels < 1)).all():
        raise InputError(f"conf must be between 0 and 1, such as 0.95; got {conf!r}.")
    asked = {one_of("type", kind, ["all", *KINDS]) for kind in _listed("type", type)}
    for name, function in {"h": h, "hdot": hdot, "hinv": hinv}.items():
        if function is not None:
            require_callable(name, function)
    chosen = _choose(boot_out, index, t0, t, var_t0, var_t)
    chosen.h, chosen.hdot = h, hdot
    if influence is not None:
        chosen.influence = _sized("influence", influence, boot_out._resampling.n, "row")

    tails = (1 + np.outer(levels, [-1, 1])) / 2
    limits, remarks = {}, [_SCALES[h is not None, hinv is not None]]
    for kind in (kind for kind in KINDS if kind in asked or "all" in asked):
        try:
            ends, depth = getattr(chosen, KINDS[kind].field)(tails)
        except Undefined as reason:
            if kind in asked:
                raise InputError(f"There is no {KINDS[kind].word} interval: {reason}.") from None
            remarks.append(f"No {KINDS[kind].word} interval: {reason}")
        else:
            limits[kind] = Limits(np.sort(_applied("hinv", hinv, ends)), depth)
    if extreme := [KINDS[kind].word for kind, each in limits.items() if each.depth <= 1]:
        warn(
            f"The most extreme replicates serve as limits ({', '.join(extreme)}), so these "
            "intervals may be too short. Raise r."
        )
    original, used = chosen.transformed(with_variance=True)
    if len(used) < boot_out.r:
        remarks.append(f"{boot_out.r - len(used)} replicates that are not finite were left out")
    return BootIntervals(
        float(_applied("hinv", hinv, original)),
        len(used),
        tuple(levels.tolist()) if levels.ndim else float(levels),
        limits,
        _applied("hinv", hinv, used),
        chosen.label if (h is None) == (hinv is None) else f"{chosen.label}, transformed",
        remarks,
    )


# R's line on the scale, by whether there is an h and an hinv.
_SCALES = {
    (False, False): "Calculations and Intervals on Original Scale",
    (True, False): "Calculations and Intervals on Transformed Scale",
    (True, True): "Calculations on Transformed Scale; Intervals on Original Scale",
    (False, True): "Calculations on Original Scale but Intervals Transformed",
}


@dataclass(eq=False)
class _Replicates:
    """One statistic's replicates. Each kind of interval is a method, on the scale of `h`."""

    result: BootResult
    #: The statistic's position in the result, or None if the caller gave the replicates.
    position: int | None
    t0: float
    t: FloatArray
    var_t0: float | None = None
    var_t: FloatArray | None = None
    #: Only a variance that the caller gave replaces the replicates' own in the normal interval.
    variance_is_given: bool = False
    influence: FloatArray | None = None
    h: Transformation | None = None
    hdot: Transformation | None = None

    @property
    def label(self) -> str:
        return "t*" if self.position is None else self.result._label(self.position)

    def usable(self, with_variance: bool) -> Any:
        """R's basic, studentized and percentile intervals also need a finite variance."""
        if with_variance and self.var_t is not None:
            return np.isfinite(self.t) & np.isfinite(self.var_t)
        return np.isfinite(self.t)

    def transformed(self, with_variance: bool) -> tuple[float, FloatArray]:
        values = _applied("h", self.h, np.append(self.t0, self.t[self.usable(with_variance)]))
        if not np.isfinite(values).all():
            raise InputError(f"h must be finite at {self.label} and at all its replicates.")
        return values[0], values[1:]

    def variance_of_h(self, variance: Any, at: Any) -> Any:
        """The delta method."""
        if self.h is None:
            return variance
        if self.hdot is None:
            raise Undefined("the variance on the scale of h needs its derivative, hdot")
        return variance * _applied("hdot", self.hdot, at) ** 2

    def normal(self, tails: FloatArray) -> Limits:
        variance = self.variance_of_h(self.var_t0, self.t0) if self.variance_is_given else None
        return intervals.normal(*self.transformed(with_variance=False), variance, tails)

    def basic(self, tails: FloatArray) -> Limits:
        t0, t = self.transformed(with_variance=True)
        return intervals.pivotal(t0, 1.0, t - t0, tails)

    def student(self, tails: FloatArray) -> Limits:
        if self.var_t0 is None or self.var_t is None:
            raise Undefined("it needs a variance, as in index=(0, 1)")
        if not 0 < self.var_t0 < np.inf:
            raise Undefined(f"its variance, the second statistic, is {self.var_t0:.4g}")
        (t0, t), usable = self.transformed(with_variance=True), self.usable(with_variance=True)
        variances = self.variance_of_h(self.var_t[usable], self.t[usable])
        if not (positive := variances > 0).any():
            raise Undefined("no replicate has a positive variance")
        if not positive.all():
            warn(
                f"The studentized interval leaves out {(~positive).sum():,} replicates whose "
                "variance is not positive. If the second statistic is no variance, pass index=0."
            )
        pivots = (t - t0)[positive] / np.sqrt(variances[positive])
        return intervals.pivotal(t0, self.variance_of_h(self.var_t0, self.t0) ** 0.5, pivots, tails)

    def percent(self, tails: FloatArray) -> Limits:
        return intervals.percentile(self.transformed(with_variance=True)[1], tails)

    def bca(self, tails: FloatArray) -> Limits:
        t = self.t[self.usable(with_variance=False)]
        ends, depth = intervals.percentile(
            t, intervals.bca_tails(self.t0, t, self.influence_values(), tails)
        )
        return Limits(_applied("h", self.h, ends), depth)

    def influence_values(self) -> FloatArray:
        if self.influence is not None:
            return self.influence
        if self.result.sim == "parametric":
            raise Undefined("a parametric bootstrap has no influence values")
        if self.position is not None:
            return influence_values(self.result, self.position)
        if (values := by_regression(self.result, self.t)) is None:
            raise Undefined("with t given, it needs more resamples than rows, or influence=")
        return values


def _choose(
    result: BootResult, index: Any, t0: Any, t: Any, var_t0: Any, var_t: Any
) -> _Replicates:
    """The replicates and variances that these arguments of `boot_ci` stand for."""
    if (t0 is None) != (t is None):
        raise InputError("Give both t0 and t, or neither.")
    if t is not None:
        chosen = _Replicates(result, None, real_number("t0", t0), _sized("t", t, result.r))
    else:
        if index is None:
            has_variance = isinstance(result._model, Statistic) and len(result.t0) > 1
            index = (0, 1) if has_variance else 0
        at, *variance = map(result._position, _listed("index", index))
        if len(variance) > 1:
            raise InputError(
                f"index must be one statistic, or one and its variance; got {index!r}."
            )
        chosen = _Replicates(result, at, result.t0[at], result.t[:, at])
        if variance:
            chosen.var_t0, chosen.var_t = result.t0[variance[0]], result.t[:, variance[0]]
    if var_t0 is not None:
        chosen.var_t0, chosen.variance_is_given = real_number("var_t0", var_t0), True
        if var_t0 <= 0:
            raise InputError(f"var_t0 must be above 0; got {var_t0!r}.")
    if var_t is not None:
        chosen.var_t = _sized("var_t", var_t, result.r)
    used = chosen.t[chosen.usable(with_variance=True)]
    if not np.isfinite(chosen.t0) or len(used) < 2:
        raise InputError(
            f"Intervals need a finite original and two finite replicates, but {chosen.label} is "
            f"{chosen.t0} and has {len(used)}."
        )
    if np.ptp(used) <= 1e-14 * abs(used[0]):  # equal but for rounding
        raise InputError(
            f"All replicates of {chosen.label} equal {used[0]:.7g}, so they give no interval. "
            "Check that the statistic uses its second argument."
        )
    return chosen


def _listed(name: str, value: Any) -> list[Any]:
    values = list(value) if np.iterable(value) and not isinstance(value, str) else [value]
    if not values:
        raise InputError(f"{name} must have at least one value; it is empty.")
    return values


def _sized(name: str, given: Any, count: int, noun: str = "resample") -> FloatArray:
    if (values := as_floats(name, given)).shape not in ((count,), (count, 1)):
        raise InputError(
            f"{name} must have {count} values, one a {noun}; got shape {values.shape}."
        )
    return values.ravel()


def _applied(name: str, function: Transformation | None, at: Any) -> FloatArray:
    """A transformation, if there is one, of a number or an array."""
    if function is None:
        return at
    with blaming(name), np.errstate(all="ignore"):
        values = as_floats(f"What {name} returns", function(np.array(at).ravel()))
    if values.ndim == 0:  # a constant derivative
        return np.full(np.shape(at), values)
    return one_per_row(name, values, np.size(at)).reshape(np.shape(at))
