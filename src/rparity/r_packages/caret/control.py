"""`train_control`: caret's resampling as a plan, with the options that `train` reads."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from rparity.arrays import IntArray
from rparity.data.factors import Factor
from rparity.data.splits import Splits, other_rows
from rparity.errors import InputError, InputTypeError, one_of, warn, whole_number
from rparity.keywords import checks_keywords
from rparity.models.contract import Model
from rparity.r_packages.caret import splitting
from rparity.r_packages.caret.summaries import RULES, SUMMARIES
from rparity.r_packages.listed_splits import ListedSplits
from rparity.r_packages.strata import check_rows_drawn, numbered, stratifying_column
from rparity.rng import RNG, stream
from rparity.typing import Vector
from rparity.validation.plans.base import MOST_REPEATS, Plan, Seed, row_count
from rparity.validation.row_arguments import positions

#: The 0-based rows of each split, which a dict also names.
Index: TypeAlias = Sequence[Vector] | Mapping[str, Vector]
Kept: TypeAlias = Literal["all", "final", "none"]

_METHODS = ("boot", "cv", "repeatedcv", "LOOCV", "LGOCV", "none")
_KEPT = ("all", "final", "none")
#: caret seeds its splits with one draw from 1 to R's largest integer.
_LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrainControl(Plan):
    """What `train_control` returns: a plan, with that function's arguments as its attributes."""

    method: str
    number: int
    #: The argument `repeats`. The plan's own `repeats` counts resamples too.
    times: int
    p: float
    class_probs: bool
    summary_function: str
    selection_function: str
    save_predictions: str
    return_resamp: str
    no_interval = "caret's splits give no interval. Assess with rp.kfold(10, strata=True) instead."

    @property
    def _kind(self) -> str:
        return self.method.lower()

    @property
    def _pools_rows(self) -> bool:
        """caret scores all held-out rows at once only under this very spelling."""
        return self.method == "LOOCV"

    @property
    def one_row_each(self) -> bool:
        return self._kind == "loocv" and self.groups is None

    def splits_per_repeat(self, n: int) -> int:
        if self._kind == "loocv":
            return self.units(n)
        return min(self.number, self.units(n)) if self._kind in ("cv", "repeatedcv") else 1

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if X is None and self._kind == "loocv":
            raise InputError("The number of leave-one-out splits depends on X; pass it.")
        plan = self._coded(groups, None)
        return plan.count(self.number if X is None else row_count(X))

    def bind(self, model: Model, groups: Any = None) -> Self:
        bound = super().bind(model, groups)
        if bound.strata is None or model.classes is None:
            return bound
        return replace(bound, strata=Factor(model.y.astype(np.intp), model.classes))

    def _coded(self, groups: Any, strata: Any) -> Self:
        # The response is kept as it is, because caret's strata depend on the number of rows.
        response = None if strata is None else stratifying_column("y", strata)
        return replace(super()._coded(groups, None), strata=response)

    def draw(self, n: int, seed: Seed) -> Iterator[Splits]:
        if self._kind == "none":
            raise InputError('train_control("none") holds out no rows. Use a method such as "cv".')
        rng, y, units = own_stream(stream(seed)), self.strata, self.units(n)
        unit = np.arange(n) if self.groups is None else self.groups
        if self.groups is not None and y is not None:
            y = y[np.unique(unit, return_index=True)[1]]
        if units < 2:
            raise InputError(f"Resampling needs at least 2 {self._unit}s.")
        if self._kind == "loocv":
            yield Splits.from_folds(unit, units)
        elif self._kind == "boot":
            for j in range(self.repeats):
                train = self._rows_of(splitting.draw_resample(units, rng), n)
                yield Splits.of(n, [other_rows(n, train)], [train], first=j, noun="resample")
        elif self._kind == "lgocv":
            strata = splitting.partition_strata(y)
            for j in range(self.repeats):
                train = self._rows_of(splitting.draw_partition(strata, self.p, rng), n)
                yield Splits.of(n, [other_rows(n, train)], first=j, noun="resample")
        else:
            strata, k = splitting.fold_strata(y, self.number), self.splits_per_repeat(n)
            for j in range(self.repeats):
                fold = splitting.draw_folds(strata, self.number, rng)
                yield Splits.from_folds(fold[unit], k, first=j * k)

    def _named_splits(self, n: int, rng: RNG) -> list[Splits]:
        """The splits of a bound plan under caret's names, without the folds that came out empty."""
        check_rows_drawn("number or repeats", self.repeats, n)
        pieces, named = list(self.draw(n, rng)), []
        if self._kind in ("boot", "lgocv"):
            names = numbered("Resample", len(pieces))
            return [replace(a, labels=np.array([b])) for a, b in zip(pieces, names, strict=True)]
        for piece, repeat in zip(pieces, numbered(".Rep", len(pieces)), strict=True):
            folds = piece[np.flatnonzero(piece.test_sizes)]
            suffix = repeat if self._kind == "repeatedcv" else ""
            names = [name + suffix for name in numbered("Fold", len(folds))]
            named.append(replace(folds, labels=np.array(names), noun="split"))
        return named

    def _title(self) -> str:
        return self._described(self.repeats)

    def _described(self, splits: int) -> str:
        """The resampling as caret's printout names it."""
        return {
            "boot": f"Bootstrapped ({splits} reps)",
            "cv": f"Cross-Validated ({self.number} fold)",
            "repeatedcv": f"Cross-Validated ({self.number} fold, repeated {self.times} times)",
            "loocv": "Leave-One-Out Cross-Validation",
            "lgocv": f"Repeated Train/Test Splits Estimated ({splits} reps, {self.p * 100:.3g}%)",
            "none": "None",
        }[self._kind]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _BootstrapControl(TrainControl):
    pooling = "bootstrap"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _IndexControl(ListedSplits, TrainControl):
    @property
    def one_row_each(self) -> bool:
        return False

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.names)

    def _named_splits(self, n: int, rng: RNG) -> list[Splits]:
        own_stream(rng)  # caret draws that seed even where it has no use for it
        return list(self.draw(n, None))

    def _title(self) -> str:
        return f"{len(self.names)} given splits"


