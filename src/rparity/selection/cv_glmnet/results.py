"""What `cv_glmnet` returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable
from rparity.errors import InputError, one_of
from rparity.inference.tables import anova_text
from rparity.keywords import checks_keywords
from rparity.models.contract import Model
from rparity.models.fits import Fit
from rparity.models.glmnet.model import OneLambdaModel
from rparity.models.glmnet.results import PRINTED_DIGITS, GlmnetFit
from rparity.models.updating import FitCall
from rparity.selection.cv_glmnet.curve import Curve, CurveOptions
from rparity.selection.cv_glmnet.procedure import CvGlmnetModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from rparity.typing import Data


@dataclass(frozen=True, eq=False, repr=False)
class CvGlmnet(Printable, Fit):
    """What `cv_glmnet` returns. `assess` takes it, and chooses lambda again in each split."""

    #: The path of all rows.
    glmnet_fit: GlmnetFit
    _curve: Curve
    _folds: IntArray
    _options: CurveOptions
    _call: FitCall
    _by_one_se: bool = True

    @property
    def lambda_(self) -> FloatArray:
        """The penalties, from the largest down."""
        return self.glmnet_fit.lambda_

    @property
    def cvm(self) -> FloatArray:
        """The cross-validated measure at each lambda."""
        return read_only(self._curve.cvm)

    @property
    def cvsd(self) -> FloatArray:
        """Its standard error, for the one-standard-error rule. It is too small for an interval."""
        return read_only(self._curve.cvsd)

    @property
    def cvup(self) -> FloatArray:
        """`cvm + cvsd`."""
        return self.cvm + self.cvsd

    @property
    def cvlo(self) -> FloatArray:
        """`cvm - cvsd`."""
        return self.cvm - self.cvsd

    @property
    def nzero(self) -> IntArray:
        """The number of non-zero coefficients at each lambda, in the fit to all rows."""
        return self.glmnet_fit.df

    @property
    def name(self) -> str:
        """R's name for the measure."""
        return self._curve.measure.title

    @property
    def lambda_min(self) -> float:
        """The lambda with the best measure."""
        return float(self.lambda_[self._curve.picks[0]])

    @property
    def lambda_1se(self) -> float:
        """The largest lambda whose measure is within one standard error of the best."""
        return float(self.lambda_[self._curve.picks[1]])

    @property
    def index(self) -> pd.Series[int]:
        """The 0-based positions of those two in `lambda_`, labelled "min" and "1se"."""
        return pd.Series(self._curve.picks, index=["min", "1se"])

    @property
    def foldid(self) -> IntArray:
        """The fold of each row used, from 1. Give it to another call to use the same folds."""
        return self._folds + 1

    @property
    def fit_preval(self) -> FloatArray:
        """Each row's linear predictor when it was held out: rows x lambdas. It needs `keep`."""
        if self._curve.held_out is None:
            raise InputError("The held-out predictions were not kept. Give cv_glmnet keep=True.")
        return read_only(self._curve.held_out)

    @property
    def table(self) -> pd.DataFrame:
        """R's printout without its rounding. Index counts from 1, like the path's `table`."""
        at = np.array(self._curve.picks)
        columns = {"Lambda": self.lambda_[at], "Index": at + 1, "Measure": self.cvm[at]}
        columns |= {"SE": self.cvsd[at], "Nonzero": self.nzero[at]}
        return pd.DataFrame(columns, index=["min", "1se"])

    @property
    def lambda_min_procedure(self) -> Self:
        """The same result, but predicting at lambda.min by default, and so under `assess`."""
        return replace(self, _by_one_se=False)

    def update(self, formula: str | None = None, **arguments: Any) -> Self:
        """Cross-validate again with a changed formula or changed arguments."""
        return replace(super().update(formula, **arguments), _by_one_se=self._by_one_se)

    @checks_keywords
    def coefficients(
        self, s: ArrayLike | str | None = None, *, exact: bool = False
    ) -> pd.Series[float] | pd.DataFrame:
        """`GlmnetFit.coefficients`, where `s` may be "lambda.1se" (the default) or "lambda.min"."""
        return self.glmnet_fit.coefficients(self._resolved(s), exact=exact)

    @checks_keywords
    def predict(
        self,
        newdata: ArrayLike | Data | None = None,
        s: ArrayLike | str | None = None,
        type: str = "link",
        *,
        exact: bool = False,
        newoffset: ArrayLike | None = None,
    ) -> Any:
        """`GlmnetFit.predict`, where `s` may be "lambda.1se" (the default) or "lambda.min"."""
        return self.glmnet_fit.predict(
            newdata, self._resolved(s), type, exact=exact, newoffset=newoffset
        )

    @checks_keywords
    def plot(self, sign_lambda: int = -1, *, ax: Axes | None = None) -> Axes:
        """Draw the measure with its error bars, and dotted lines at lambda.min and lambda.1se.

        Parameters
        ----------
        sign_lambda
            -1 draws against -log(lambda), as glmnet 5 does; 1 against log(lambda).
        ax
            The axes to draw on; by default, new ones.
        """
        from rparity.plots.glmnet import cv_curve

        curve, path = self._curve, self.glmnet_fit._path
        return cv_curve(path, curve.cvm, curve.cvsd, curve.picks, self.name, sign_lambda, ax)

    def __str__(self) -> str:
        return (
            f"cv_glmnet: {self.glmnet_fit._heading}, {self._folds.max() + 1} folds\n\n"
            f"Measure: {self.name}\n\n{anova_text(self.table, PRINTED_DIGITS)}"
        )

    def _resolved(self, s: ArrayLike | str | None) -> ArrayLike:
        if s is None:
            return self.lambda_1se if self._by_one_se else self.lambda_min
        if isinstance(s, list | tuple):
            return [self._named(each) if isinstance(each, str) else each for each in s]
        return self._named(s) if isinstance(s, str) else s

    def _named(self, s: str) -> float:
        name = one_of("s", s.replace("_", "."), ("lambda.1se", "lambda.min"))
        return self.lambda_1se if name == "lambda.1se" else self.lambda_min

    @cached_property
    def _model(self) -> Model:
        data, s = self.glmnet_fit._validation_data, self.lambda_[self._curve.picks[self._by_one_se]]
        full = OneLambdaModel(data, s, self.predict(type="response"))
        folds_given = self._call.arguments["foldid"] is not None
        return CvGlmnetModel(full, self._folds, folds_given, self._options, self._by_one_se)
