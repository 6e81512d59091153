"""The methods of `train`: how each is tuned, fitted, resampled and asked for predictions."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn, TypeAlias

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.errors import InputError, InputTypeError, did_you_mean, real_number
from rparity.formula.syntax import spelled
from rparity.models.contract import Model
from rparity.models.glm.fitting import glm, lm
from rparity.models.glm.model import GLMModel
from rparity.models.glmnet.data import GlmnetData, glmnet_data
from rparity.models.glmnet.fitting import glmnet
from rparity.models.glmnet.model import OneLambdaModel
from rparity.models.learners.learner import learner
from rparity.r_packages.caret.columns import OUTCOME, Columns
from rparity.r_packages.caret.preprocessing import FILTERS, PreProcessing
from rparity.selection.stepwise.step import step

#: One row of a tuning grid.
Setting: TypeAlias = dict[str, Any]
#: The grid of a method with nothing to tune, as caret shows it.
NO_SETTING = {"parameter": "none"}
#: A fitted probability this near one half is a tie, which rounding must not decide.
_TIE = 1e-13
#: The arguments of `glmnet` that `train` sets itself, or has no use for.
_NOT_PASSED = ("x", "y", "alpha", "weights", "offset", "data", "subset", "contrasts", "others")


@dataclass(frozen=True, eq=False)
class Method(ABC):
    """A kind of model, with the arguments that `train` passes on to it."""

    options: Mapping[str, Any] = field(default_factory=dict)
    #: The names of the options that it takes.
    takes: ClassVar[tuple[str, ...]] = ()
    #: The probability above which it chooses the second of two classes. A tie goes to that class.
    cutoff: ClassVar[float] = 0.5 - _TIE
    most_classes: ClassVar[float] = 2
    #: Whether a fit keeps only some of the columns.
    selects_columns: ClassVar[bool] = False

    @property
    @abstractmethod
    def label(self) -> str:
        """The heading of the printout."""

    @abstractmethod
    def fit(self, columns: Columns, setting: Setting, seed: int) -> Any:
        """The result that users get as `final_model`."""

    def predict(self, fitted: Any, columns: Columns, decide: bool) -> FloatArray:
        """Numbers or probabilities, or to `decide`, all weight on the class that is chosen."""
        values = np.asarray(self._means(fitted, columns), dtype=float)
        return (values > self.cutoff).astype(float) if decide else values

    def _means(self, fitted: Any, columns: Columns) -> Any:
        return fitted.predict(columns.predictors(), type="response")

    def gives_means(self, fitted: Any) -> bool:
        """False for a classifier that has no probabilities."""
        return True

    def default_grid(self, columns: Columns, length: int) -> list[Setting]:
        return [NO_SETTING]

    def checked_grid(self, grid: list[Setting]) -> list[Setting]:
        """A user's grid, in the order of caret's results."""
        if grid != [NO_SETTING]:
            raise InputError("This method has nothing to tune. Leave out tune_grid.")
        return grid

    def simplest_first(self, grid: Sequence[Setting]) -> list[int]:
        """The positions of the settings in the order that breaks a tie."""
        return list(range(len(grid)))

    def fits_per_split(self, grid: Sequence[Setting]) -> int:
        """caret draws a seed for each of these."""
        return len(grid)

    def shortcuts(
        self, columns: Columns, grid: Sequence[Setting], steps: Sequence[str], only: Any
    ) -> list[Model] | None:
        """A model for each setting that is quicker than refits, if there are any.

        `only` is the fit to all rows where there is one setting, and otherwise None.
        """
        return None

    def kept_columns(self, fitted: Any) -> Sequence[str]:
        """The columns that a fit kept, if the method `selects_columns`."""
        raise NotImplementedError

    def signed_importance(self, final_model: Any) -> pd.Series[float]:
        """The statistic of each coefficient whose size `var_imp` reports: by default t or z."""
        statistics: pd.Series[float] = final_model.summary().coefficients.iloc[:, 2]
        return statistics


def _no_importance(method: Method, final_model: Any) -> NoReturn:
    raise InputError(
        f'var_imp takes the methods "lm", "glm" and "glmnet", and not {method.label}. Read '
        "final_model instead."
    )


def _require_parameters(grid: list[Setting], names: Sequence[str]) -> None:
    if any(setting.keys() != set(names) for setting in grid):
        raise InputError(f"tune_grid must have the columns {list(names)}; got {list(grid[0])}.")


class LinearMethod(Method):
    label, most_classes = "Linear Regression", 0

    def fit(self, columns: Columns, setting: Setting, seed: int) -> Any:
        formula = f"{OUTCOME} ~ {'.' if setting['intercept'] else '0 + .'}"
        return lm(formula, columns.data(), weights=columns.weights)

    def default_grid(self, columns: Columns, length: int) -> list[Setting]:
        return [{"intercept": True}]

    def checked_grid(self, grid: list[Setting]) -> list[Setting]:
        _require_parameters(grid, ["intercept"])
        given = [setting["intercept"] for setting in grid]
        if any(value not in (False, True) for value in given):
            raise InputError(f"intercept in tune_grid must be True or False; got {given}.")
        return [{"intercept": value} for value in (False, True) if value in given]

    def shortcuts(
        self, columns: Columns, grid: Sequence[Setting], steps: Sequence[str], only: Any
    ) -> list[Model] | None:
        if only is None or FILTERS.intersection(steps):
            return None
        # Scaling a column changes no prediction, and with an intercept nor does shifting it.
        if set(steps) - {"scale"} and not grid[0]["intercept"]:
            return None
        model = only._model
        return [_LMModel(model.design, model.specification, model.solver)]


class _LMModel(GLMModel):
    """Drops an aliased column by the tolerance of `lm`, and not by that of `glm`."""

    @property
    def predicting_solver(self) -> Any:
        return self.solver


class GLMMethod(Method):
    label = "Generalized Linear Model"
    takes: ClassVar[tuple[str, ...]] = ("family", "control", "epsilon", "maxit")

    def fit(self, columns: Columns, setting: Setting, seed: int) -> Any:
        loose = {name: self.options[name] for name in ("epsilon", "maxit") if name in self.options}
        return self._glm(".", columns, control=self.options.get("control", loose or None))

    def _glm(self, terms: str, columns: Columns, **arguments: Any) -> Any:
        family = self.options.get("family", "binomial" if columns.classes else "gaussian")
        formula, data = f"{OUTCOME} ~ {terms}", columns.data()
        return glm(formula, data, family=family, weights=columns.weights, **arguments)

    def shortcuts(
        self, columns: Columns, grid: Sequence[Setting], steps: Sequence[str], only: Any
    ) -> list[Model] | None:
        # With an intercept, rescaling a column changes no prediction and no AIC.
        return None if FILTERS.intersection(steps) else [only._model]


class StepwiseMethod(GLMMethod):
    label = "Generalized Linear Model with Stepwise Feature Selection"
    takes, selects_columns = ("family", "direction", "k", "steps", "trace"), True
    signed_importance = _no_importance

    def fit(self, columns: Columns, setting: Setting, seed: int) -> Any:
        options = {name: value for name, value in self.options.items() if name != "family"}
        if options.get("direction") != "forward":
            return step(self._glm(".", columns), **options)
        scope = "~ " + " + ".join(map(spelled, columns.names))
        return step(self._glm("1", columns), scope, **options)

    def _means(self, fitted: Any, columns: Columns) -> Any:
        return super()._means(fitted.best_fit, columns)

    def kept_columns(self, fitted: Any) -> Sequence[str]:
        return [name.strip("`") for name in fitted.best_fit.coefficients.index[1:]]


class GlmnetMethod(Method):
    label, cutoff, selects_columns = "glmnet", 0.5 + _TIE, True
    takes = tuple(name for name in inspect.signature(glmnet).parameters if name not in _NOT_PASSED)

    def _arguments(self, columns: Columns, alpha: float) -> dict[str, Any]:
        family = "binomial" if columns.classes else "gaussian"
        return {"family": family, **self.options, "alpha": alpha, "weights": columns.weights}

    def fit(self, columns: Columns, setting: Setting, seed: int) -> Any:
        arguments = self._arguments(columns, setting["alpha"])
        path = glmnet(columns.predictors(), columns.outcome, **arguments)
        return path.at_lambda(setting["lambda"])

    def _means(self, fitted: Any, columns: Columns) -> Any:
        return fitted.predict(columns.x, type="response")

    def default_grid(self, columns: Columns, length: int) -> list[Setting]:
        """The inner lambdas of a short path, which caret fits without the weights and options."""
        family = "binomial" if columns.classes else "gaussian"
        data = glmnet_data(columns.x, columns.outcome, family=family, alpha=0.5, nlambda=length + 2)
        lambdas = sorted(set(data.solver.fit().lambdas.tolist()))[1:-1]
        if not lambdas:
            raise InputError("glmnet's path is too short for a default grid. Give tune_grid.")
        alphas = np.linspace(0.1, 1, length).tolist()
        return [{"alpha": alpha, "lambda": penalty} for alpha in alphas for penalty in lambdas]

    def checked_grid(self, grid: list[Setting]) -> list[Setting]:
        grid = [{name.rstrip("_"): value for name, value in setting.items()} for setting in grid]
        _require_parameters(grid, ["alpha", "lambda"])
        pairs = {
            tuple(real_number(name, row[name]) for name in ("alpha", "lambda")) for row in grid
        }
        if not all(0 <= alpha <= 1 and penalty >= 0 for alpha, penalty in pairs):
            raise InputError("In tune_grid, alpha must lie from 0 to 1, and lambda be 0 or more.")
        return [{"alpha": alpha, "lambda": penalty} for alpha, penalty in sorted(pairs)]

    def simplest_first(self, grid: Sequence[Setting]) -> list[int]:
        return sorted(range(len(grid)), key=lambda i: (-grid[i]["lambda"], grid[i]["alpha"]))

    def fits_per_split(self, grid: Sequence[Setting]) -> int:
        return len({setting["alpha"] for setting in grid})

    def shortcuts(
        self, columns: Columns, grid: Sequence[Setting], steps: Sequence[str], only: Any
    ) -> list[Model] | None:
        """The lambdas of one alpha share a path on each training set."""
        rows: dict[float, GlmnetData] = {}
        for alpha in {setting["alpha"] for setting in grid}:
            arguments = self._arguments(columns, alpha)
            rows[alpha] = glmnet_data(columns.predictors(), columns.outcome, **arguments)
            if steps:
                rows[alpha] = _PreProcessedData(
                    **vars(rows[alpha]), columns=columns, steps=steps, keywords=arguments
                )
        return [OneLambdaModel(rows[each["alpha"]], each["lambda"], np.zeros(0)) for each in grid]

    def kept_columns(self, fitted: Any) -> Sequence[str]:
        slopes = fitted.coefficients().iloc[1:]
        return list(slopes.index[slopes != 0])

    def signed_importance(self, final_model: Any) -> pd.Series[float]:
        coefficients: pd.Series[float] = final_model.coefficients()
        return coefficients


@dataclass(frozen=True, eq=False, kw_only=True)
class _PreProcessedData(GlmnetData):
    """glmnet's rows, which each training set pre-processes for itself."""

    columns: Columns
    steps: Sequence[str]
    keywords: Mapping[str, Any]

    def learned_from(self, rows: IntArray) -> GlmnetData:
        processed = PreProcessing.of(self.columns.x[rows], self.steps)(self.columns)
        return glmnet_data(processed.x, processed.outcome, **self.keywords)


