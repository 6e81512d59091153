"""Loops that are written once, in plain Python, and compiled by numba when a job is large.

Mark a function with `@kernel`. Called as it is, it runs in Python and numba stays unloaded.
Called as `compiled(function)(...)`, it runs as machine code::

    @kernel
    def total(values: FloatArray) -> float: ...

    total(few)
    compiled(total)(many)

A kernel keeps to what numba compiles: numbers, tuples, arrays and `math`. It may call other
kernels of its folder by their plain names, and they are compiled with it. Each new mix of argument
types, array layouts and read-only flags is compiled anew, so callers should pass the same ones.

Compiled code releases the GIL and keeps the order of its arithmetic (no fastmath), so both forms
round alike. It checks no index, and a division by zero gives inf or NaN where Python raises.
"""

import hashlib
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, overload

from rparity import __version__

Function = TypeVar("Function", bound=Callable[..., Any])

_unknown_to_numba: list[tuple[Callable[..., Any], bool]] = []
_lock = threading.Lock()


@overload
def kernel(function: Function) -> Function: ...
@overload
def kernel(*, reorder_sums: bool) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, *, reorder_sums: bool = False) -> Any:
    """Mark a function as one that `compiled` takes and other kernels may call. It is unchanged.

    With `reorder_sums`, a kernel that others call may sum with vector instructions. Its last bits
    then depend on the processor, as those of BLAS do.
    """
    if function is None:
        return partial(kernel, reorder_sums=reorder_sums)
    _unknown_to_numba.append((function, reorder_sums))
    return function


def compiled(function: Function) -> Function:
    """The compiled form of a kernel. Ask for it at the call, because asking imports numba.

    Its first call compiles it, or loads what an earlier process left in numba's cache on disk.
    """
    return _dispatcher(function)


@cache
def _dispatcher(function: FunctionType) -> Any:
    import numba
    from numba.extending import register_jitable

    with _lock:
        while _unknown_to_numba:
            callee, reorders = _unknown_to_numba.pop()
            fastmath = {"reassoc", "contract"} if reorders else False
            register_jitable(error_model="numpy", fastmath=fastmath)(callee)

    # numba renews its cache only when the kernel's own file changes, and so would keep an old
    # callee from another file. It names the cache after the function, so the name carries a digest.
    sources = map(Path.read_bytes, sorted(Path(function.__code__.co_filename).parent.glob("*.py")))
    kernels = b"".join(source for source in sources if b"@kernel" in source)
    digest = hashlib.sha256(__version__.encode() + kernels).hexdigest()[:12]
    renamed = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    renamed.__qualname__ = f"{function.__name__}_{digest}"
    try:
        return numba.njit(renamed, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # No cache folder can be written, so each process compiles for itself.
        return numba.njit(renamed, nogil=True, error_model="numpy")
