"""A progress bar for long runs: shown on a terminal or in a notebook, never when piped."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from rparity.threads import stop_if_abandoned

QUIET_SECONDS = 1.0

_inside_run = ContextVar("inside_run", default=False)


@contextmanager
def progress(total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. Only the outermost run shows a bar, and only once it is slow."""
    watched = not _inside_run.get() and _someone_is_watching()
    started, done, bar = time.monotonic(), 0, None

    def advance(steps: int) -> None:
        nonlocal done, bar
        stop_if_abandoned()
        done += steps
        if bar is not None:
            bar.update(steps)
        elif watched and time.monotonic() - started >= QUIET_SECONDS:
            from tqdm import tqdm

            bar = stack.enter_context(tqdm(total=total, initial=done, unit=unit, leave=False))

    with ExitStack() as stack:
        stack.callback(_inside_run.reset, _inside_run.set(True))
        yield advance


def _someone_is_watching() -> bool:
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())
