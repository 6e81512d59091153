"""Leave-one-out cross-validation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from rparity.data.splits import Splits
from rparity.errors import InputError
from rparity.keywords import checks_keywords
from rparity.rng import RNG
from rparity.typing import Vector
from rparity.validation.plans.base import IntervalKind, Plan, plan_settings, row_count


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut(Plan):
    pooling = "rows"

    @property
    def interval(self) -> IntervalKind:
        return "nested"

    @property
    def one_row_each(self) -> bool:
        return self.groups is None

    def splits_per_repeat(self, n: int) -> int:
        return self.units(n)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if X is None and groups is None and self.groups is None:
            raise InputError("The number of leave-one-out splits depends on X; pass it.")
        n = row_count(next(given for given in (X, groups, self.groups) if given is not None))
        return self._for_arrays(n, y, groups).count(n)

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        if self.units(n) < 2:
            raise InputError(f"Leave-one-out needs at least 2 {self._unit}s.")
        if self.groups is None:
            return Splits.leaving_one_out(n)
        return Splits.from_folds(self.groups, self.units(n))

    def _title(self) -> str:
        return "leave-one-out"


@checks_keywords
def loo(*, groups: Vector | None = None) -> Plan:
    """Leave out one row at a time, or one of `groups`. It draws nothing.

    Returns
    -------
    Plan
        For `assess`, `tune` and `compare`, or for `cv=` in scikit-learn.

    See Also
    --------
    kfold : Fewer refits, for a slow model.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    >>> round(rp.assess(fit, rp.loo()).error, 5)
    24.23151
    """
    return LeaveOneOut(**plan_settings(1, groups))
