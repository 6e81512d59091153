"""`train`: the call, and caret's use of the random stream."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from math import prod
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray
from rparity.data.factors import Factor, factor_of_numbers, level_name
from rparity.data.frames import as_pandas
from rparity.errors import InputError, InputTypeError, one_of, warn, whole_number
from rparity.formula import ModelFrame, model_frame
from rparity.keywords import keyword_advice
from rparity.models.contract import Model
from rparity.models.learners.estimators import ScikitLearnEstimator, labels_of
from rparity.r_packages.caret.columns import PRE_PROCESSING, Columns, as_caret_reads
from rparity.r_packages.caret.control import TrainControl, own_stream, train_control
from rparity.r_packages.caret.methods import EstimatorMethod, Method, Setting, as_method
from rparity.r_packages.caret.procedure import GridScores, Recipe
from rparity.r_packages.caret.results import Trained
from rparity.r_packages.caret.summaries import metrics_of
from rparity.rng import RNG, stream
from rparity.typing import Contrasts, Data, RowArgument
from rparity.validation.metrics import Metric
from rparity.validation.plans.base import Seed

#: A frame or a list of dicts has a setting a row. A dict of lists stands for every combination.
Grid: TypeAlias = Data | Sequence[Mapping[str, Any]]

_MOST_SETTINGS, _LONGEST = 100_000, 300
#: caret draws the seeds of its fits, without replacement, from 1 to this.
_SEEDS = 1_000_000
#: Before resampling, caret tries its summary function on this many random rows.
_TRIAL_ROWS = 10


def train(
    formula: str,
    data: Data,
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
    seed: Seed = None,
    n_jobs: int | None = None,
    **options: object,
) -> Trained:
    """Score a model's settings by resampling, and fit the best to all rows: caret's `train`.

    Parameters
    ----------
    formula, data, weights, subset, contrasts
        As for `glm`. Text, booleans and factors are classes, and a number is a regression. The
        weights count in the fits, and not in the scores.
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
        "center", "scale" or both. They are learned from each training set.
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
    if not isinstance(formula, str):
        raise InputTypeError(
            "train takes a formula and a frame. For caret's train(x, y), write "
            'train("y ~ .", x.assign(y=y), ...).'
        )
    control = train_control() if tr_control is None else tr_control
    if not isinstance(control, TrainControl):
        raise InputTypeError(f"tr_control must come from train_control; got {control!r:.60}.")
    kind = _checked_method(method, options)
    frame = as_caret_reads(
        model_frame(formula, data, weights=weights, subset=subset, contrasts=contrasts)
    )
    columns = Columns.of(frame, _response(frame, kind))
    metrics = metrics_of(control.summary_function, columns.response)
    deciding = _deciding(metric, metrics, control)
    length = (1 if control._kind == "none" else 3) if tune_length is None else tune_length
    length = whole_number("tune_length", length, 1, _LONGEST)
    recipe = Recipe(
        kind,
        _steps(pre_process),
        length if tune_grid is None else kind.checked_grid(_settings(tune_grid)),
        _bound(control, frame, columns),
        metrics,
        deciding,
        metrics[deciding].better == "higher" if maximize is None else bool(maximize),
    )
    grid, rng = recipe.settings(columns), stream(seed)
    labels, scores = _class_labels(frame, data, columns), None
    if control._kind == "none":
        if len(grid) > 1:
            raise InputError(f'train_control("none") takes one setting; the grid has {len(grid)}.')
        recipe = replace(recipe, seed=_draws_without_resampling(rng, columns, control))
        return Trained(recipe, frame, columns, labels, grid, recipe.fit(columns, grid[0]))
    pieces = recipe.control._named_splits(frame.n, rng)
    fits = sum(map(len, pieces)) * kind.fits_per_split(grid) + 1
    # The last of caret's seeds is for the final fit, and the stream goes on from there.
    recipe = replace(recipe, seed=int(rng.sample_rows(_SEEDS, min(fits, _SEEDS))[-1]) + 1)
    only = recipe.fit(columns, grid[0]) if len(grid) == 1 else None
    scores = recipe.search(columns, grid, pieces, n_jobs, only)
    _warn_of_undefined(scores, metrics)
    rng.set_seed(recipe.seed)
    final = only or recipe.fit(columns, grid[scores.best])
    sizes = [len(piece.train(j)) for piece in pieces[:6] for j in range(min(len(piece), 6))]
    return Trained(recipe, frame, columns, labels, grid, final, scores, sizes[:6], control)


def _checked_method(method: Any, options: Mapping[str, object]) -> Method:
    kind = as_method(method, options)
    for name in options:
        if name not in kind.takes:
            ours = [*list(inspect.signature(train).parameters)[:-1], *kind.takes]
            raise InputTypeError(
                f"train has no argument {name!r} for this method.{keyword_advice(name, ours)}"
            )
    return kind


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


def _steps(pre_process: str | Sequence[str] | None) -> tuple[str, ...]:
    given = [] if pre_process is None else _listed(pre_process)
    return tuple(dict.fromkeys(one_of("pre_process", step, PRE_PROCESSING) for step in given))


def _listed(values: Any) -> list[Any]:
    """One value or several, as Python's own types."""
    if isinstance(values, str | Mapping) or not np.iterable(values):
        values = [values]
    listed = islice(values, _MOST_SETTINGS + 1)
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _settings(grid: Any) -> list[Setting]:
    if isinstance(grid, Mapping):
        lists = list(map(_listed, grid.values()))
        whole_number("The number of settings", prod(map(len, lists)), maximum=_MOST_SETTINGS)
        grid = [dict(zip(grid, values, strict=True)) for values in product(*lists)]
    elif (table := as_pandas(grid)) is not None:
        grid = table.to_dict("records")
    if not (isinstance(grid, list | tuple) and all(isinstance(row, Mapping) for row in grid)):
        raise InputTypeError(f"tune_grid must be a dict of lists, or a frame; got {grid!r:.60}.")
    if not (grid and all(grid)):
        raise InputError("tune_grid is empty. Give at least one setting, or leave it out.")
    whole_number("The number of settings", len(grid), maximum=_MOST_SETTINGS)
    # Older caret scripts begin each name with a dot.
    return [{str(name).lstrip("."): value for name, value in row.items()} for row in grid]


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
    undefined = sum(np.isnan(each.scores).sum(axis=0) for each in scores.held_out)
    total = len(scores.held_out) * len(scores.splits)
    for metric, count in zip(metrics, np.asarray(undefined), strict=True):
        if count:
            warn(
                f"{metric.name} is undefined in {count:,} of {total:,} refits, whose held-out "
                "rows or predictions are all alike. Its mean leaves those out, as in caret."
            )
