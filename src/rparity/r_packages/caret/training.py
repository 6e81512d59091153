"""`train`: the call, and caret's use of the random stream."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray
from rparity.data.factors import Factor, factor_of_numbers, level_name
from rparity.data.frames import as_pandas
from rparity.display import counted
from rparity.errors import InputError, InputTypeError, one_of, warn, whole_number
from rparity.formula import ModelFrame, model_frame
from rparity.keywords import keyword_advice
from rparity.models.contract import Model
from rparity.models.learners.estimators import ScikitLearnEstimator, labels_of
from rparity.r_packages.caret.arguments import X_AND_Y, Grid, formula_and_data, listed, settings_of
from rparity.r_packages.caret.columns import Columns, as_caret_reads
from rparity.r_packages.caret.control import TrainControl, own_stream, train_control
from rparity.r_packages.caret.methods import EstimatorMethod, Method, StepwiseMethod, as_method
from rparity.r_packages.caret.preprocessing import checked_steps
from rparity.r_packages.caret.procedure import GridScores, TrainSetup
from rparity.r_packages.caret.results import Trained
from rparity.r_packages.caret.summaries import metrics_of
from rparity.rng import RNG, stream
from rparity.typing import Contrasts, Data, RowArgument, Vector
from rparity.validation.metrics import Metric
from rparity.validation.plans.base import Seed

_LONGEST = 300
_NA_ACTIONS = ("na.omit", "na.exclude", "na.fail")
#: caret draws the seeds of its fits, without replacement, from 1 to this.
_SEEDS = 1_000_000
#: Before resampling, caret tries its summary function on this many random rows.
_TRIAL_ROWS = 10


def train(
    formula: str | Data | ArrayLike | None = None,
    data: Data | Vector | None = None,
    *,
    method: str | ScikitLearnEstimator = "rf",
    tr_control: TrainControl | None = None,
    metric: str | None = None,
    maximize: bool | None = None,
    tune_grid: Grid | None = None,
    tune_length: int | None = None,
    pre_process: str | Sequence[str] | None = None,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    na_action: Literal["na.omit", "na.exclude", "na.fail"] = "na.omit",
    seed: Seed = None,
    n_jobs: int | None = None,
    **options: object,
) -> Trained:
    """Score a model's settings by resampling, and fit the best to all rows: caret's `train`.

    Parameters
    ----------
    formula, data, weights, subset, contrasts
        As for `glm`. Text, booleans and factors are classes, and a number is a regression. The
        weights count in the fits, and not in the scores. In place of the first two it takes `x`
        and `y`: a frame or matrix of predictors, and the response.
    method
        "lm", "glm", "glmnet", "glmStepAIC", or a scikit-learn estimator. It must be given, since
        caret's default, a random forest, is not built in.
    tr_control
        From `train_control`; by default 25 bootstrap resamples.
    metric, maximize
        The score that chooses, by default the first: "RMSE", "Accuracy" or "ROC". RMSE and MAE
        are minimised and the others maximised, unless `maximize` says otherwise.
    tune_grid
        A dict of lists, for every combination as from `expand.grid`; or a frame or list of dicts,
        with a setting a row. List an estimator's settings from the simplest: the first wins a tie.
    tune_length
        For "glmnet" without a grid, the number of alphas and of lambdas; by default 3.
    pre_process
        Steps that are learned from each training set. "center", "scale" and "range" rescale the
        columns; "zv" and "nzv" remove those of zero and of near-zero variance.
    na_action
        Rows with a missing value are left out, or under "na.fail" refused.
    seed
        None draws from the shared stream and leaves it where R does; a number or an `RNG` is a
        private stream.
    n_jobs
        The number of joblib workers. The result does not depend on it.
    **options
        For the model: `family` for all but "lm"; `control` for "glm"; `direction`, `k`, `steps`
        and `trace` for "glmStepAIC"; and the arguments of `glmnet`.

    Returns
    -------
    Trained
        With `results`, `resample`, `best_tune`, `final_model`, `predict()` and `plot()`. The best
        of many scores is optimistic: `assess` takes this result, and repeats the choice.

    See Also
    --------
    rparity.tune : Tuning with rparity's own plans, losses and intervals.

    References
    ----------
    Kuhn, M. (2008). Building predictive models in R using the caret package. *Journal of
    Statistical Software* 28(5).

    Examples
    --------
    >>> import rparity as rp
    >>> auto, control = rp.datasets.load("Auto"), rp.caret.train_control("LOOCV")
    >>> fit = rp.caret.train("mpg ~ horsepower", auto, method="lm", tr_control=control)
    >>> fit.results.round(4)
       intercept    RMSE  Rsquared     MAE
    0       True  4.9226    0.6012  3.8487
    """
    control = train_control() if tr_control is None else tr_control
    if not isinstance(control, TrainControl):
        raise InputTypeError(f"tr_control must come from train_control; got {control!r:.60}.")
    first = options.pop("x", None) if formula is None else formula
    second = options.pop("y", None) if data is None else data
    kind = _checked_method(method, options)
    text, table = formula_and_data(first, second)
    frame = as_caret_reads(
        model_frame(
            text, table, weights=weights, subset=subset, contrasts=contrasts, drops_levels=False
        )
    )
    _check_frame(frame, kind, na_action)
    if tune_length is not None and tune_grid is None and isinstance(kind, EstimatorMethod):
        raise InputError(f"{kind.label} has no default grid for tune_length. Give tune_grid.")
    columns = Columns.of(frame, _response(frame, kind))
    metrics = metrics_of(control.summary_function, columns.response)
    deciding = _deciding(metric, metrics, control)
    length = (1 if control._kind == "none" else 3) if tune_length is None else tune_length
    length = whole_number("tune_length", length, 1, _LONGEST)
    setup = TrainSetup(
        kind,
        checked_steps([] if pre_process is None else listed(pre_process)),
        length if tune_grid is None else kind.checked_grid(settings_of(tune_grid)),
        _bound(control, frame, columns),
        metrics,
        deciding,
        metrics[deciding].better == "higher" if maximize is None else bool(maximize),
    )
    grid, rng = setup.settings(columns), stream(seed)
    labels = _class_labels(frame, table, columns)
    if control._kind == "none":
        if len(grid) > 1:
            raise InputError(f'train_control("none") takes one setting; the grid has {len(grid)}.')
        setup = replace(setup, seed=_draws_without_resampling(rng, columns, control))
        return Trained(setup, frame, columns, labels, grid, setup.fit(columns, grid[0]))
    pieces = setup.control._named_splits(frame.n, rng)
    fits = sum(map(len, pieces)) * kind.fits_per_split(grid) + 1
    # The last of caret's seeds is for the final fit, and the stream goes on from there.
    setup = replace(setup, seed=int(rng.sample_rows(_SEEDS, min(fits, _SEEDS))[-1]) + 1)
    only = setup.fit(columns, grid[0]) if len(grid) == 1 else None
    scores = setup.search(columns, grid, pieces, n_jobs, only)
    _warn_of_undefined(scores, metrics)
    rng.set_seed(setup.seed)
    final = only or setup.fit(columns, grid[scores.best])
    sizes = [len(piece.train(j)) for piece in pieces[:6] for j in range(min(len(piece), 6))]
    return Trained(setup, frame, columns, labels, grid, final, scores, sizes[:6], control)


def _checked_method(method: Any, options: Mapping[str, object]) -> Method:
    kind = as_method(method, options)
    for name in options:
        if name == "alpha" and method == "glmnet":
            raise InputTypeError('Give alpha in tune_grid, as in {"alpha": 1, "lambda": values}.')
        if name not in kind.takes:
            ours = [*list(inspect.signature(train).parameters)[:-1], *kind.takes]
            raise InputTypeError(
                f"train has no argument {name!r} for this method.{keyword_advice(name, ours)}"
            )
    return kind


def _check_frame(frame: ModelFrame, method: Method, na_action: str) -> None:
    if frame.formula == X_AND_Y and frame.factors and isinstance(method, StepwiseMethod):
        raise InputError(
            "Given x and y, caret's glmStepAIC keeps or drops a factor whole, which is not built "
            "in. Write a formula, whose contrasts are chosen one by one, or use rp.step."
        )
    if one_of("na_action", na_action, _NA_ACTIONS) == "na.fail" and frame.n_missing:
        raise InputError(
            f"The data have missing values in {counted(frame.n_missing, 'row')}. To leave such "
            'rows out, use na_action="na.omit".'
        )
    if frame.formula == X_AND_Y and frame.n_missing:
        warn(
            "Given x and y, caret draws its splits before it drops the rows with missing values, "
            "so R's splits differ from these. Drop those rows first, in R too."
        )


def _response(frame: ModelFrame, method: Method) -> FloatArray | Factor:
    response, name = frame.response, frame.response_name
    if not isinstance(response, Factor):
        if response.size != frame.n:
            raise InputError(f"train needs one response, but {name} has several columns.")
        response = response.reshape(-1)
    if isinstance(method, EstimatorMethod):
        from sklearn.base import is_classifier

        if is_classifier(method.estimator):
            response = response if isinstance(response, Factor) else factor_of_numbers(response)
        elif isinstance(response, Factor):
            raise InputError(f"{name} has classes, but {method.label} is not a classifier.")
    if not isinstance(response, Factor):
        if len(pd.unique(response)) == 2:
            warn(
                f"{name} is a number with two values, so train scores a regression, as caret "
                f"does. To classify, write factor({name}) in the formula."
            )
        return response
    if not 2 <= (count := len(response.used_levels())) <= method.most_classes:
        need = "two classes" if method.most_classes else "a number"
        raise InputError(
            f"{name} has {count} classes, but this method needs {need}. For more classes than "
            "it takes, pass a scikit-learn classifier as method."
        )
    return response


def _class_labels(frame: ModelFrame, data: Data, columns: Columns) -> pd.CategoricalDtype | None:
    """The classes as the user's column has them, so that predictions compare equal to it."""
    if not isinstance(response := columns.response, Factor):
        return None
    table, name = as_pandas(data), frame.response_name.strip("`")
    if table is None or name not in table:
        return pd.CategoricalDtype(labels_of(response.levels).tolist(), response.ordered)
    own = {level_name(value): value for value in table[name].dropna().unique().tolist()}
    return pd.CategoricalDtype([own[level] for level in response.levels], response.ordered)


