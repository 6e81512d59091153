"""statsmodels' families, with R's first guess and R's bounds on the mean."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rparity.arrays import BoolArray, FloatArray
from rparity.models.glm.links import Link

#: The distributions that R knows, and statsmodels' class for each.
DISTRIBUTION_CLASSES = {
    "gaussian": "Gaussian",
    "binomial": "Binomial",
    "poisson": "Poisson",
    "Gamma": "Gamma",
    "inverse.gaussian": "InverseGaussian",
    "negative.binomial": "NegativeBinomial",
    "tweedie": "Tweedie",
}
#: The name of the family of `glm_nb`. Its estimated theta takes the place of a dispersion.
ESTIMATED_THETA = "Negative Binomial"


@dataclass(frozen=True, eq=False)
class Family:
    """A family by R's name, on one of `DISTRIBUTION_CLASSES` or on a user's own ("other").

    `given` is a statsmodels family to use in place of a new one.
    """

    name: str
    distribution: str
    link: Link
    given: Any = None

    def __str__(self) -> str:
        return f"{self.name}(link = {self.link.name})"

    @cached_property
    def statsmodels(self) -> Any:
        """The same family as a statsmodels object."""
        if self.given is not None:
            return self.given
        from statsmodels.genmod import families

        family_class = getattr(families, DISTRIBUTION_CLASSES[self.distribution])
        return family_class(self.link.statsmodels, check_link=False)

    def with_theta(self, theta: float | FloatArray) -> Family:
        """This negative binomial with another theta, or with a column of them for many fits."""
        from statsmodels.genmod.families import NegativeBinomial

        given = NegativeBinomial(self.link.statsmodels, 1 / theta, check_link=False)
        return replace(self, given=given)

    @property
    def is_linear(self) -> bool:
        """Whether the fit is plain least squares."""
        return (self.distribution, self.link.name) == ("gaussian", "identity")

    @property
    def is_users(self) -> bool:
        """Whether it calls a family or a link that the user wrote."""
        return self.distribution == "other" or self.link.given is not None

    @property
    def is_canonical(self) -> bool:
        """Whether the deviance is convex over all coefficients, and R's steps are Newton's."""
        return (self.distribution, self.link.name) in (("binomial", "logit"), ("poisson", "log"))

    @property
    def deviance_key(self) -> tuple[Any, ...]:
        """Equal for families whose deviances are the same function."""
        shape = (getattr(self.given, name, None) for name in ("alpha", "var_power"))
        return self.name if self.distribution == "other" else self.distribution, *shape

    @property
    def has_likelihood(self) -> bool:
        """False for the quasi families."""
        return not self.name.startswith("quasi")

    @property
    def has_unit_dispersion(self) -> bool:
        """Whether R's `summary` takes the dispersion as 1, not as something to estimate."""
        return self.name in ("binomial", "poisson", ESTIMATED_THETA)

    def first_guess(self, y: FloatArray, trials: FloatArray | float) -> FloatArray:
        """The means that R starts from; where it stops depends on them."""
        match self.distribution:
            case "binomial" if self.name == "quasi":
                return y.clip(0.001, 0.999)
            case "binomial":
                return (trials * y + 0.5) / (trials + 1)
            case "poisson" if self.name != "quasi":
                return y + 0.1
            case "poisson" | "tweedie":
                return np.where(y == 0, 0.1, y)
            case "negative.binomial":
                return np.where(y == 0, 1 / 6, y)
            case "other":
                return self.statsmodels.starting_mu(y)
        return y

    def allows(self, predictor: FloatArray, mean: FloatArray) -> BoolArray:
        """Whether each linear predictor and its mean lie within bounds."""
        allowed = self.allows_mean(mean)
        return allowed & (predictor > 0) if self.link.needs_positive_predictor else allowed

    def allows_mean(self, mean: FloatArray) -> BoolArray:
        """Whether each mean lies strictly within the distribution's range."""
        low, high = self._mean_bounds
        return (mean > low) & (mean < high)

    @cached_property
    def _mean_bounds(self) -> tuple[float, float]:
        if self.distribution == "other":
            low, high = self.statsmodels.valid
            return low, high
        bounds = {"gaussian": (-np.inf, np.inf), "binomial": (0.0, 1.0)}
        return bounds.get(self.distribution, (0.0, np.inf))

    def variance(self, mean: FloatArray) -> FloatArray:
        """The variance function."""
        return self.statsmodels.variance(mean)

    def canonical_weights(self, mean: FloatArray) -> FloatArray:
        """A canonical family's variance, without the clipping that R's link has made needless."""
        return mean * (1 - mean) if self.distribution == "binomial" else mean.copy()

    def unit_deviance(self, y: FloatArray, mean: FloatArray) -> FloatArray:
        """Each row's deviance before its weight."""
        from scipy.special import kl_div, rel_entr

        # statsmodels pads and clips these two, which shows at R's bounds on the mean.
        if self.distribution == "binomial":
            misses = 1 - y
            if (y * misses).any():
                return 2 * (rel_entr(y, mean) + rel_entr(misses, 1 - mean))
            # Of a 0 or a 1, one logarithm is enough: that of the outcome's own probability.
            # Subtracting from 0.0 keeps a perfect prediction from printing as -0.
            return 0.0 - 2 * np.log(misses + (y - misses) * mean)
        if self.distribution == "poisson":
            return 2 * kl_div(y, mean)
        if self.distribution == "gaussian":
            return (y - mean) ** 2
        if self.distribution == "negative.binomial":
            # This form keeps its digits as theta grows, and takes a column of thetas.
            theta = 1 / self.statsmodels.alpha
            return 2 * (rel_entr(y, mean) - (y + theta) * np.log1p((y - mean) / (mean + theta)))
        return self.statsmodels.resid_dev(y, mean) ** 2

    def working(
        self, y: FloatArray, predictor: FloatArray, mean: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Each row's working weight and score (weight x working residual), before its weight."""
        slope = self.link.slope(predictor)
        ratio = slope / self.variance(mean)
        return slope * ratio, (y - mean) * ratio
