"""Calling users' functions: saying where they failed, and checking what they return."""

import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from rparity.arrays import AnyArray, unmasked
from rparity.errors import InputError, InputTypeError, RparityError


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Add `place` to an exception from the user's code, which keeps its type."""
    try:
        yield
    except Exception as error:
        # Notes show only in a traceback, so the message gets it too where it is plain text.
        plain = type(error).__str__ is BaseException.__str__ and len(error.args) == 1
        if plain and isinstance(error.args[0], str):
            joint = " " if isinstance(error, RparityError) else "\n"
            error.args = (f"{error.args[0]}{joint}(Raised by {place}.)",)
        else:
            error.add_note(f"Raised by {place}.")
        raise


@contextmanager
def gathering_warnings() -> Iterator[Counter[str]]:
    """Gather the warnings of one refit of the user's model, for the engine to count."""
    gathered = Counter[str]()
    with watching_for_warnings() as caught:
        yield gathered
    if caught:
        gathered.update(distinct_messages(caught))


def watching_for_warnings() -> AbstractContextManager[list[warnings.WarningMessage]]:
    """Hold warnings back in a list, which fills as they come."""
    # Python's warning state is the whole process's, so threads leave it alone.
    is_main = threading.current_thread() is threading.main_thread()
    return warnings.catch_warnings(record=True) if is_main else nullcontext([])


def distinct_messages(caught: list[warnings.WarningMessage]) -> list[str]:
    """Each text once, in order and without its full stop, to be counted and quoted."""
    return list(dict.fromkeys(str(each.message).rstrip(".") for each in caught))


def require_callable(name: str, value: Any) -> None:
    if not callable(value):
        raise InputTypeError(f"{name} must be a function; got {value!r}.")


def one_per_row(source: str, values: Any, n: int) -> AnyArray:
    """A callback's n, or n x 1, values as a vector of our own."""
    array = np.array(unmasked(values))
    if values is None or array.size != n or n not in (*array.shape, 1):
        got = "None" if values is None else f"shape {array.shape}"
        raise InputError(f"{source} must return one value for each of {n} rows; it returned {got}.")
    return array.reshape(n)