def own_stream(rng: RNG) -> RNG:
    """The stream that caret draws its splits from, which takes one draw of `rng`."""
    return RNG(int(rng.sample_rows(_LARGEST_SEED, 1)[0]) + 1, rng.sample_kind)


@checks_keywords
def train_control(
    method: str = "boot",
    number: int | None = None,
    repeats: int | None = None,
    p: float = 0.75,
    *,
    index: Index | None = None,
    index_out: Index | None = None,
    class_probs: bool = False,
    summary_function: str = "defaultSummary",
    selection_function: Literal["best", "oneSE", "tolerance"] = "best",
    save_predictions: bool | Kept = False,
    return_resamp: Kept = "final",
    search: Literal["grid"] = "grid",
    verbose_iter: bool = False,
    allow_parallel: bool = True,
) -> TrainControl:
    """Say how `train` resamples, scores and chooses, as caret's `trainControl` does.

    Parameters
    ----------
    method
        "boot", "cv", "repeatedcv", "LOOCV", "LGOCV" (repeated training and test sets), or "none".
        Folds and "LGOCV" are stratified by the response.
    number
        The number of folds, by default 10; or of resamples, by default 25.
    repeats
        For "repeatedcv", how many times the folds are drawn.
    p
        For "LGOCV", the share that trains.
    index, index_out
        The 0-based training rows of each split, in place of drawn ones; and its held-out rows, if
        they are not all the others. A dict also names the splits.
    class_probs
        Whether to keep class probabilities, which the ROC needs.
    summary_function
        `default_summary` scores RMSE, Rsquared and MAE, or Accuracy and Kappa.
        `two_class_summary` scores ROC, Sens and Spec, with the first class as the event.
    selection_function
        "best" takes the best score. "oneSE" takes the simplest setting within one standard error
        of it, and "tolerance" the simplest within 1.5%.
    save_predictions, return_resamp
        Whose held-out predictions, and whose scores on each split, the result keeps: those of
        "all" settings (or True), of the "final" one, or "none" (or False).
    search, verbose_iter, allow_parallel
        They change nothing, and are here because scripts spell them out. Only a grid is searched,
        a long run shows a progress bar, and `n_jobs` of `train` sets the workers.

    Returns
    -------
    TrainControl
        For `train`. It is also a plan: `assess`, `tune` and `compare` draw the splits that `train`
        would from the same seed, and scikit-learn takes it as `cv=`.

    See Also
    --------
    create_folds, create_multi_folds : Rows for `index`.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.caret.train_control("repeatedcv", number=10, repeats=3)
    Cross-Validated (10 fold, repeated 3 times), stratified
    """
    if not (isinstance(method, str) and method.lower() in ("cv", "repeatedcv", "loocv", "lgocv")):
        one_of("method", method, _METHODS)
    one_of("search", search, ("grid",))
    kind = method.lower()
    # The default goes by the spelling, so that "CV" has 25 folds in caret.
    number = (10 if "cv" in method else 25) if number is None else number
    fewest = 2 if kind in ("cv", "repeatedcv") and index is None else 1
    number = whole_number("number", number, fewest, MOST_REPEATS)
    if repeats is not None and kind != "repeatedcv":
        warn(f'repeats has no effect on the method {method!r}, as in caret. Use "repeatedcv".')
    repeats = whole_number("repeats", 1 if repeats is None else repeats, 1, MOST_REPEATS)
    if isinstance(save_predictions, bool):
        save_predictions = "all" if save_predictions else "none"
    options: dict[str, Any] = {
        "method": method,
        "number": number,
        "times": repeats,
        "p": splitting.checked_share(p),
        "class_probs": bool(class_probs),
        "summary_function": one_of("summary_function", summary_function, SUMMARIES),
        "selection_function": one_of("selection_function", selection_function, RULES),
        "save_predictions": one_of("save_predictions", save_predictions, _KEPT),
        "return_resamp": one_of("return_resamp", return_resamp, _KEPT),
    }
    if summary_function == "twoClassSummary" and not class_probs:
        raise InputError("two_class_summary needs probabilities for its ROC. Add class_probs=True.")
    if method == "LOOCV" and selection_function == "oneSE":
        raise InputError('"LOOCV" gives no standard error for "oneSE". Use "cv", or "best".')
    if index is not None and kind != "none":
        return _IndexControl(**options, **_listed(index, index_out))
    if index_out is not None:
        raise InputError("index_out needs index, the training rows of the same splits.")
    if kind == "boot":
        return _BootstrapControl(**options, repeats=number)
    drawn = {"repeatedcv": repeats, "lgocv": number}.get(kind, 1)
    return TrainControl(
        **options, repeats=drawn, strata=None if kind in ("loocv", "none") else True
    )


def _listed(index: Index, index_out: Index | None) -> dict[str, Any]:
    trains = _row_lists("index", index)
    tests = None if index_out is None else _row_lists("index_out", index_out)
    names = (
        list(map(str, index)) if isinstance(index, Mapping) else numbered("Resample", len(trains))
    )
    if tests is not None:
        if len(tests) != len(trains):
            raise InputError(f"index has {len(trains)} splits, but index_out has {len(tests)}.")
        for name, train, test in zip(names, trains, tests, strict=True):
            if np.isin(test, train).any():
                raise InputError(
                    f"In split {name}, index_out holds out a row that index trains on."
                )
    return {"trains": trains, "tests": tests, "names": names}


def _row_lists(name: str, index: Index) -> list[IntArray]:
    given = index.values() if isinstance(index, Mapping) else index
    lists = list(given) if np.iterable(given) and not isinstance(given, np.ndarray) else []
    if not lists or not all(map(np.iterable, lists)):
        raise InputTypeError(
            f"{name} must be a list with an array of rows for each split, as from "
            "create_folds(y, return_train=True)."
        )
    return [positions(f"Each split of {name}", rows) for rows in lists]
