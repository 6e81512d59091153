"""What `glmnet` returns: a path, and that path held at one lambda."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable, counted, number, rows_used
from rparity.errors import InputError, InputTypeError, one_of, real_number, warn
from rparity.keywords import checks_keywords
from rparity.models.contract import Likelihood, Model
from rparity.models.fits import Fit
from rparity.models.glmnet.data import GlmnetData
from rparity.models.glmnet.model import OneLambdaModel, inverse_link
from rparity.models.glmnet.options import as_lambdas, true_or_false
from rparity.models.glmnet.path import Path
from rparity.models.learners.estimators import labels_of
from rparity.models.updating import FitCall

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from rparity.typing import Data

#: The significant digits of glmnet's printouts.
PRINTED_DIGITS = 4
_TYPES = ("link", "response", "class", "coefficients", "nonzero")


@dataclass(frozen=True, eq=False, repr=False)
class GlmnetFit(Printable, Fit):
    """What `glmnet` returns: a fit for each lambda.

    Where a result has a column for each lambda, a single lambda gives a vector.
    """

    _data: GlmnetData
    _path: Path
    _call: FitCall

    @property
    def lambda_(self) -> FloatArray:
        """The penalties, from the largest down."""
        return read_only(self._path.lambdas)

    @property
    def df(self) -> IntArray:
        """The number of non-zero coefficients at each lambda, without the intercept."""
        return np.count_nonzero(self._path.slopes, axis=1)

    @property
    def dev_ratio(self) -> FloatArray:
        """The share of the null deviance that is explained at each lambda."""
        return read_only(self._path.dev_ratio)

    @property
    def nulldev(self) -> float:
        """The deviance of the fit without columns."""
        return self._path.null_deviance

    @property
    def deviance(self) -> FloatArray:
        """The deviance at each lambda."""
        return (1 - self.dev_ratio) * self.nulldev

    @property
    def a0(self) -> FloatArray:
        """The intercept at each lambda."""
        return read_only(self._path.intercepts)

    @property
    def beta(self) -> pd.DataFrame:
        """The other coefficients: columns of x by lambdas."""
        return self._frame(self._path, None).iloc[1:]

    @property
    def npasses(self) -> int:
        """The number of sweeps over the columns, in the whole path."""
        return self._path.passes

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self._data.n

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The two classes of a binomial response. Probabilities are of the second."""
        return self._data.classes

    @property
    def table(self) -> pd.DataFrame:
        """R's printout without its rounding: Df, %Dev and Lambda."""
        columns = {"Df": self.df, "%Dev": 100 * self.dev_ratio, "Lambda": self.lambda_}
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(self.lambda_) + 1))

    @property
    def y(self) -> FloatArray:
        """The response of the rows used, with classes coded 0 and 1."""
        return read_only(self._data.solver.y)

    @property
    def fitted(self) -> FloatArray:
        """The means of the rows used: rows x lambdas."""
        return self.predict(type="response")

    @property
    def response_residuals(self) -> FloatArray:
        """The response less the fitted values: rows x lambdas."""
        return (self.y - self.fitted.T).T

    @checks_keywords
    def coefficients(
        self, s: ArrayLike | None = None, *, exact: bool = False
    ) -> pd.Series[float] | pd.DataFrame:
        """R's `coef`: the intercept and the coefficients, on the scale of x.

        Parameters
        ----------
        s
            One lambda or several; by default those of the path. As in R, coefficients are linear
            between two lambdas of the path, and constant beyond its ends.
        exact
            Whether to fit the path again with `s` among its lambdas. The data need not be given.

        Returns
        -------
        Series or DataFrame
            A Series for one lambda, or else a column for each.
        """
        path, lambdas = self._read_at(s, exact)
        table = self._frame(path, lambdas)
        return table.iloc[:, 0] if self._is_single(s) else table

    @checks_keywords
    def predict(
        self,
        newdata: ArrayLike | Data | None = None,
        s: ArrayLike | None = None,
        type: str = "link",
        *,
        exact: bool = False,
        newoffset: ArrayLike | None = None,
    ) -> Any:
        """Predict new rows, or without any the rows used.

        Parameters
        ----------
        newdata
            A matrix or frame with the columns of x; for a formula, a frame of its variables.
        s, exact
            As for `coefficients`.
        type
            "link", "response", or for the binomial family "class". Two types need no rows:
            "coefficients", and "nonzero" for the 0-based positions of the columns in use.
        newoffset
            The offset of the new rows, if the fit was given a matrix and an offset.

        Returns
        -------
        array
            A value a row for one lambda, or else rows x lambdas. It is missing where a column
            that the fit uses is.
        """
        family = self._data.solver.options.family
        if one_of("type", type, _TYPES) == "coefficients":
            return self.coefficients(s, exact=exact)
        if type == "class" and family != "binomial":
            raise InputError(f'type="class" needs the binomial family; this fit is {family}.')
        path, lambdas = self._read_at(s, exact)
        if type == "nonzero":
            used = [np.sort(path.columns[slopes != 0]) for slopes in path.at(lambdas)[1]]
            return used[0] if self._is_single(s) else used
        x, offset = self._data.new_rows(newdata, newoffset)
        unknown = ~np.isfinite(x)
        link = path.link(np.where(unknown, 0.0, x) if unknown.any() else x, offset, lambdas)
        if unknown.any():
            link[unknown[:, path.columns] @ (path.at(lambdas)[1].T != 0)] = np.nan
        link = link[:, 0] if self._is_single(s) else link
        if type != "class":
            return link if type == "link" else inverse_link(family, link)
        labels = labels_of(self.classes or ())[(link > 0).astype(np.intp)]
        return np.where(np.isnan(link), np.array(None), labels) if np.isnan(link).any() else labels

    def at_lambda(self, s: float) -> GlmnetAtLambda:
        """The path held at one lambda, as a fit that `assess`, `tune` and `compare` take.

        Each training set gets its own path, which is read at `s`. Under
        `tune(fit.at_lambda, values, plan)` one path serves all the values.
        """
        return GlmnetAtLambda(self, float(as_lambdas("s", real_number("s", s))[0]))

    @checks_keywords
    def plot(
        self,
        xvar: str = "lambda",
        label: bool = False,
        sign_lambda: int = -1,
        *,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw each coefficient along the path, with the number of non-zero ones on top.

        Parameters
        ----------
        xvar
            "lambda", "norm" for the L1 norm of the coefficients, or "dev" for `dev_ratio`.
        label
            Whether to write each column's name at the end of its curve.
        sign_lambda
            -1 draws against -log(lambda), as glmnet 5 does; 1 against log(lambda).
        ax
            The axes to draw on; by default, new ones.
        """
        from rparity.plots.glmnet import coefficient_paths

        names = [self._data.names[j] for j in self._path.columns] if label else None
        return coefficient_paths(self._path, xvar, names, sign_lambda, ax)

    def __str__(self) -> str:
        from rparity.inference.tables import anova_text

        table = self.table.round({"%Dev": 2}).reset_index(drop=True)
        table["Lambda"] = [float(number(value, PRINTED_DIGITS)) for value in self.lambda_]
        return f"glmnet: {self._heading}\n\n{anova_text(table)}"

    @property
    def _heading(self) -> str:
        data, options = self._data, self._data.solver.options
        rows = rows_used(data.n, 0 if data.frame is None else data.frame.n_dropped)
        size = f"{rows}, {counted(len(data.names), 'column')}"
        return f"{options.family}, alpha = {number(options.alpha)}, on {size}"

    def _is_single(self, s: Any) -> bool:
        return len(self.lambda_) == 1 if s is None else np.ndim(s) == 0

    def _read_at(self, s: Any, exact: bool) -> tuple[Path, FloatArray | None]:
        lambdas = None if s is None else as_lambdas("s", s)
        if (
            not true_or_false("exact", exact)
            or lambdas is None
            or np.isin(lambdas, self.lambda_).all()
        ):
            return self._path, lambdas
        solver = self._data.solver
        options = solver.options.with_lambdas(np.union1d(lambdas, self.lambda_))
        path = replace(solver, options=options).fit()
        for text in path.warnings:
            warn(f"In the exact refit: {text}.")
        return path, lambdas

    def _frame(self, path: Path, s: FloatArray | None) -> pd.DataFrame:
        steps = [f"s{k}" for k in range(len(path.lambdas))]
        return pd.DataFrame(
            path.coefficients(s, len(self._data.names)).T,
            index=["(Intercept)", *self._data.names],
            columns=steps if s is None else [f"s={number(value)}" for value in s],
        )

    @cached_property
    def _validation_data(self) -> GlmnetData:
        return self._data.for_validation()

    @property
    def _likelihood(self) -> Likelihood | None:
        return None

    @property
    def _model(self) -> Model:
        if self._data.solver.options.nlambda > 1:
            raise InputTypeError(
                f"This glmnet fit is a path of {counted(len(self.lambda_), 'lambda')}, not one "
                "model. For one lambda, write fit.at_lambda(0.1). To include the choice of "
                "lambda, give rp.cv_glmnet(x, y), or rp.tune(fit.at_lambda, fit.lambda_, plan)."
            )
        return self.at_lambda(self.lambda_[0])._model


@dataclass(frozen=True, eq=False, repr=False)
class GlmnetAtLambda(Printable, Fit):
    """What `GlmnetFit.at_lambda` returns."""

    #: The whole path.
    glmnet_fit: GlmnetFit
    #: The lambda at which it is read.
    s: float

    def coefficients(self, s: ArrayLike | None = None) -> pd.Series[float] | pd.DataFrame:
        """The intercept and the coefficients: at this lambda, or at `s`."""
        return self.glmnet_fit.coefficients(self.s if s is None else s)

    def plot(self, *args: Any, **kwargs: Any) -> Axes:
        """`GlmnetFit.plot` of the whole path."""
        return self.glmnet_fit.plot(*args, **kwargs)

    @checks_keywords
    def predict(
        self,
        newdata: ArrayLike | Data | None = None,
        type: str = "link",
        *,
        newoffset: ArrayLike | None = None,
    ) -> Any:
        """`GlmnetFit.predict` at this lambda."""
        return self.glmnet_fit.predict(newdata, self.s, type, newoffset=newoffset)

    def update(self, formula: str | None = None, **arguments: Any) -> Self:
        """Fit the path again with changes, and hold it at the same lambda."""
        return replace(self, glmnet_fit=self.glmnet_fit.update(formula, **arguments))

    @cached_property
    def _model(self) -> Model:
        fitted = self.predict(type="response")
        return OneLambdaModel(self.glmnet_fit._validation_data, self.s, fitted)

    def __str__(self) -> str:
        used = counted(len(self.predict(type="nonzero")), "non-zero coefficient")
        return f"glmnet: {self.glmnet_fit._heading}\nAt lambda = {number(self.s)}: {used}"
