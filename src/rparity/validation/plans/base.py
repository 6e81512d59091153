"""What every plan shares: groups, strata, seeds and scikit-learn's splitter protocol."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar, Literal, Self

import numpy as np

from rparity.arrays import AnyArray, IntArray
from rparity.data.splits import Splits
from rparity.display import Printable
from rparity.errors import InputError, InputTypeError, whole_number
from rparity.models.contract import Model
from rparity.rng import RNG, stream
from rparity.typing import Vector
from rparity.validation.row_arguments import label_codes, on_rows_used, own_copy

Seed = int | RNG | None
#: The most repeats, resamples or simulated responses of one call.
MOST_REPEATS = 1_000_000
IntervalKind = Literal["nested", "held_out"] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan(Printable, ABC):
    """A way of splitting rows. It is also a scikit-learn splitter: pass it as `cv=`.

    For a plan of your own, write `splits_per_repeat`, `_draw_once` and `_title`, and set `pooling`
    and, if one suits it, `interval`.
    """

    #: "rows" averages all held-out losses. "bootstrap" first averages each row's losses, and also
    #: gives the optimism and the .632 estimates. A plan that repeats training rows must say which.
    pooling: ClassVar[Literal["rows", "bootstrap"] | None] = None
    #: Why there is no `interval`, if there is none.
    no_interval: ClassVar[str] = (
        "There is no valid interval for this plan ({plan}), whose splits overlap. "
        "Assess with rp.kfold(10) instead."
    )

    #: How many times the splits are drawn.
    repeats: int = 1
    #: One value a row. Once the plan is bound to a model, codes from 0 for the rows used.
    groups: Any = None
    strata: Any = None
    #: Empty, one for all repeats, or one a repeat.
    seeds: tuple[int | RNG, ...] = ()

    @abstractmethod
    def splits_per_repeat(self, n: int) -> int:
        """How many splits one draw makes of n rows."""

    @property
    def interval(self) -> IntervalKind:
        """The interval that suits: "nested" for random folds, "held_out" for a single test set."""
        return None

    @property
    def is_three_way(self) -> bool:
        """Whether the first of two splits chooses among candidates, and the second assesses."""
        return False

    @property
    def one_row_each(self) -> bool:
        """Whether each split holds out one row and trains on the rest: a model may be quicker."""
        return False

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        """One repeat's splits, unless `draw` is overridden."""
        raise NotImplementedError

    @abstractmethod
    def _title(self) -> str:
        """The plan's name in a printout."""

    def __str__(self) -> str:
        stratified = "" if self.strata is None else ", stratified"
        grouped = "" if self.groups is None else ", by group"
        return self._title() + stratified + grouped

    def count(self, n: int) -> int:
        """How many splits all repeats make of n rows."""
        return self.repeats * self.splits_per_repeat(n)

    def bind(self, model: Model, groups: Any = None) -> Self:
        """This plan for a model's rows."""
        if groups is not None and self.groups is not None:
            raise InputError("groups was given twice; give it to the plan or to the call.")
        groups, strata = self.groups if groups is None else groups, self.strata
        if strata is not None:
            strata = model.y if strata is True else on_rows_used("strata", strata, model)
        groups = model.groups if groups is None else on_rows_used("groups", groups, model)
        return self._coded(groups, strata)

    def within(self, rows: IntArray, n: int) -> Self:
        """This bound plan for some of its n rows, drawing from whatever stream it is given."""
        groups, strata = (None if v is None else v[rows] for v in (self.groups, self.strata))
        return replace(self, seeds=())._coded(groups, strata)

    def draw(self, n: int, seed: Seed) -> Iterator[Splits]:
        """The splits of a bound plan, each repeat drawn when it is asked for."""
        if self.seeds and seed is not None:
            raise InputError("seed was given twice; give it to the plan or to the call.")
        rng = stream(seed)
        for repeat in range(self.repeats):
            if repeat < len(self.seeds):
                rng = stream(copy.deepcopy(self.seeds[repeat]))
            splits = self._draw_once(n, rng, repeat)
            if self.pooling is None and any(len(set(t)) < len(t) for t in splits.train_rows or ()):
                raise InputError(
                    f"{type(self).__name__} repeats training rows, so it must say how it is "
                    'pooled. Set pooling = "bootstrap" or pooling = "rows" in its class.'
                )
            yield splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[IntArray, IntArray]]:
        """Yield the 0-based training and test rows of each split."""
        n = row_count(X)
        for splits in self._for_arrays(n, y, groups).draw(n, None):
            # The rows that are kept to assess must take no part in scikit-learn's choice.
            for j in range(1 if self.is_three_way else len(splits)):
                yield splits.train(j), splits.test(j)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits."""
        return 1 if self.is_three_way else self.count(0)

    def get_metadata_routing(self) -> Any:
        """Ask scikit-learn for the groups, where its metadata routing is on."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request

    def _for_arrays(self, n: int, y: Any, groups: Any) -> Self:
        if self.strata is True and y is None:
            raise InputError("This plan is stratified by the response, so split needs y.")
        given = {
            "groups": groups if self.groups is None else self.groups,
            "strata": y if self.strata is True else self.strata,
        }
        for name, values in given.items():
            if values is not None and len(values) != n:
                raise InputError(f"{name} has {len(values)} values, but X has {n} rows.")
        return self._coded(*(None if v is None else own_copy(k, v) for k, v in given.items()))

    def _coded(self, groups: Any, strata: Any) -> Self:
        if groups is not None:
            groups = label_codes("groups", groups)[0]
        if strata is not None:
            codes, labels = label_codes("strata", strata)
            # Rows of a continuous variable would be strata of one, and no draw would be random.
            if labels.dtype.kind in "iuf" and _is_continuous(labels, len(codes)):
                codes = np.searchsorted(np.quantile(strata, [0.25, 0.5, 0.75]), strata)
            strata = codes
        return replace(self, groups=groups, strata=strata)

    def units(self, n: int) -> int:
        """How many things are dealt out: groups if there are any, else rows."""
        return n if self.groups is None else int(self.groups.max()) + 1

    @property
    def _unit(self) -> str:
        return "row" if self.groups is None else "group"

    def _shuffled(self, n: int, rng: RNG) -> IntArray:
        """The units in random order, then stably sorted by stratum."""
        order, strata = rng.sample_rows(self.units(n)), self.strata
        if strata is None:
            return order
        if self.groups is not None:
            table = np.zeros((len(order), strata.max() + 1), dtype=np.intp)
            np.add.at(table, (self.groups, strata), 1)
            strata = table.argmax(axis=1)
        return order[np.argsort(strata[order], kind="stable")]

    def _rows_of(self, units: IntArray, n: int) -> IntArray:
        if self.groups is None:
            return units
        return np.repeat(np.arange(n), np.bincount(units, minlength=self.units(n))[self.groups])