@dataclass(frozen=True, eq=False)
class EstimatorMethod(Method):
    """A scikit-learn estimator. Its grid is taken to run from the simplest setting."""

    estimator: Any = None
    most_classes, signed_importance = np.inf, _no_importance

    @property
    def label(self) -> str:
        return type(self.estimator).__name__

    def fit(self, columns: Columns, setting: Setting, seed: int) -> Any:
        from sklearn.base import clone

        estimator = clone(self.estimator).set_params(**({} if setting == NO_SETTING else setting))
        formula = f"{OUTCOME} ~ ."
        return learner(estimator, formula, columns.data(), weights=columns.weights, seed=seed)

    def predict(self, fitted: Any, columns: Columns, decide: bool) -> FloatArray:
        model, x = fitted._model, np.column_stack([np.ones(len(columns.x)), columns.x])
        as_classes = decide or model.gives != "mean"
        values = model.apply(model.trained, model.frame, x, "new rows", as_classes)
        if columns.classes is None or model.classes == columns.classes:
            return np.asarray(values)
        # The training rows lacked a class.
        shares = np.zeros((len(x), len(columns.classes)))
        seen = np.column_stack([1 - values, values]) if values.ndim == 1 else values
        places = [columns.classes.index(name) for name in model.classes]
        shares[:, places] = seen[:, : len(places)]
        return shares if len(columns.classes) > 2 else shares[:, 1]

    def gives_means(self, fitted: Any) -> bool:
        return bool(fitted._model.gives == "mean")

    def checked_grid(self, grid: list[Setting]) -> list[Setting]:
        _require_parameters(grid, list(grid[0]))
        known = self.estimator.get_params()
        for name in grid[0].keys() - known.keys():
            raise InputError(f"{self.label} has no parameter {name!r}.{did_you_mean(name, known)}")
        return grid


_BY_NAME: dict[str, type[Method]] = {
    "lm": LinearMethod,
    "glm": GLMMethod,
    "glmnet": GlmnetMethod,
    "glmStepAIC": StepwiseMethod,
}


def as_method(method: Any, options: Mapping[str, Any]) -> Method:
    if isinstance(method, str) and method in _BY_NAME:
        return _BY_NAME[method](options)
    if hasattr(method, "get_params") and hasattr(method, "fit") and not isinstance(method, type):
        from sklearn.base import clone

        return EstimatorMethod(options, clone(method))
    error = InputError if isinstance(method, str) else InputTypeError
    raise error(
        f"train has no method {method!r}. It takes {', '.join(map(repr, _BY_NAME))}. For another "
        "model, pass a scikit-learn estimator with its grid, as in "
        'method=KNeighborsClassifier(), tune_grid={"n_neighbors": [9, 7, 5]}.'
    )
