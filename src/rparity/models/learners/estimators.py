"""The two kinds of black box, behind one pair of methods."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from rparity.arrays import AnyArray, FloatArray, IntArray
from rparity.errors import InputTypeError
from rparity.models.learners.features import ColumnPicks
from rparity.portable import Portable


class ScikitLearnEstimator(Protocol):
    """Anything that scikit-learn can clone and fit."""

    def get_params(self) -> dict[str, Any]: ...


#: An estimator, or the pair of functions `fit(X, y)` and `predict(model, X)`.
EstimatorLike: TypeAlias = ScikitLearnEstimator | Sequence[Callable[..., Any]]


class FittedBox(NamedTuple):
    """A fitted black box."""

    model: Any
    #: For a classifier: the classes that it was shown, and the label that it saw for each.
    classes: IntArray | None = None
    labels: AnyArray | None = None


@dataclass(frozen=True, eq=False)
class Estimator:
    """A scikit-learn estimator."""

    template: Any
    #: For a classifier, the number of classes.
    n_classes: int = 0
    #: The label that it sees for each class. None numbers the classes of each fit from 0.
    labels: AnyArray | None = None

    @property
    def name(self) -> str:
        return type(self.template).__name__

    @property
    def classifies(self) -> bool:
        from sklearn.base import is_classifier

        return is_classifier(self.template)

    @cached_property
    def picks(self) -> ColumnPicks | None:
        """How its `ColumnTransformer`s pick columns; None if it needs no names."""
        from sklearn.compose import ColumnTransformer, make_column_selector

        pickers = (part for part in _parts(self.template) if isinstance(part, ColumnTransformer))
        picks = [columns for picker in pickers for _, _, columns in picker.transformers]
        listed = (
            [p.start, p.stop] if isinstance(p, slice) else np.ravel(p).tolist() for p in picks
        )
        names = frozenset(name for pick in listed for name in pick if isinstance(name, str))
        selectors = tuple(pick for pick in picks if isinstance(pick, make_column_selector))
        return ColumnPicks(names, selectors) if names or any(map(callable, picks)) else None

    def gives(self, fitted: FittedBox) -> Literal["mean", "rank", "class"]:
        if not self.n_classes or hasattr(fitted.model, "predict_proba"):
            return "mean"
        ranks = self.n_classes == 2 and hasattr(fitted.model, "decision_function")
        return "rank" if ranks else "class"

    def fit(self, x: Any, y: AnyArray, seed: int, weights: FloatArray | None) -> FittedBox:
        from sklearn.base import clone

        estimator, classes, labels = clone(self.template), None, None
        if self._is_random:
            for part in filter(_lacks_seed, _parts(estimator)):
                part.random_state = seed
        if self.n_classes:
            classes, positions = np.unique(y, return_inverse=True)
            labels = np.arange(len(classes)) if self.labels is None else self.labels[classes]
            y = labels[positions]
        estimator.fit(x, y, **({} if weights is None else {_weight_keyword(estimator): weights}))
        return FittedBox(estimator, classes, labels)

    def predict(self, fitted: FittedBox, x: Any, decide: bool) -> Any:
        """Numbers; or a classifier's probabilities or ranks, or to `decide`, its classes."""
        model, gives = fitted.model, self.gives(fitted)
        if not self.n_classes:
            return model.predict(x)
        if decide or gives == "class":
            return _classes_of(fitted, model.predict(x))
        order = _classes_of(fitted, model.classes_)
        if gives == "rank":
            # scikit-learn's score is for the last of its sorted labels, which may be our first.
            return np.ravel(model.decision_function(x)) * (1 if order[-1] else -1)
        # A training set may lack a class.
        probabilities = np.zeros((len(x), self.n_classes))
        probabilities[:, order] = model.predict_proba(x)
        return probabilities

    @cached_property
    def _is_random(self) -> bool:
        return any(map(_lacks_seed, _parts(self.template)))


def _classes_of(fitted: FittedBox, labels: AnyArray) -> IntArray:
    assert fitted.classes is not None
    assert fitted.labels is not None
    order = np.argsort(fitted.labels)
    return fitted.classes[order[np.searchsorted(fitted.labels, np.ravel(labels), sorter=order)]]


def _parts(value: Any) -> Iterator[Any]:
    """An estimator and all that its parameters hold: steps, splitters, the entries of a grid."""
    yield value
    if isinstance(value, type):
        return
    inner = value.get_params(deep=False) if hasattr(value, "get_params") else value
    if isinstance(inner, Mapping | list | tuple):
        for item in inner.values() if isinstance(inner, Mapping) else inner:
            yield from _parts(item)


def _lacks_seed(part: Any) -> bool:
    return getattr(part, "random_state", 0) is None


def _weight_keyword(estimator: Any) -> str:
    """The keyword under which weights reach the last step of pipelines and searches."""
    from sklearn import get_config

    if not get_config()["enable_metadata_routing"]:
        if hasattr(estimator, "steps"):
            name, last = estimator.steps[-1]
            return f"{name}__{_weight_keyword(last)}"
        for wrapped in ("estimator", "regressor"):
            inner = getattr(estimator, wrapped, None)
            if inner is not None and not _takes_weights(estimator):
                return _weight_keyword(inner)
    return "sample_weight"


def _takes_weights(estimator: Any) -> bool:
    from sklearn.utils.validation import has_fit_parameter

    return bool(has_fit_parameter(estimator, "sample_weight"))


@dataclass(frozen=True, eq=False)
class Functions:
    """The user's `fit(X, y)` and `predict(model, X)`."""

    fit_function: Portable
    predict_function: Portable
    classifies = False
    picks = None

    @property
    def name(self) -> str:
        return self.fit_function.name

    def gives(self, fitted: FittedBox) -> Literal["mean"]:
        return "mean"

    def fit(self, x: Any, y: AnyArray, seed: int, weights: FloatArray | None) -> FittedBox:
        keywords = {} if weights is None else {"sample_weight": weights}
        return FittedBox(self.fit_function(x, y, **keywords))

    def predict(self, fitted: FittedBox, x: Any, decide: bool) -> Any:
        return self.predict_function(fitted.model, x)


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