def _is_continuous(distinct: AnyArray, n: int) -> bool:
    """Whether strata would be too thin. Whole numbers are taken for labels more readily."""
    rows_each = 2 if (distinct == distinct.round()).all() else 10
    return len(distinct) > max(4, n // rows_each)


def row_count(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def plan_settings(
    repeats: int | None,
    groups: Vector | None,
    strata: Vector | bool | None = None,
    seed: Seed = None,
    seeds: Iterable[int | RNG] | None = None,
) -> dict[str, Any]:
    """The arguments that all plans share, checked and copied, as the fields of `Plan`."""
    if seeds is not None and not isinstance(seeds, Iterable):
        raise InputTypeError(
            f"seeds must list one seed a repeat; got {seeds!r}. For one, use seed=."
        )
    given = (() if seed is None else (seed,)) if seeds is None else seeds
    listed = tuple(islice(given, MOST_REPEATS + 1))
    whole_number("The number of seeds", len(listed), maximum=MOST_REPEATS)
    if seeds is not None and (seed is not None or repeats not in (None, len(listed)) or not listed):
        raise InputError("seeds gives one seed a repeat; leave out seed and repeats.")
    for each in listed:
        if not (type(each) is int and abs(each) < 2**31):
            stream(each)
    if repeats is not None:
        repeats = whole_number("repeats", repeats, 1, MOST_REPEATS)
    if strata is not None and not isinstance(strata, bool):
        strata = own_copy("strata", strata)
    return {
        "repeats": repeats or max(len(listed), 1),
        "groups": None if groups is None else own_copy("groups", groups),
        "strata": None if strata is False else strata,
        "seeds": copy.deepcopy(listed),
    }
