"""Prove that Python code gives R's numbers, in a test suite that does not need R.

The `r_reference` pytest fixture records what R returns and replays it later.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rparity.testing.comparing import assert_matches_r
    from rparity.testing.printed import assert_matches_printed
    from rparity.testing.records import RecordError
    from rparity.testing.runner import RError, run_r

__all__ = ["RError", "RecordError", "assert_matches_printed", "assert_matches_r", "run_r"]

# pytest imports this package in every suite, so NumPy and pandas wait until a name is used.
_MODULES = {"RecordError": "records", "RError": "runner", "run_r": "runner"}
_MODULES |= {"assert_matches_printed": "printed", "assert_matches_r": "comparing"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
