"""The call that made a fit, kept so that `update` can make it again with changes."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rparity.errors import InputTypeError
from rparity.formula import Terms, update_formula
from rparity.portable import CloudPickled

# From pandas 3 on, a shallow copy is safe from later changes to the caller's frame.
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


@dataclass(frozen=True, eq=False)
class FitCall(CloudPickled):
    """A fitting function with its arguments, which later changes by the caller cannot reach."""

    function: Callable[..., Any]
    #: The formula with its dot expanded; None for a fit that was given arrays.
    terms: Terms | None
    #: All other arguments by name, `data` among them.
    arguments: Mapping[str, Any]

    @classmethod
    def of(cls, function: Callable[..., Any], terms: Terms | None, /, **arguments: Any) -> FitCall:
        return cls(function, terms, {name: _snapshot(value) for name, value in arguments.items()})

    def again(self, formula: str | None, changes: Mapping[str, Any]) -> Any:
        """The fit that results when the formula is updated and `changes` replace arguments."""
        if self.terms is None:
            if formula is not None:
                raise InputTypeError("This fit was made from arrays, so it has no formula.")
            return self.function(**{**self.arguments, **changes})
        text = update_formula(self.terms, ". ~ ." if formula is None else formula)
        return self.function(formula=text, **{**self.arguments, **changes})


def _snapshot(value: Any) -> Any:
    if value is None or isinstance(value, str | float | int):
        return value
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.copy(deep=not _COPIES_ON_WRITE)
    if isinstance(value, Mapping):
        return {name: _snapshot(item) for name, item in value.items()}
    return copy.copy(value)
