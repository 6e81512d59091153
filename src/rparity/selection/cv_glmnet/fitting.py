"""`cv_glmnet`: the call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rparity.arrays import IntArray
from rparity.errors import InputError, one_of, warn, whole_number
from rparity.keywords import checks_keywords
from rparity.models.glmnet.fitting import read_call, repeating
from rparity.models.glmnet.model import PathModel
from rparity.models.glmnet.options import true_or_false
from rparity.models.glmnet.results import GlmnetFit
from rparity.models.updating import FitCall
from rparity.rng import RNG, stream
from rparity.selection.cv_glmnet.curve import CurveOptions, cross_validate, draw_folds
from rparity.selection.cv_glmnet.measures import measure_for
from rparity.selection.cv_glmnet.results import CvGlmnet
from rparity.validation.row_arguments import label_codes, on_rows_used

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from rparity.typing import Data, Vector

_MIN_FOLDS = 3  # as in R


@checks_keywords
def cv_glmnet(
    x: ArrayLike | Data | str,
    y: Vector | Data | None = None,
    *,
    nfolds: int = 10,
    foldid: Vector | None = None,
    type_measure: str | None = None,
    grouped: bool = True,
    alignment: str = "lambda",
    keep: bool = False,
    seed: int | RNG | None = None,
    n_jobs: int | None = None,
    **options: object,
) -> CvGlmnet:
    """Choose glmnet's lambda by k-fold cross-validation, on R's folds.

    The best value of the curve is optimistic. For the error of the whole procedure, pass the
    result to `assess`.

    Parameters
    ----------
    x, y
        As for `glmnet`: a matrix and the response, or a formula and a frame.
    nfolds
        The number of folds, at least 3.
    foldid
        A fold label for each row, in place of the draw.
    type_measure
        "mse", "deviance" or "mae"; for the binomial family also "class" or "auc". By default
        "mse" for the gaussian family, and otherwise "deviance".
    grouped
        Whether `cvsd` comes from the spread of the folds' means, or else from that of the rows.
    alignment
        "lambda" reads each fold's path at the lambdas of all rows. "fraction" reads it step by
        step, whatever its lambdas are.
    keep
        Whether to keep the held-out predictions, as `fit_preval`.
    seed
        None draws from the shared stream, as R would; a number or an `RNG` is a private stream.
    n_jobs
        As for `assess`. The result does not depend on it.
    **options
        Those of `glmnet`, such as `family`, `alpha`, `lambda_` and `weights`.

    Returns
    -------
    CvGlmnet
        With `lambda_min`, `lambda_1se`, `cvm`, `cvsd`, `coefficients()`, `predict()` and `plot()`.

    See Also
    --------
    glmnet : The path itself.
    assess : Repeats the choice of lambda in each training set.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models via
    coordinate descent. Journal of Statistical Software 33(1).

    Examples
    --------
    >>> import rparity as rp
    >>> cv = rp.cv_glmnet("mpg ~ . - name", rp.datasets.load("Auto"), seed=1)
    >>> round(cv.lambda_min, 6), round(cv.lambda_1se, 6)
    (0.089843, 0.763443)
    """
    if options.pop("parallel", False):
        raise InputError("parallel is not an option of cv_glmnet. Use n_jobs.")
    by_fraction = one_of("alignment", alignment, ("lambda", "fraction")) == "fraction"
    grouped, keep = true_or_false("grouped", grouped), true_or_false("keep", keep)
    data, call = read_call({"x": x, "y": y, **options})
    own = FitCall.of(
        cv_glmnet,
        None,
        nfolds=nfolds,
        foldid=foldid,
        type_measure=type_measure,
        grouped=grouped,
        alignment=alignment,
        keep=keep,
        seed=seed,
        n_jobs=n_jobs,
    )
    path_options = data.solver.options
    if path_options.nlambda < 2:
        raise InputError(
            "cv_glmnet needs at least two lambdas to choose from. For the error at one, write "
            "rp.assess(rp.glmnet(x, y, lambda_=...), rp.kfold(10))."
        )
    measure_for(path_options.family, type_measure, data.n)  # a refusal must not use up the stream
    path = data.solver.fit()
    model = PathModel(data, path.lambdas)
    folds = _folds(model, nfolds, foldid, seed)
    # Folds that share the user's lambdas are aligned either way.
    shape = CurveOptions(type_measure, grouped, by_fraction and path_options.lambdas is None, keep)
    curve, outcome = cross_validate(data, path, folds, shape, n_jobs)
    for text in curve.notices:
        warn(f"In cv_glmnet: {text}.")
    outcome.announce([model], path.warnings)
    again = repeating(cv_glmnet, call.terms, {**call.arguments, **own.arguments})
    return CvGlmnet(GlmnetFit(data, path, call), curve, folds, shape, again)


def _folds(model: PathModel, nfolds: Any, foldid: Any, seed: int | RNG | None) -> IntArray:
    if foldid is None:
        nfolds = whole_number("nfolds", nfolds, _MIN_FOLDS)
        return draw_folds(model.n, nfolds, stream(seed))
    folds, labels = label_codes("foldid", on_rows_used("foldid", foldid, model))
    if len(labels) < _MIN_FOLDS:
        raise InputError(f"foldid must name at least {_MIN_FOLDS} folds; it has {len(labels)}.")
    return folds
