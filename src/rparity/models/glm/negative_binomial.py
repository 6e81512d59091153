"""`glm_nb`: the negative binomial GLM with theta estimated, as MASS fits it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rparity.display import number, rows_used
from rparity.errors import FitError, one_of, positive_number, warn
from rparity.formula import model_frame
from rparity.keywords import checks_keywords
from rparity.models.glm.arguments import ControlArgument
from rparity.models.glm.family import ESTIMATED_THETA, Family
from rparity.models.glm.fitting import specify
from rparity.models.glm.links import LINK_CLASSES, Link
from rparity.models.glm.many_fits import GLMSolution
from rparity.models.glm.model import GLMModel
from rparity.models.glm.response import has_fractions
from rparity.models.glm.results import GLMFit
from rparity.models.glm.specification import GLMSpecification, RefittableDesign
from rparity.models.glm.summary import GLMSummary, NegativeBinomialSummary
from rparity.models.glm.theta import ThetaFits, ThetaSpecification, theta_in_call
from rparity.models.updating import FitCall
from rparity.typing import Contrasts, Data, RowArgument


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialFit(GLMFit):
    """What `glm_nb` returns: a `GLMFit` whose dispersion is 1, and whose AIC counts theta.

    Attributes
    ----------
    theta : float
        The variance of a count with mean mu is mu + mu^2 / theta. statsmodels' alpha is 1 / theta.
    se_theta : float
        Its standard error, given the fitted means.
    """

    theta: float
    se_theta: float
    _log_lik: float

    @cached_property
    def log_lik(self) -> float:
        """R's `logLik`; half of `twologlik`."""
        return self._log_lik

    def summary(self) -> NegativeBinomialSummary:
        """What R's `summary` shows."""
        usual = vars(GLMSummary.of(self, self._heading, self._names))
        return NegativeBinomialSummary(
            **usual, theta=self.theta, se_theta=self.se_theta, log_lik=self.log_lik
        )

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of the intercept, if any, and the offset alone, at this fit's theta."""
        if self._frame.intercept and self._frame.offset is not None:
            # MASS fits it afresh, where `glm` starts from the fitted means.
            alone = replace(self._solver, x=np.ones((self.n, 1)))
            if not (found := alone.fit_many(theta=np.array([self.theta]))).failed[0]:
                return float(found.deviance[0])
        return self._deviance_at(self._null_mean)

    @cached_property
    def _model(self) -> GLMModel:
        frame, arguments = self._frame.for_validation(), self._call.arguments
        given = specify(frame, self.family, arguments["control"], arguments["start"])
        if frame is not self._frame:
            return negative_binomial_model(frame, given)
        return _refitting(frame, given, self.theta, self._solver.solution)

    @property
    def _model_of_new_calls(self) -> GLMModel:
        """Its refits start from a poisson fit, as a new call does, and not from this theta."""
        model = self._model
        assert isinstance(model.specification, ThetaSpecification)
        fresh = GLMModel(model.design, replace(model.specification, init_theta=None))
        vars(fresh.solver)["solution"] = model.solver.solution
        return fresh

    @property
    def _heading(self) -> str:
        rows = rows_used(self.n, self._frame.n_dropped)
        return f"glm_nb: {self._frame.formula}, link = {self.family.link.name}, {rows}"

    @property
    def _closing_lines(self) -> list[str]:
        theta = f"Theta: {number(self.theta)} (standard error {number(self.se_theta)})"
        return [theta, *super()._closing_lines]


@checks_keywords
def glm_nb(
    formula: str,
    data: Data,
    *,
    link: Literal["log", "sqrt", "identity"] = "log",
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    offset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    control: ControlArgument | None = None,
    start: ArrayLike | None = None,
    init_theta: float | None = None,
) -> NegativeBinomialFit:
    """Fit a negative binomial GLM and estimate its theta, as MASS's `glm.nb` does.

    Parameters
    ----------
    formula, data, weights, subset, offset, contrasts, start
        As for `glm`. The response is a count.
    link
        The link function.
    control
        As for `glm`. It also bounds the steps for theta, and the turns between theta and the
        coefficients.
    init_theta
        The theta of the first fit. By default the first fit is poisson.

    Returns
    -------
    NegativeBinomialFit
        With `theta`, `se_theta` and all that a `glm` has. `cv_glm`, `assess`, `boot` and `update`
        estimate theta again in each fit; `drop1`, `add1` and `confint` hold it fixed, as R does.

    See Also
    --------
    glm : With `family="negative.binomial(2)"`, a fit whose theta is known.

    References
    ----------
    Venables, W. N. and Ripley, B. D. (2002). *Modern Applied Statistics with S*, 4th ed.,
    section 7.4.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.glm_nb("horsepower ~ weight", rp.datasets.load("Auto"))
    >>> round(fit.theta, 2), round(fit.se_theta, 2)
    (54.6, 5.86)
    """
    if init_theta is not None:
        positive_number("init_theta", init_theta)
    options: dict[str, Any] = {
        "weights": weights,
        "subset": subset,
        "offset": offset,
        "contrasts": contrasts,
    }
    family = estimated_theta_family(one_of("link", link, LINK_CLASSES))
    frame = model_frame(formula, data, **options)
    given = specify(frame, family, control, start)
    if has_fractions(given.response.y):
        warn(f"glm_nb: the response {frame.response_name} has values that are not whole numbers.")
    found = _estimate(given, frame, init_theta)
    for message in found.warnings:
        warn(f"glm_nb: {message}")
    # The fit is the last turn: a plain GLM, at the theta and from the coefficients of that turn.
    family = family.with_theta(float(found.last_theta[0]))
    last, theta = replace(given, family=family, start=found.last_start[0]), float(found.theta[0])
    options.update(link=link, control=control, start=start, init_theta=theta_in_call(theta))
    call = FitCall.of(glm_nb, frame.terms, data=data, **options)
    about_theta = theta, float(found.se_theta[0]), float(found.log_lik[0])
    return NegativeBinomialFit(last, last.solver(frame), frame, call, *about_theta)


def estimated_theta_family(link: str) -> Family:
    """The family of `glm_nb`, whose theta is a stand-in until it is estimated."""
    return Family(ESTIMATED_THETA, "negative.binomial", Link(link)).with_theta(1.0)


def negative_binomial_model(design: RefittableDesign, given: GLMSpecification) -> GLMModel:
    """What `glm_nb` on this design would give the validation functions."""
    found = _estimate(given, design, None)
    return _refitting(design, given, float(found.theta[0]), found.solution(0))


def _refitting(
    design: RefittableDesign, given: GLMSpecification, theta: float, solution: GLMSolution
) -> GLMModel:
    """Each training set starts from `theta`, as in R, and then estimates its own."""
    given = replace(given, family=given.family.with_theta(theta))
    model = GLMModel(design, ThetaSpecification(**vars(given), init_theta=theta_in_call(theta)))
    # The fit to all rows began elsewhere, and so stopped at slightly other means.
    vars(model.solver)["solution"] = solution
    return model


def _estimate(
    given: GLMSpecification, design: RefittableDesign, init_theta: float | None
) -> ThetaFits:
    solver = ThetaSpecification(**vars(given), init_theta=init_theta).solver(design)
    found = solver.fit_many(start=given.start)
    assert isinstance(found, ThetaFits)
    if found.failed[0]:
        raise FitError(found.failure)
    return found
