"""The two kinds of black box, behind one pair of methods."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from rparity.arrays import AnyArray, FloatArray
from rparity.errors import InputTypeError
from rparity.portable import Portable


class ScikitLearnEstimator(Protocol):
    """Anything that scikit-learn can clone and fit."""

    def get_params(self) -> dict[str, Any]: ...


#: An estimator, or the pair of functions `fit(X, y)` and `predict(model, X)`.
EstimatorLike: TypeAlias = ScikitLearnEstimator | Sequence[Callable[..., Any]]


@dataclass(frozen=True, eq=False)
class Estimator:
    """A scikit-learn estimator. A classifier sees the classes as `labels`, not as codes."""

    template: Any
    labels: AnyArray | None = None

    @property
    def name(self) -> str:
        return type(self.template).__name__

    @property
    def classifies(self) -> bool:
        from sklearn.base import is_classifier

        return is_classifier(self.template)

    def fit(self, x: FloatArray, y: AnyArray, seed: int, weights: FloatArray | None) -> Any:
        from sklearn.base import clone

        estimator = clone(self.template)
        estimator.set_params(**dict.fromkeys(self._unseeded, seed))
        # A pipeline takes its last step's arguments under that step's name.
        step = f"{estimator.steps[-1][0]}__" if hasattr(estimator, "steps") else ""
        keywords = {} if weights is None else {f"{step}sample_weight": weights}
        estimator.fit(x, y if self.labels is None else self.labels[y], **keywords)
        return estimator

    def predict(self, fitted: Any, x: FloatArray, decide: bool) -> Any:
        """Numbers; or a classifier's probabilities, or if it must `decide`, its classes."""
        if self.labels is None:
            return fitted.predict(x)
        if decide or not hasattr(fitted, "predict_proba"):
            return self._codes(fitted.predict(x))
        # A training set may lack a class.
        probabilities = np.zeros((len(x), len(self.labels)))
        probabilities[:, self._codes(fitted.classes_)] = fitted.predict_proba(x)
        return probabilities

    def _codes(self, labels: AnyArray) -> AnyArray:
        assert self.labels is not None
        order = np.argsort(self.labels)
        return order[np.searchsorted(self.labels, np.ravel(labels), sorter=order)]

    @cached_property
    def _unseeded(self) -> list[str]:
        parameters = self.template.get_params().items()
        return [key for key, value in parameters if key.endswith("random_state") and value is None]


@dataclass(frozen=True, eq=False)
class Functions:
    """The user's `fit(X, y)` and `predict(model, X)`."""

    fit_function: Portable
    predict_function: Portable
    classifies = False

    @property
    def name(self) -> str:
        return self.fit_function.name

    def fit(self, x: FloatArray, y: AnyArray, seed: int, weights: FloatArray | None) -> Any:
        return self.fit_function(x, y, **({} if weights is None else {"sample_weight": weights}))

    def predict(self, fitted: Any, x: FloatArray, decide: bool) -> Any:
        return self.predict_function(fitted, x)


def as_black_box(estimator: Any) -> Estimator | Functions:
    is_pair = isinstance(estimator, tuple | list) and len(estimator) == 2
    if is_pair and all(map(callable, estimator)):
        return Functions(Portable(estimator[0]), Portable(estimator[1]))
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in ("fit", "get_params")):
        raise InputTypeError(
            "estimator must be a scikit-learn estimator, such as Ridge(), or a pair of functions "
            f"(fit, predict); got {estimator!r}."
        )
    from sklearn.base import clone

    return Estimator(clone(estimator))


def labels_of(levels: tuple[str, ...]) -> AnyArray:
    """A factor's levels as a Python user would write them in `class_weight`."""
    if levels == ("FALSE", "TRUE"):
        return np.array([False, True])
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", level) for level in levels)
    return np.array([int(level) for level in levels] if are_whole else levels)
