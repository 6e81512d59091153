"""Timing a case in rparity, R and the Python peers, and checking that the numbers agree."""

import gc
import re
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

import rparity as rp
from rparity.testing import assert_matches_r, run_r

#: Makes a frame, or a dict of arrays, with so many rows.
Maker = Callable[[np.random.Generator, int], Any]
Peers = Mapping[str, Callable[[], Any]]

#: Every contender is called until it has used this many seconds, and its best time counts.
_BUDGET = 0.1
#: It is also called at least this often, as a first call is slow, unless that takes seconds.
_FEWEST_CALLS, _LONGEST = 2, 2.0
#: A quick run repeats only the calls that are too short to time once.
_QUICK_BUDGET = 0.02
#: A call that takes R less than this many seconds may take us longer.
_NOTICEABLE = 0.01
_TIMED_IN_R = """
for (name in packages) suppressMessages(library(name, character.only = TRUE))
job <- compiler::cmpfun(function(d) {{ {code} }})
now <- function() if (quick) sum(proc.time()[1:2]) else as.numeric(Sys.time())
lapply(sets, function(d) {{
  times <- numeric()
  repeat {{
    set.seed(1)
    started <- now()
    value <- suppressWarnings(job(d))
    times <- c(times, now() - started)
    if (sum(times) >= budgets[min(length(times), length(budgets))]) break
  }}
  # R counts CPU time in whole milliseconds, so there the mean stands in for the best.
  list(seconds = if (quick) mean(times) else min(times), value = as.numeric(unlist(value)))
}})
"""


@dataclass(frozen=True)
class Case:
    """The same work in each system, from the data to the result."""

    name: str
    data: Maker
    #: The numbers of rows to time.
    sizes: tuple[int, ...]
    ours: Callable[[Any], Any]
    #: R code that gives the same numbers from the data `d` and the same seed.
    r: str
    #: How many times faster than R we aim to be at the largest size.
    goal: float | None = None
    peers: Callable[[Any], Peers] | None = None
    peer_goal: float | None = None
    #: False where R would take minutes, and `r` is a cheaper route to the same numbers.
    times_r: bool = True
    #: Time and memory are compared between this many rows and ten times as many.
    grows_from: int | None = None
    #: The most memory to hold at the larger of those sizes, in multiples of the data.
    most_copies: float | None = None


@dataclass(frozen=True)
class Timing:
    """One case at one size. The ratios are ready to print, and empty where nothing was timed."""

    ours: str
    r: str
    ratio: str
    peer: str
    peer_ratio: str


@dataclass
class Run:
    """The settings of a run, and what it has found wanting."""

    seed: int
    #: Only the cases whose name holds one of these texts.
    names: Sequence[str] = ("",)
    #: Few calls, by CPU time, which a busy machine disturbs less.
    quick: bool = False
    shortfalls: list[str] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return any(text.lower() in name.replace("`", "").lower() for text in self.names)

    def data(self, maker: Maker, n: int) -> Any:
        """The seed alone decides the data, so a case can be run again by itself."""
        return maker(np.random.default_rng([self.seed, n]), n)

    @property
    def _budgets(self) -> list[float]:
        """The total time that ends the calls after the first, the second and so on."""
        return [_QUICK_BUDGET] if self.quick else [_LONGEST] * (_FEWEST_CALLS - 1) + [_BUDGET]

    def best_time(self, work: Callable[[], Any], is_warm: bool = False) -> float:
        budgets = self._budgets[-1:] if is_warm else self._budgets
        now, times = time.process_time if self.quick else time.perf_counter, []
        while True:
            rp.set_seed(1)
            started = now()
            work()
            times.append(now() - started)
            if sum(times) >= budgets[: len(times)][-1]:
                return min(times)

    def compare(self, case: Case, *sizes: int) -> list[Timing]:
        """The case at each size. One R process serves them all."""
        sets = [self.data(case.data, n) for n in sizes]
        return list(map(partial(self._timing, case), sizes, sets, self._in_r(case.r, sets)))

    def _timing(self, case: Case, n: int, data: Any, in_r: dict[str, Any]) -> Timing:
        label = f"{case.name} (n = {n:,})"
        with warnings.catch_warnings(action="ignore"):
            rp.set_seed(1)
            got = np.ravel(case.ours(data)).astype(float)
            ours = self.best_time(partial(case.ours, data))
            peers = case.peers(data) if case.peers else {}
            others = {name: self.best_time(work) for name, work in peers.items()}
        theirs = ratio = peer = peer_ratio = ""
        if case.times_r:
            goal = case.goal if n == max(case.sizes) else None
            goal = goal or (1 if in_r["seconds"] > _NOTICEABLE else None)
            theirs, ratio = self._against(label, "R", in_r["seconds"], ours, goal)
        if others:
            fastest = min(others, key=others.__getitem__)
            peer, peer_ratio = self._against(label, fastest, others[fastest], ours, case.peer_goal)
            peer = f"{fastest}, {peer}"
        try:
            # A value near 0 has the rounding error of the others' size.
            atol = 1e-10 * np.nanmax(np.abs(got))
            assert_matches_r(got, np.ravel(in_r["value"]), atol=atol)
        except AssertionError as error:
            self.disagreements.append(f"{label}: {error}")
            ratio = "**numbers differ**"
        return Timing(duration(ours), theirs, ratio, peer, peer_ratio)

    def _in_r(self, code: str, sets: list[Any]) -> Any:
        # Packages are loaded before the clock starts.
        packages = np.array(["splines", *re.findall(r"(\w+)::", code)])
        script, budgets = _TIMED_IN_R.format(code=code), np.array(self._budgets)
        return run_r(script, sets=sets, packages=packages, quick=self.quick, budgets=budgets)

    def _against(
        self, label: str, rival: str, theirs: float, ours: float, goal: float | None
    ) -> tuple[str, str]:
        ratio = theirs / ours
        text = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.2g}" if ratio < 1 else f"{ratio:.1f}"
        if goal is not None and ratio < goal:
            times = f"{duration(ours)} against {duration(theirs)}"
            self.shortfalls.append(f"{label}: {text} x {rival}, goal {goal:g} ({times})")
        return duration(theirs), text


def peak_bytes(work: Callable[[], Any]) -> int:
    """The most memory that the work holds at once, on all threads, NumPy's arrays included."""
    gc.collect()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3)):
        # Three digits round 999.5 up to the next unit.
        if seconds >= 0.9995 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Print a Markdown table as its rows are measured, and return it."""
    lines = [f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}"]
    print(lines[0], flush=True)
    for row in rows:
        lines.append(f"| {' | '.join(row)} |")
        print(lines[-1], flush=True)
    print()
    return "\n".join(lines)
