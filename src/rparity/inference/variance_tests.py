"""Score tests of constant variance: car's `ncvTest` and lmtest's `bptest`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rparity.arrays import BoolArray, FloatArray, true_or_false
from rparity.display import Printable
from rparity.errors import InputError, InputTypeError
from rparity.formula import update_formula
from rparity.inference.submodels import effects_of
from rparity.inference.tables import formatted, p_values_text, table_of
from rparity.keywords import checks_keywords
from rparity.models.glm.least_squares import LM_TOLERANCE, solve_triangle, triangle_of
from rparity.models.glm.results import GLMFit, require_glm
from rparity.tails import chi_squared_tail


@dataclass(frozen=True, eq=False, repr=False)
class ChiSquaredTest(Printable):
    """A test whose statistic is chi-squared under the null hypothesis.

    Attributes
    ----------
    heading : str
        The name of the test, and what it was applied to.
    statistic : float
        The test statistic.
    df : int
        Its degrees of freedom.
    """

    heading: str
    statistic: float
    df: int
    #: R's names for the three numbers, and the digits that it prints of the first and last.
    _names: tuple[str, str, str]
    _digits: tuple[int, int]

    @property
    def p_value(self) -> float:
        """The upper tail of the chi-squared distribution."""
        return float(chi_squared_tail(self.statistic, self.df))

    @property
    def table(self) -> pd.DataFrame:
        """The three numbers as one row."""
        values = [self.statistic], [self.df], [self.p_value]
        return table_of(dict(zip(self._names, values, strict=True)))

    def __str__(self) -> str:
        (statistic,) = formatted([self.statistic], self._digits[0])
        (p_value,) = p_values_text([self.p_value], self._digits[1], "NA")
        name, df_name, p_name = self._names
        relation = "" if p_value.startswith("<") else "= "
        return (
            f"{self.heading}\n{name} = {statistic}, {df_name} = {self.df}, "
            f"{p_name} {relation}{p_value}"
        )


@checks_keywords
def ncv_test(fit: GLMFit, var_formula: str | None = None) -> ChiSquaredTest:
    """Test whether the variance of a linear model's errors is constant, as car's `ncvTest`.

    Parameters
    ----------
    fit
        From `lm`, or a gaussian `glm` with the identity link.
    var_formula
        What the variance may depend on, such as `"~ a + b"`; a dot stands for the fit's terms. The
        default is the fitted values.

    Returns
    -------
    ChiSquaredTest
        With `.statistic`, `.df`, `.p_value` and `.table`.

    See Also
    --------
    bptest : By default a form of the test that does not assume normal errors.
    vcov_hc

    References
    ----------
    Cook, R. D. and Weisberg, S. (1983). Diagnostics for heteroscedasticity in regression.
    Biometrika 70, 1-10.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.ncv_test(rp.lm("mpg ~ horsepower", rp.datasets.load("Auto")))
    Non-constant Variance Score Test
    Variance formula: ~ fitted.values
    Chisquare = 10.06111, Df = 1, p = 0.0015143
    """
    require_glm("ncv_test", fit)
    if not fit.family.is_linear:
        raise InputError(
            f"ncv_test needs a linear model, as in R; the variance of {fit.family} is not meant "
            "to be constant. The third panel of fit.plot() shows whether its form suits the data."
        )
    squares, used = fit.residuals("pearson") ** 2, fit.prior_weights > 0
    if var_formula is None:
        design, rows = np.column_stack([np.ones(fit.n), fit.fitted]), np.ones(fit.n, dtype=bool)
    else:
        design, rows, intercept = _variance_design(fit, "var_formula", var_formula)
        if not intercept:
            raise InputError(f"var_formula needs its intercept; got {var_formula!r}.")
    with np.errstate(all="ignore"), fit._solver.threads():
        kept, effects = effects_of(design, squares[rows], used[rows].astype(float), LM_TOLERANCE)
        statistic = effects[1:].sum() / squares[used].mean() ** 2 / 2
    _require_regressor("ncv_test", len(kept))
    formula = "~ fitted.values" if var_formula is None else var_formula.strip()
    heading = f"Non-constant Variance Score Test\nVariance formula: {formula}"
    return ChiSquaredTest(
        heading, float(statistic), len(kept) - 1, ("Chisquare", "Df", "p"), (7, 5)
    )


@checks_keywords
def bptest(
    fit: GLMFit, varformula: str | None = None, *, studentize: bool = True
) -> ChiSquaredTest:
    """The Breusch-Pagan test of constant variance, as lmtest's `bptest`.

    Parameters
    ----------
    fit
        From `lm`. As in lmtest, what is tested of a GLM is the least-squares fit of its response to
        its columns, whatever its family. With weights, the null hypothesis is a variance in
        proportion to 1 / weight, as in `ncv_test`.
    varformula
        What the variance may depend on, such as `"~ a + b"`. The default is the fit's own terms.
    studentize
        Whether to use Koenker's form, which does not assume normal errors.

    Returns
    -------
    ChiSquaredTest
        With `.statistic`, `.df`, `.p_value` and `.table`.

    See Also
    --------
    ncv_test, vcov_hc

    References
    ----------
    Breusch, T. S. and Pagan, A. R. (1979). A simple test for heteroscedasticity and random
    coefficient variation. Econometrica 47, 1287-1294.

    Koenker, R. (1981). A note on studentizing a test for heteroscedasticity. Journal of
    Econometrics 17, 107-112.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.bptest(rp.lm("mpg ~ horsepower", rp.datasets.load("Auto")))
    studentized Breusch-Pagan test
    <BLANKLINE>
    data:  mpg ~ horsepower
    BP = 8.7535, df = 1, p-value = 0.00309
    """
    require_glm("bptest", fit)
    true_or_false("studentize", studentize)
    x, y, weights, offset = fit._solver.x, fit.y, fit.prior_weights, fit._frame.offset
    if offset is not None and fit.family.link.name == "identity":
        y = y - offset
    design = x
    if varformula is not None:
        design, rows, _ = _variance_design(fit, "varformula", varformula)
        x, y, weights = x[rows], y[rows], weights[rows]
    with np.errstate(all="ignore"), fit._solver.threads():
        if fit.family.is_linear and len(y) == fit.n:
            squares = fit.residuals("response") ** 2
        else:
            triangle = triangle_of(np.column_stack([x, y]), weights)
            squares = (y - x @ solve_triangle(triangle, LM_TOLERANCE)[0]) ** 2
        # Under the null hypothesis it is the weighted squares that have one mean. lmtest takes
        # the plain ones, so that with weights its test rejects a model that is right.
        squares, used = weights * squares, weights > 0
        variance = squares[used].mean()
        # The null hypothesis is a constant, also where the columns do not span one.
        design = np.column_stack([np.ones(len(design)), design])
        kept, effects = effects_of(design, squares - variance, used.astype(float), LM_TOLERANCE)
        spread = squares[used].var() if studentize else 2 * variance**2
        statistic = effects.sum() / spread
    _require_regressor("bptest", len(kept))
    heading = f"{'studentized ' if studentize else ''}Breusch-Pagan test\n\ndata:  {fit.formula}"
    return ChiSquaredTest(heading, float(statistic), len(kept) - 1, ("BP", "df", "p-value"), (5, 4))


def _variance_design(fit: GLMFit, name: str, formula: str) -> tuple[FloatArray, BoolArray, bool]:
    """The formula's matrix, which of the fit's rows it has, and whether it has an intercept."""
    if not isinstance(formula, str) or not formula.lstrip().startswith("~"):
        raise InputTypeError(f'{name} must be a formula such as "~ a + b"; got {formula!r:.60}.')
    text = update_formula(fit._frame.terms, formula)
    frame = fit._frame_of(text, subset=fit.rows)
    return frame.matrix, np.isin(fit.rows, frame.rows), frame.intercept


def _require_regressor(function: str, rank: int) -> None:
    if rank < 2:
        raise InputError(
            f"{function} needs something for the variance to depend on, besides a constant. Give "
            'it a formula such as "~ x".'
        )
