"""The errors and the warning that rparity raises, and the common argument checks."""

import difflib
import inspect
import numbers
import os
import warnings
from collections.abc import Iterable
from typing import Any


class RparityError(Exception):
    """The root of every error that rparity raises on purpose."""


class InputError(RparityError, ValueError):
    """An argument or the data has a value that cannot be used."""


class InputTypeError(RparityError, TypeError):
    """An argument has the wrong type."""


class FormulaError(InputError):
    """A formula or other R expression cannot be read or evaluated."""


class FitError(InputError):
    """The model cannot be fitted to these rows."""


class RparityWarning(UserWarning):
    """A result was computed, but deserves a second look."""


def warn(message: str) -> None:
    """Warn, pointing at the first caller outside this package."""
    package = os.path.dirname(__file__) + os.sep
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RparityWarning, stacklevel=level)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known word; else nothing."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def one_of(name: str, value: Any, choices: Iterable[str]) -> str:
    """Check that the argument `name` is one of `choices`."""
    choices = list(choices)
    if isinstance(value, str) and value in choices:
        return value
    rule = f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}."
    if not isinstance(value, str):
        raise InputTypeError(rule)
    raise InputError(rule + did_you_mean(value, choices))


def real_number(name: str, value: Any) -> float:
    """Check that the argument `name` is one finite number."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputTypeError(f"{name} must be a number; got {value!r}.")
    if not abs(float(value)) < float("inf"):
        raise InputError(f"{name} must be finite; got {value!r}.")
    return float(value)


def positive_number(name: str, value: Any) -> float:
    """Check that the argument `name` is one number above 0."""
    if real_number(name, value) <= 0:
        raise InputError(f"{name} must be positive; got {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, minimum: int = 0, maximum: int | None = None) -> int:
    """Check that the argument `name` is a whole number (10.0 counts) within these bounds."""
    if maximum is not None and isinstance(value, numbers.Real) and not value <= maximum:
        raise InputError(f"{name} is past the limit of {maximum:,}; got {value!r}.")
    if not real_number(name, value).is_integer() or value < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
    return int(value)
