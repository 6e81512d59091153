"""The attributes of a result object that stand for the items of R's list."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rparity.tails import f_tail
from rparity.testing.named_values import snake_case

#: What `field_of` gives for a name that the result does not have.
ABSENT = object()

# These say how R was called. The two languages hold them in forms that cannot be compared.
_DESCRIPTIONS = frozenset(
    ["call", "seed", "formula", "terms", "family", "control", "model", "data", "statistic"]
)
# What a whole result is about. A value that lacks one of these is a result of another kind.
_ESSENTIAL = frozenset(["delta", "coefficients", "fitted", "cv.fit", "t0", "a0", "cvm"])
# Our names for R's, where snake case does not give them.
_RENAMED = {
    "iter": "iterations",
    "fitted.values": "fitted",
    "weights": "working_weights",
    "lambda": "lambda_",
}


def is_whole_result(want: object) -> bool:
    """Whether R's list is all that a function returned, which it shows by holding the call."""
    return isinstance(want, Mapping) and "call" in want


def may_be_left_out(want: object, r_name: str) -> bool:
    """Whether a result can match R's list although it lacks this item."""
    return is_whole_result(want) and r_name not in _ESSENTIAL


def is_placeholder(value: object) -> bool:
    """Whether this stands for an object that cannot leave R, as "<dgCMatrix>" does."""
    return isinstance(value, str) and value.startswith("<") and value.endswith(">")


def field_of(result: Any, r_name: str, in_whole_result: bool = False) -> Any:
    """The result's value for one of R's names: its `df_residual` for `df.residual`."""
    if in_whole_result and r_name in _DESCRIPTIONS:
        return ABSENT
    if r_name == "F p-value" and getattr(result, "fstatistic", None):
        return float(f_tail(*result.fstatistic))
    if r_name == "twologlik" and hasattr(result, "log_lik"):
        return 2 * result.log_lik
    names = (_RENAMED.get(r_name, r_name), r_name, snake_case(r_name))
    value = next((getattr(result, name) for name in names if hasattr(result, name)), ABSENT)
    if r_name == "residuals" and callable(value):
        return value("working")  # R's fits store these, which for lm are the usual ones.
    if r_name == "groups" and in_whole_result and isinstance(value, list):
        return [np.add(rows, 1) for rows in value]  # crossval's rows, as R counts them.
    return ABSENT if callable(value) else value