def _deciding(metric: str | None, metrics: Sequence[Metric], control: TrainControl) -> int:
    names = [each.name for each in metrics]
    if metric is None or metric in names:
        return names.index(metric or names[0])
    if metric == "ROC" and names[0] == "Accuracy" and not control.class_probs:
        raise InputError(
            'The metric "ROC" needs train_control(class_probs=True, '
            "summary_function=rp.caret.two_class_summary)."
        )
    if names[0] == "RMSE" or metric not in ("Accuracy", "Kappa", "ROC", "Sens", "Spec"):
        one_of("metric", metric, names)
    warn(
        f"The summary function gives {', '.join(names)} and not {metric}, so {names[0]} chooses, "
        "as in caret. Change summary_function in train_control."
    )
    return 0


def _bound(control: TrainControl, frame: ModelFrame, columns: Columns) -> TrainControl:
    rows = Model(columns.y, classes=columns.classes)
    rows.rows, rows.n_dropped = frame.rows, frame.n_dropped
    return control.bind(rows)


def _draws_without_resampling(rng: RNG, columns: Columns, control: TrainControl) -> int:
    """Move the stream as caret's trial of its summary function does. Gives a seed for the fit."""
    seed, n = int(own_stream(rng).sample_rows(_SEEDS, 1)[0]), len(columns.x)
    size = min(_TRIAL_ROWS, n)
    for _ in ("predicted", "observed"):
        rng.sample_rows(size if columns.classes else n, size)
    if control.class_probs and columns.classes:
        rng.runif(size * len(columns.classes))
    for _ in range(1 + (columns.weights is not None)):
        rng.sample_rows(n, size)
    return seed


def _warn_of_undefined(scores: GridScores, metrics: Sequence[Metric]) -> None:
    if scores.sds is None:
        return
    undefined = sum(np.isnan(each.scores[~each.failed]).sum(axis=0) for each in scores.held_out)
    total = len(scores.held_out) * len(scores.splits)
    for metric, count in zip(metrics, np.asarray(undefined), strict=True):
        if count:
            warn(
                f"{metric.name} is undefined in {count:,} of {total:,} refits, whose held-out "
                "rows or predictions are all alike. Its mean leaves those out, as in caret."
            )
