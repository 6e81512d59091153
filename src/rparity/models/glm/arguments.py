"""Reading the `family`, `control` and `start` arguments, as R text or as Python objects."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from rparity.errors import InputError, InputTypeError, one_of, real_number, whole_number
from rparity.formula import parse_family
from rparity.models.glm.family import DISTRIBUTION_CLASSES, Family
from rparity.models.glm.irls import GLMControl
from rparity.models.glm.links import LINK_CLASSES, Link

if TYPE_CHECKING:
    from statsmodels.genmod.families import Family as StatsmodelsFamily

#: R text, such as `'Gamma(link = "log")'`, a fit's `family`, or a statsmodels family.
FamilyArgument: TypeAlias = "str | Family | StatsmodelsFamily"
#: `epsilon` and `maxit`, as a dict or as R text such as `"glm.control(maxit = 50)"`.
ControlArgument: TypeAlias = Mapping[str, float] | str

#: Each family's distribution and default link.
_FAMILIES = {
    "gaussian": ("gaussian", "identity"),
    "binomial": ("binomial", "logit"),
    "poisson": ("poisson", "log"),
    "Gamma": ("Gamma", "inverse"),
    "inverse.gaussian": ("inverse.gaussian", "1/mu^2"),
    "quasibinomial": ("binomial", "logit"),
    "quasipoisson": ("poisson", "log"),
    "quasi": ("gaussian", "identity"),
    "negative.binomial": ("negative.binomial", "log"),
}
_PARAMETERS = {"quasi": ("link", "variance"), "negative.binomial": ("theta", "link")}
_QUASI_VARIANCES = {
    "constant": "gaussian",
    "mu(1-mu)": "binomial",
    "mu": "poisson",
    "mu^2": "Gamma",
    "mu^3": "inverse.gaussian",
}
#: A fit that has not settled after so many steps never will, and each step may take long.
MAX_ITERATIONS = 100_000
_POWER = re.compile(r"power\((?:lambda=)?(.+)\)")
_MAKE_LINK = re.compile(r'make\.link\("(.+)"\)')


def as_family(family: FamilyArgument) -> Family:
    """A family from R text, such as `'Gamma(link = "log")'`, or from a statsmodels family."""
    if isinstance(family, Family):
        return family
    return _from_text(family) if isinstance(family, str) else _from_statsmodels(family)


@lru_cache(maxsize=128)
def _from_text(text: str) -> Family:
    name, positional, named = parse_family(text)
    distribution, link_name = _FAMILIES[one_of("family", name, _FAMILIES)]
    given = _bind(name, _PARAMETERS.get(name, ("link",)), positional, named)
    link = _link_from_text(str(given.get("link", link_name)).replace(" ", ""))
    if name == "quasi":
        variance = str(given.get("variance", "constant")).replace(" ", "")
        distribution = _QUASI_VARIANCES[one_of("variance", variance, _QUASI_VARIANCES)]
    if name != "negative.binomial":
        return Family(name, distribution, link)
    theta = _number(given.get("theta"))
    if not theta > 0:
        raise InputError(
            f"family {text!r} needs a positive number as theta, as in negative.binomial(2). "
            "To estimate theta, use glm_nb."
        )
    return Family(name, name, link).with_theta(theta)


def _link_from_text(text: str) -> Link:
    if (power := _POWER.fullmatch(text)) and np.isfinite(exponent := _number(power[1])):
        return Link.from_power(exponent)
    made = _MAKE_LINK.fullmatch(text)
    return Link(one_of("link", made[1] if made else text, LINK_CLASSES))


def _number(value: object) -> float:
    """A number, or a ratio such as 1/3; else NaN."""
    top, _, bottom = str(value).partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        return np.nan


def _from_statsmodels(family: Any) -> Family:
    from statsmodels.genmod import families

    if isinstance(family, type) and issubclass(family, families.Family):
        family = family()
    if not isinstance(family, families.Family):
        raise InputTypeError(
            f'family must be R text, such as "binomial", or a statsmodels family; got {family!r}.'
        )
    family = copy.copy(family)
    if isinstance(family, families.Binomial):
        family.n = 1  # a fit leaves its numbers of trials here
    link = Link.from_statsmodels(family.link)
    for name, class_name in DISTRIBUTION_CLASSES.items():
        standard = getattr(families, class_name)
        # R's shortcuts hold for statsmodels' own variance and deviance, not for a changed one.
        if type(family) is standard and _has_own_variance(family, name):
            return Family(name, name, link, family)
    return Family(type(family).__name__, "other", link, family)


def _has_own_variance(family: Any, name: str) -> bool:
    if name in ("binomial", "negative.binomial", "tweedie"):
        return type(family.variance) is type(type(family).variance)
    expected = type(family).variance
    return type(family.variance) is type(expected) and vars(family.variance) == vars(expected)


def as_control(control: ControlArgument | None) -> GLMControl:
    """R's `glm.control`, from a mapping or from text such as `"glm.control(maxit = 50)"`."""
    if control is None:
        return GLMControl()
    positional: Sequence[Any] = ()
    named: Any = control
    if isinstance(control, str):
        function, positional, named = parse_family(control)
        one_of("control", function, ("glm.control", "list"))
    elif not isinstance(control, Mapping):
        raise InputTypeError(f'control must be a dict, such as {{"maxit": 50}}; got {control!r}.')
    given = _bind("control", ("epsilon", "maxit", "trace"), positional, named)
    epsilon = real_number("control's epsilon", given.get("epsilon", GLMControl.epsilon))
    if epsilon <= 0:
        raise InputError(f"control's epsilon must be positive; got {epsilon}.")
    maxit = whole_number("control's maxit", given.get("maxit", GLMControl.maxit), 1)
    if maxit > MAX_ITERATIONS:
        raise InputError(f"control's maxit is {maxit:,}; the limit is {MAX_ITERATIONS:,}.")
    return GLMControl(epsilon, maxit)


def _bind(
    function: str, parameters: Sequence[str], positional: Sequence[Any], named: Mapping[str, Any]
) -> dict[str, Any]:
    # R takes the start of a name; no two parameters here share one.
    named = {next((p for p in parameters if p.startswith(k)), k): v for k, v in named.items()}
    for name in named:
        one_of(f"An argument of {function}", name, parameters)
    free = [name for name in parameters if name not in named]
    if len(positional) > len(free):
        raise InputError(f"{function} takes only these arguments: {', '.join(parameters)}.")
    return {**dict(zip(free, positional, strict=False)), **named}
