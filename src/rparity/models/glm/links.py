"""statsmodels' links, with the clamps that R lays over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rparity.arrays import FloatArray

EPS = float(np.finfo(float).eps)

#: R's name for each link, and statsmodels' class.
LINK_CLASSES = {
    "identity": "Identity",
    "log": "Log",
    "logit": "Logit",
    "probit": "Probit",
    "cauchit": "Cauchy",
    "cloglog": "CLogLog",
    "sqrt": "Sqrt",
    "inverse": "InversePower",
    "1/mu^2": "InverseSquared",
}
_POWER_NAMES = {1.0: "identity", 0.5: "sqrt", -1.0: "inverse", -2.0: "1/mu^2"}
_PROBABILITY_LINKS = {"logit", "probit", "cauchit", "cloglog"}
#: Past this, R's logit jumps to its clamp.
_LOGIT_EDGE = 30.0
#: Past this, a probability keeps so few digits of its tail that the way it is rounded shows.
_FAR_TAIL = 12.0


@dataclass(frozen=True, eq=False)
class Link:
    """A link by R's name. `given` is the user's statsmodels link, `power` that of `power()`."""

    name: str
    given: Any = None
    power: float | None = None

    @classmethod
    def from_power(cls, power: float) -> Link:
        """R's `power(lambda)`."""
        if power <= 0 or power == 1:
            return cls("identity" if power == 1 else "log")
        return cls(f"mu^{round(power, 3):g}", power=power)

    @classmethod
    def from_statsmodels(cls, link: Any) -> Link:
        """Recognise R's links among statsmodels'; any other is used as it is."""
        from statsmodels.genmod.families import links

        if type(link).__module__ == links.__name__:
            if isinstance(link, links.Power):
                name = _POWER_NAMES.get(link.power)
                if name is not None or link.power > 0:
                    return cls(name) if name else cls.from_power(link.power)
            for name, class_name in LINK_CLASSES.items():
                if type(link).__name__.lower() == class_name.lower():
                    return cls(name)
        return cls(type(link).__name__, given=link)

    @cached_property
    def statsmodels(self) -> Any:
        """The same link as a statsmodels object."""
        from statsmodels.genmod.families import links

        if self.given is not None:
            return self.given
        if self.power is not None:
            return links.Power(self.power)
        return getattr(links, LINK_CLASSES[self.name])()

    @cached_property
    def _evaluator(self) -> Any:
        """The link without scipy.stats' argument checks, which cost more than a small fit."""
        from statsmodels.genmod.families import links

        distribution = {"probit": _Normal, "cauchit": _Cauchy}.get(self.name)
        return self.statsmodels if distribution is None else links.CDFLink(distribution)

    @property
    def needs_positive_predictor(self) -> bool:
        """Whether R halves a step that makes a predictor 0 or less."""
        return self.name in ("sqrt", "1/mu^2") or self.power is not None

    def predictor(self, mean: FloatArray) -> FloatArray:
        """The linear predictor of a mean."""
        return self.statsmodels(mean)

    def mean(self, predictor: FloatArray) -> FloatArray:
        """The mean of a linear predictor, kept inside its bounds as R keeps it."""
        if self.name == "identity":
            return predictor
        mean = self._evaluator.inverse(predictor)
        if self.name == "logit":
            if not (
                predictor.min(initial=0) >= -_LOGIT_EDGE and predictor.max(initial=0) <= _FAR_TAIL
            ):
                high = predictor > _FAR_TAIL
                mean[high] = 1 - self._evaluator.inverse(-predictor[high])
                mean[predictor > _LOGIT_EDGE] = 1 - EPS
                mean[predictor < -_LOGIT_EDGE] = EPS
            return mean
        if self.name == "cloglog":
            low = predictor < -_FAR_TAIL
            mean[low] = -np.expm1(-np.exp(predictor[low]))
        if self.name in _PROBABILITY_LINKS:
            return mean.clip(EPS, 1 - EPS, out=mean)
        return np.maximum(mean, EPS, out=mean) if self._has_floor else mean

    def slope(self, predictor: FloatArray) -> FloatArray:
        """The derivative of the mean by the linear predictor."""
        slope = self._evaluator.inverse_deriv(predictor)
        if self.name == "logit":
            slope[np.abs(predictor) > _LOGIT_EDGE] = EPS
        elif self._has_floor:
            np.maximum(slope, EPS, out=slope)
        return slope

    @property
    def _has_floor(self) -> bool:
        return self.name == "log" or self.name in _PROBABILITY_LINKS or self.power is not None


class _Normal:
    @staticmethod
    def cdf(z: FloatArray) -> FloatArray:
        from scipy.special import ndtr

        return ndtr(z)

    @staticmethod
    def pdf(z: FloatArray) -> FloatArray:
        return np.exp(-0.5 * z * z) * (2 * np.pi) ** -0.5


class _Cauchy:
    @staticmethod
    def cdf(z: FloatArray) -> FloatArray:
        return np.arctan2(1.0, -z) / np.pi

    @staticmethod
    def pdf(z: FloatArray) -> FloatArray:
        return (1 / np.pi) / (1 + z * z)
