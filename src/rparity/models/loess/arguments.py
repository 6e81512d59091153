"""Reading and checking the arguments of `loess`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from rparity.arrays import true_or_false
from rparity.errors import (
    InputError,
    InputTypeError,
    one_of,
    positive_number,
    real_number,
    whole_number,
)
from rparity.formula import parse_family
from rparity.models.loess.specification import LoessControl, LoessSpec

MOST_PREDICTORS = 4
DEFAULT_SPAN = 0.75
#: Robustness weights settle within a few dozen fits; R's default is 4.
MOST_ITERATIONS = 1000


def read_control(control: Mapping[str, Any] | str, keywords: LoessControl) -> LoessControl:
    """The controls in a dict, or in text such as `'loess.control(surface = "direct")'`."""
    if _control(*keywords) != LoessControl():
        raise InputError(
            "Give the controls either in control= or as keywords, not both: R would ignore the "
            "keywords."
        )
    positional: list[Any] = []
    if isinstance(control, str):
        function, positional, control = parse_family(control)
        one_of("control", function, ("loess.control", "list"))
    elif not isinstance(control, Mapping):
        raise InputTypeError(
            f'control must be a dict, such as {{"surface": "direct"}}, or R text; got {control!r}.'
        )
    named: dict[str, Any] = {
        _choice("An argument of control", str(name).replace(".", "_"), LoessControl._fields): value
        for name, value in control.items()
    }
    free = [name for name in LoessControl._fields if name not in named]
    if len(positional) > len(free) or len(named) < len(control):
        raise InputError(
            f"control takes each of these at most once: {', '.join(LoessControl._fields)}."
        )
    return LoessControl(**dict(zip(free, positional, strict=False)), **named)


def read_spec(names: tuple[str, ...], parametric: Any, drop_square: Any, *rest: Any) -> LoessSpec:
    """`rest` has the other arguments of `_spec`."""
    if not 1 <= len(names) <= MOST_PREDICTORS:
        listed = f": {', '.join(names[:8])}{' and more' * (len(names) > 8)}" if names else ""
        raise InputError(
            f"loess takes 1 to {MOST_PREDICTORS} predictors; the formula has {len(names)}{listed}."
        )
    flags = _flags("parametric", parametric, names), _flags("drop_square", drop_square, names)
    try:
        return _remembered_spec(names, *flags, *rest)
    except TypeError:
        # A list where one value belongs cannot be looked up; the checks say which it is.
        return _spec(names, *flags, *rest)


def _spec(
    names: tuple[str, ...],
    parametric: tuple[bool, ...],
    drop_square: tuple[bool, ...],
    span: Any,
    enp_target: Any,
    degree: Any,
    normalize: Any,
    family: Any,
    method: Any,
    *controls: Any,
) -> LoessSpec:
    if _choice("method", method, ("loess", "model.frame")) != "loess":
        raise InputError('method="model.frame" is not offered; fit.rows, fit.x and fit.y hold it.')
    family, control = _choice("family", family, ("gaussian", "symmetric")), _control(*controls)
    if real_number("degree", degree) not in (0, 1, 2):
        raise InputError(f"degree must be 0, 1 or 2; got {degree!r}.")
    true_or_false("normalize", normalize)
    d = len(names)
    if all(parametric):
        raise InputError(
            "parametric names every predictor, so nothing is left to smooth over. Leave one out, "
            "or use lm."
        )
    if any(drop_square) and degree < 2:
        raise InputError(f"drop_square needs degree=2; degree={degree} has no squares to drop.")
    if any(drop_square) and d == 1:
        raise InputError("drop_square needs two or more predictors. With one, use degree=1.")

    order = tuple(sorted(range(d), key=parametric.__getitem__))
    pairs = combinations_with_replacement(range(d), 2) if degree == 2 else ()
    spec = LoessSpec(
        span=DEFAULT_SPAN if span is None else positive_number("span", span),
        degree=int(degree),
        d=d,
        d_smooth=d - sum(parametric),
        products=tuple((j, k) for j, k in pairs if j != k or not drop_square[order[j]]),
        normalize=bool(normalize),
        direct=control.surface == "direct",
        iterations=control.iterations if family == "symmetric" else 1,
        control=control,
        order=order,
        names=tuple(names[j] for j in order),
    )
    if span is None and enp_target is not None:
        spec = spec._replace(span=1.2 * spec.terms / positive_number("enp_target", enp_target))
    return spec


# A callback fits the same model to thousands of small training sets.
_remembered_spec = lru_cache(maxsize=256, typed=True)(_spec)


def _control(
    surface: Any, statistics: Any, trace_hat: Any, cell: Any, iterations: Any
) -> LoessControl:
    return LoessControl(
        _choice("surface", surface, ("interpolate", "direct")),
        _choice("statistics", statistics, ("approximate", "exact", "none")),
        _choice("trace_hat", trace_hat, ("exact", "approximate")),
        positive_number("cell", cell),
        whole_number("iterations", iterations, 1, MOST_ITERATIONS),
    )


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    """One of `choices`, or as in R the start of just one."""
    begun = [choice for choice in choices if isinstance(value, str) and choice.startswith(value)]
    return one_of(name, begun[0] if len(begun) == 1 else value, choices)


def _flags(argument: str, value: Any, names: tuple[str, ...]) -> tuple[bool, ...]:
    """Which predictors are meant by their names, by a flag each, or by one flag for all."""
    if value is None or value is False:
        return (False,) * len(names)
    items = np.array(list(value) if isinstance(value, set) else value, object).ravel().tolist()
    if all(isinstance(item, str) for item in items):
        chosen = {one_of(f"A name in {argument}", item, names) for item in items}
        return tuple(name in chosen for name in names)
    if not all(isinstance(item, bool | np.bool_) for item in items):
        raise InputTypeError(
            f"{argument} must name predictors, as in {argument}={names[-1]!r}, or hold True or "
            f"False for each; got {value!r}. Positions are refused, since R counts them from 1."
        )
    if len(items) not in (1, len(names)):
        raise InputError(
            f"{argument} has {len(items)} flags, but the predictors are {', '.join(names)}."
        )
    return tuple(map(bool, items)) * (len(names) // len(items))
