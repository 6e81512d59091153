"""Keeping BLAS to one thread, so that its sums have one order and `threads` has the cores."""

import os
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np

from rparity.arrays import AnyArray

#: OpenBLAS shares out a product with a vector from about 10,000 numbers on.
_SHORT = 9000
#: NumPy releases the GIL for results of more numbers than this.
_GIL_KEPT = 500
#: A product of fewer multiplications is over before another thread could wake.
_BRIEF = 200_000


class _OneThread:
    """The limit is the whole process's, so it lasts from the first entry to the last exit."""

    def __init__(self) -> None:
        self._lock, self._entries = threading.Lock(), 0
        #: Each library that is being held, by its path, with the number of threads that it had.
        self._held: dict[str, tuple[Any, int]] = {}

    def __enter__(self) -> None:
        libraries = _libraries("scipy.linalg" in sys.modules)
        with self._lock:
            for library in libraries:
                if library.filepath not in self._held and (count := library.num_threads):
                    self._held[library.filepath] = library, count
                    library.set_num_threads(1)
            self._entries += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._entries = max(self._entries - 1, 0)
            if not self._entries:
                self._lift()

    def users_limit(self) -> int | None:
        """Inside the block: the fewest threads that a library had before, if any is known."""
        with self._lock:
            return min((count for _, count in self._held.values()), default=None)

    def _lift(self) -> None:
        for library, count in self._held.values():
            library.set_num_threads(count)
        self._held.clear()

    def _after_fork(self) -> None:
        """The threads that would have lifted the limit do not exist in the child."""
        self._lock, self._entries = threading.Lock(), 0
        self._lift()


_limit = _OneThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit._after_fork)


def one_thread() -> _OneThread:
    """A context manager. BLAS's threads gain little on our products, and change their last bits."""
    return _limit


def one_thread_for(size: int) -> AbstractContextManager[None]:
    """The same, unless the largest array has too few numbers for BLAS to start any threads."""
    return _limit if size > _SHORT else nullcontext()


def dot(left: AnyArray, right: AnyArray) -> Any:
    """`left @ right` for a sum over rows, with the same bits whatever BLAS's threads."""
    with one_thread_for(max(left.size, right.size)):
        return left @ right


def row_products(left: AnyArray, right: AnyArray) -> AnyArray:
    """`left @ right`, of matrices or stacks of them, in a way that lets other threads run.

    NumPy keeps the GIL for a small result, however long its sums are. So the sums are cut into a
    stack of shorter ones, with enough results among them.
    """
    *stack, m, n = left.shape
    q = right.shape[-1]
    if left.size * q < _BRIEF or (parts := _GIL_KEPT // (left.size // n * q) + 1) == 1:
        return np.asarray(left @ right)
    even = n - n % parts
    lefts = left[..., :even].reshape(*stack, m, parts, n // parts).swapaxes(-2, -3)
    rights = right[..., :even, :].reshape(*stack, parts, n // parts, q)
    return np.asarray((lefts @ rights).sum(axis=-3) + left[..., even:] @ right[..., even:, :])


@cache
def _libraries(with_scipy: bool) -> list[Any]:
    """The BLAS libraries that are loaded. SciPy brings its own, so they are sought again then."""
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
