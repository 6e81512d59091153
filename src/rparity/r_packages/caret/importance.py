"""`var_imp`: caret's importance of each predictor in a final model."""

from __future__ import annotations

import pandas as pd

from rparity.errors import InputTypeError
from rparity.keywords import checks_keywords
from rparity.r_packages.caret.results import Trained


@checks_keywords
def var_imp(fit: Trained, *, scale: bool = True) -> pd.DataFrame:
    """The importance of each predictor in the final model: caret's `varImp(fit)$importance`.

    For "lm" and "glm" it is the size of the predictor's t or z statistic. For "glmnet" it is the
    size of its coefficient, which depends on its unit unless `pre_process` scaled it.

    Parameters
    ----------
    fit
        From `train`.
    scale
        Whether to stretch the values to run from 0 to 100.

    Returns
    -------
    pandas.DataFrame
        The column `Overall`, with the predictors in the model's order.

    See Also
    --------
    rparity.drop1 : A test for each whole term of a regression.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.caret.train("mpg ~ weight + year + origin", rp.datasets.load("Auto"), method="lm")
    >>> rp.caret.var_imp(fit).Overall.idxmax()
    'weight'
    """
    if not isinstance(fit, Trained):
        raise InputTypeError(f"fit must come from train; got {type(fit).__name__}.")
    signed = fit._setup.method.signed_importance(fit.final_model)
    sizes = signed.drop("(Intercept)", errors="ignore").abs()
    if scale:
        sizes = 100 * (sizes - sizes.min()) / (sizes.max() - sizes.min())
    return sizes.to_frame("Overall")
