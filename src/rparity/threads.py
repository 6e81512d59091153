"""Spreading pieces of our own work over threads, with results that do not depend on their number.

The caller cuts its work into pieces by the shape of the problem alone, and `spread` hands back the
results in order. Only the main thread spreads, and never from inside a piece, so threads do not
multiply under joblib, Dask or each other. They start with a call and end with it: there is no pool
for a fork to lose.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import closing, contextmanager, suppress
from contextvars import Context, ContextVar, copy_context
from itertools import chain, islice
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from rparity.blas import one_thread

Piece = TypeVar("Piece")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

#: This many pieces are read ahead on any number of threads, so no more threads can be kept busy.
MOST_THREADS = 16
#: In nanoseconds. Starting and joining a thread takes about a quarter of this.
_SHORTEST_PIECE = 600_000
#: The numbers that the threads together may copy: 128 MB, under one design of a million by 20.
_SHARED_ELEMENTS = 1 << 24
#: The variables that limit numerical libraries. joblib sets them all for its worker processes.
_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

_alone = ContextVar("alone", default=False)
#: Inside a piece: it is set once the piece's result is no longer wanted.
_abandoned = ContextVar[threading.Event | None]("abandoned", default=None)


def spread(
    function: Callable[[Piece], Result], pieces: Iterable[Piece], most: int = MOST_THREADS
) -> Generator[Result, None, None]:
    """`map`, on up to `most` threads, of which the caller's is one. Close it when done.

    `function` sees the caller's context variables, `np.errstate` among them. An error comes in its
    piece's turn. `pieces` is read on the caller's thread.
    """
    pieces = iter(pieces)
    first = list(islice(pieces, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    with one_thread():
        count = min(most, available()) if most > 1 else 1
        yield from _in_order(function, chain(first, pieces), count)


def for_each(
    function: Callable[[Piece], object], pieces: Sequence[Piece], most: int = MOST_THREADS
) -> None:
    """`spread`, for pieces that write to separate parts of an array."""
    if len(pieces) == 1:
        function(pieces[0])
    else:
        deque(spread(function, pieces, most), maxlen=0)


def total(
    function: Callable[[Piece], Result], pieces: Sequence[Piece], most: int = MOST_THREADS
) -> Result:
    """`spread`, with each result added to the first in turn. There must be a piece."""
    if len(pieces) == 1:
        return function(pieces[0])
    with closing(spread(function, pieces, most)) as results:
        whole: Any = next(results)
        for result in results:
            whole += result
    return cast(Result, whole)


def stretches(count: int, nanoseconds: float, shortest: int = 1) -> list[slice]:
    """Cut `count` items, which each take about so long, into pieces that repay a thread.

    The pieces are equal and their number is a power of two, so that they share out evenly.
    """
    most = min(count * nanoseconds / _SHORTEST_PIECE, count / max(shortest, 1), MOST_THREADS)
    if most < 2:
        return [slice(0, count)]
    pieces = 1 << int(most).bit_length() - 1
    return [slice(count * j // pieces, count * (j + 1) // pieces) for j in range(pieces)]


def repays(nanoseconds: float) -> bool:
    """Whether a job of about this length gains from threads."""
    return nanoseconds >= 2 * _SHORTEST_PIECE


def room_for(elements: int) -> int:
    """How many threads may each hold so many numbers of their own."""
    return max(1, min(MOST_THREADS, _SHARED_ELEMENTS // max(elements, 1)))


def available() -> int:
    """How many threads this caller may use, by the user's limits and the machine's."""
    if _alone.get() or threading.current_thread() is not threading.main_thread():
        return 1
    # OMP_NUM_THREADS may list a number for each level of nesting.
    settings = (os.environ.get(name, "").partition(",")[0].strip() for name in _LIMITS)
    limits = [int(text) for text in settings if text.isdecimal() and int(text)]
    processes = sys.modules.get("multiprocessing")
    if not limits and processes is not None and processes.parent_process() is not None:
        return 1  # A worker that was not told its share has siblings on the other cores.
    with one_thread():
        limit = min([*limits, one_thread().users_limit() or MOST_THREADS])
    if limit == 1:
        return 1
    from joblib import cpu_count

    return min(limit, int(cpu_count()))  # It knows of CPU affinity and of cgroup quotas.


@contextmanager
def alone(when: bool = True) -> Iterator[None]:
    """Keep all work in the block on the calling thread."""
    token = _alone.set(when or _alone.get())
    try:
        yield
    finally:
        _alone.reset(token)


def is_alone() -> bool:
    """Whether the caller is inside `alone`, or inside a piece that shares the cores with others."""
    return _alone.get()


def obeys_n_jobs(function: Function) -> Function:
    """Make `n_jobs=1` hold for the fits that a function makes before it calls the engine."""

    @functools.wraps(function)
    def obeying(*args: Any, **keywords: Any) -> Any:
        with alone(keywords.get("n_jobs") == 1):
            return function(*args, **keywords)

    return cast(Function, obeying)


def stop_if_abandoned() -> None:
    """Only the main thread hears Ctrl-C, so a piece that can be long calls this now and then."""
    if (abandoned := _abandoned.get()) is not None and abandoned.is_set():
        raise CancelledError


class _Job(NamedTuple):
    work: Callable[[], Any]
    context: Context
    outcome: Future[Any]

    def perform(self, kept: type[BaseException]) -> None:
        try:
            self.outcome.set_result(self.context.run(self.work))
        except kept as error:
            self.outcome.set_exception(error)


def _in_order(
    function: Callable[[Piece], Result], pieces: Iterator[Piece], count: int
) -> Iterator[Result]:
    """Queue pieces for the helpers, and work on the queue too while the next result is not in."""
    queue = SimpleQueue[_Job | None]()
    outcomes = deque[Future[Result]]()
    helpers: list[threading.Thread] = []
    abandoned = threading.Event()

    def help_out() -> None:
        while (job := queue.get()) is not None and not abandoned.is_set():
            job.perform(BaseException)
            del job

    def next_result() -> Result:
        while not outcomes[0].done():
            stop_if_abandoned()
            try:
                # Ctrl-C is no Exception, so it does not wait for its turn.
                cast(_Job, queue.get_nowait()).perform(Exception)
            except Empty:
                wait([outcomes[0]], timeout=0.1)  # Without a limit it can sleep through a signal.
        return outcomes.popleft().result()

    try:
        with alone(count > 1):
            for piece in pieces:
                context = copy_context()
                if count > 1:
                    context.run(_abandoned.set, abandoned)
                outcomes.append(Future())
                queue.put(_Job(functools.partial(function, piece), context, outcomes[-1]))
                if len(helpers) < min(count, len(outcomes)) - 1:
                    helpers.append(threading.Thread(target=help_out, name="rparity", daemon=True))
                    with suppress(RuntimeError):  # Where none can start, the caller does it all.
                        helpers[-1].start()
                if len(outcomes) == MOST_THREADS:
                    yield next_result()
            while outcomes:
                yield next_result()
    finally:
        abandoned.set()
        for _ in helpers:
            queue.put(None)
        for helper in filter(threading.Thread.is_alive, helpers):
            helper.join()


if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Without Python 3.11's lock, which all instances share, so that threads take turns."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
