"""`tune` and `compare`: several candidates on the same splits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray
from rparity.display import Printable, aligned, counted, number
from rparity.errors import InputError, InputTypeError
from rparity.models.contract import Assessable, Model
from rparity.progress import progress
from rparity.selection.choice import (
    ChoosingModel,
    complexities,
    lowest,
    rule_of_thumb_se,
    simplest_near_lowest,
)
from rparity.user_code import blaming, require_callable
from rparity.validation.assess import assess_all, is_three_way
from rparity.validation.assessment import Assessment, extrapolation_note
from rparity.validation.losses import name_of_mean
from rparity.validation.plans import Bootstrap, Seed
from rparity.validation.subjects import as_model, candidate_label, require_same_data
from rparity.validation.uncertainty import checked_level, t_quantile

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Printable, Assessable):
    """Candidates scored on the same splits. `assess` takes it, and chooses again in each split."""

    #: The values or names of the candidates, with their fits and assessments in the same order.
    values: tuple[Any, ...]
    fits: tuple[Any, ...]
    assessments: tuple[Assessment, ...]
    #: After a three-way holdout, the best candidate on the rows that took no part in the choice.
    final: Assessment | None

    @property
    def best(self) -> Any:
        """The candidate with the lowest error."""
        return self.values[lowest(self.assessments)]

    @property
    def best_fit(self) -> Any:
        """Its fit to all rows."""
        return self.fits[lowest(self.assessments)]

    @property
    def repeat_errors(self) -> FloatArray:
        """The error of each repeat and candidate: repeats x candidates."""
        return np.column_stack([assessment.repeat_errors for assessment in self.assessments])

    @property
    def _model(self) -> Model:
        return ChoosingModel(self.assessments, lowest)

    def _columns(self) -> dict[str, list[float]]:
        _, *others = self.assessments[0]._scores
        columns = {
            "error": [a.error for a in self.assessments],
            "training_error": [a.training_error for a in self.assessments],
        }
        return columns | {
            f"error_{name}": [a[name].error for a in self.assessments] for name in others
        }

    def _text(self, function: str, label: str, columns: Mapping[str, Sequence[float]]) -> str:
        first = self.assessments[0]
        cells = zip(
            map(candidate_label, self.values),
            *(map(number, c) for c in columns.values()),
            strict=True,
        )
        text = (
            f"{function}: {first.plan}, on {counted(len(first.y), 'row')}, {first.loss} loss\n"
            f"{aligned([[label, *columns], *cells])}\nBest: {candidate_label(self.best)}"
        )
        if self.final is not None:
            text += f", with error {number(self.final.error)} on the rows kept to assess"
        return text


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Selection):
    """What `tune` returns."""

    _by_one_se: bool = False

    @property
    def best_one_se(self) -> Any:
        """The simplest candidate within one standard error of the lowest error."""
        return self.values[self._one_se_rule(self.assessments)]

    @property
    def best_one_se_fit(self) -> Any:
        """Its fit to all rows."""
        return self.fits[self._one_se_rule(self.assessments)]

    @property
    def one_se_procedure(self) -> Self:
        """The same result, which `assess` will take as choosing by the one-standard-error rule."""
        return replace(self, _by_one_se=True)

    @property
    def _one_se_rule(self) -> Callable[[Sequence[Assessment]], int]:
        return partial(simplest_near_lowest, sizes=complexities(self.values, self.assessments))

    @property
    def _model(self) -> Model:
        return ChoosingModel(self.assessments, self._one_se_rule if self._by_one_se else lowest)

    @property
    def table(self) -> pd.DataFrame:
        """A row a value. `rule_se` serves the one-standard-error rule, and no interval."""
        rule = [rule_of_thumb_se(assessment) for assessment in self.assessments]
        values = pd.Series(list(self.values))
        return pd.DataFrame({"value": values, **self._columns(), "rule_se": rule})

    def plot(
        self, ax: Axes | None = None, *, loo: Tuning | None = None, xlabel: str = "Value"
    ) -> Axes:
        """Error against complexity: a grey line a repeat, their mean, and the training error.

        `loo` is a `tune` of the same values under `rp.loo()`, drawn as one more line.
        """
        from rparity.plots.validation import error_curve

        if loo is not None and not (isinstance(loo, Tuning) and loo.values == self.values):
            raise InputError("loo must be the result of tune on the same values, under rp.loo().")
        first, columns = self.assessments[0], self._columns()
        resampled = isinstance(first.plan, Bootstrap)
        return error_curve(
            self.values,
            np.array(columns["error"]),
            repeats=None if resampled or first.plan.repeats == 1 else self.repeat_errors,
            training=np.array(columns["training_error"]),
            loo=None if loo is None else np.array(loo._columns()["error"]),
            best=lowest(self.assessments),
            one_se=self._one_se_rule(self.assessments),
            label=str(first.plan),
            xlabel=xlabel,
            ylabel=name_of_mean(first.loss).capitalize(),
            ax=ax,
        )

    def __str__(self) -> str:
        outside = sum(assessment.extrapolated for assessment in self.assessments)
        return (
            f"{self._text('tune', 'value', self._columns())}\n"
            f"Simplest within one standard error: {candidate_label(self.best_one_se)}"
            f"{extrapolation_note(outside)}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Selection):
    """What `compare` returns."""

    level: float

    @property
    def table(self) -> pd.DataFrame:
        """A row a model: its error, and its `difference` from the best with `low` and `high`."""
        return pd.DataFrame(self._columns(), index=pd.Index(list(self.values), name="model"))

    def __getitem__(self, name: Any) -> Assessment:
        return dict(zip(self.values, self.assessments, strict=True))[name]

    def _columns(self) -> dict[str, list[float]]:
        best = self.assessments[lowest(self.assessments)]
        differences = np.array([assessment.error - best.error for assessment in self.assessments])
        halves = np.array([_half_width(a, best, self.level) for a in self.assessments])
        return super()._columns() | {
            "difference": differences.tolist(),
            "low": (differences - halves).tolist(),
            "high": (differences + halves).tolist(),
        }

    def __str__(self) -> str:
        columns, outside = self._columns(), sum(a.extrapolated for a in self.assessments)
        note = f"low, high: {self.level:.4g} confidence interval for the difference from the best"
        if np.isnan(columns["low"]).all():
            note = "This plan gives no interval for a difference; rp.kfold(10) does."
            del columns["low"], columns["high"]
        return f"{self._text('compare', 'model', columns)}\n{note}{extrapolation_note(outside)}"


def _half_width(assessment: Assessment, best: Assessment, level: float) -> float:
    """Half the interval for a paired difference; NaN if the plan has none."""
    setting = best._setting
    if isinstance(setting.plan, Bootstrap):
        return np.nan
    if len(setting.splits) == 1:
        _, (variance,), (units,) = setting.means(assessment._losses - best._losses)
    else:
        differences = assessment.split_errors - best.split_errors
        differences = differences[~np.isnan(differences)]
        if (units := len(differences)) < 2:
            return np.nan
        # Nadeau and Bengio (2003): overlap adds the ratio of test to training rows.
        overlap = setting.splits.test_sizes.mean() / setting.training_size
        variance = differences.var(ddof=1) * (1 / units + overlap)
    return t_quantile(level, units - 1) * float(variance) ** 0.5


def tune(
    make_fit: Callable[[Any], Any],
    values: Iterable[Any],
    plan: Any,
    *,
    loss: Any = "squared",
    importance: Any = None,
    groups: Any = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Tuning:
    """Choose a setting by scoring a model at each of its values, all on the same splits.

    The lowest error of the curve is optimistic. For the error of the whole procedure, pass the
    result to `assess`.

    Parameters
    ----------
    make_fit
        Takes a value and returns a fit to all rows.
    values
        The values to try.
    plan, loss, importance, groups, seed, n_jobs
        As for `assess`. With several losses, the first decides.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> t = rp.tune(lambda d: rp.lm(f"mpg ~ poly(horsepower, {d})", auto), range(1, 6), rp.loo())
    >>> t.best, t.best_one_se
    (5, 2)
    """
    require_callable("make_fit", make_fit)
    if isinstance(values, str) or not np.iterable(values):
        raise InputTypeError(f"values must list the values to try; got {values!r}.")
    values = values.tolist() if isinstance(values, np.ndarray) else list(values)
    fits = []
    with progress(len(values), "fit") as advance:
        for value in values:
            with blaming(f"the fit for the value {candidate_label(value)}"):
                fits.append(make_fit(value))
            advance(1)
    return Tuning(*_select(values, fits, plan, loss, importance, groups, seed, n_jobs))


def compare(
    fits: Mapping[Any, Any],
    plan: Any,
    *,
    loss: Any = "squared",
    level: float = 0.9,
    importance: Any = None,
    groups: Any = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Score named models on the same splits, with each one's paired difference from the best.

    Parameters
    ----------
    fits
        Fits by name. They must have the same rows and the same response.
    level
        The confidence level of each difference's interval, which allows for the overlap of
        training sets (Nadeau and Bengio 2003).
    plan, loss, importance, groups, seed, n_jobs
        As for `assess`. With several losses, the first decides.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> line, curve = rp.lm("mpg ~ horsepower", auto), rp.lm("mpg ~ poly(horsepower, 2)", auto)
    >>> rp.compare({"line": line, "curve": curve}, rp.kfold(10), seed=1).best
    'curve'
    """
    if not isinstance(fits, Mapping):
        raise InputTypeError('fits must be a dict of fits by name, such as {"linear": fit}.')
    level = checked_level(level)
    fields = _select(list(fits), list(fits.values()), plan, loss, importance, groups, seed, n_jobs)
    return Comparison(*fields, level)


def _select(
    values: Sequence[Any], fits: Sequence[Any], *arguments: Any
) -> tuple[tuple[Any, ...], tuple[Any, ...], tuple[Assessment, ...], Assessment | None]:
    if not fits:
        raise InputError("There are no candidates; give at least one.")
    models = [
        as_model(fit, f"Candidate {candidate_label(v)}")
        for v, fit in zip(values, fits, strict=True)
    ]
    require_same_data(values, models)
    assessments, final = assess_all(models, *arguments), None
    if is_three_way(assessments[0].plan):
        whole, assessments = assessments, [a._only_split(0) for a in assessments]
        final = whole[lowest(assessments)]._only_split(1)
    return tuple(values), tuple(fits), tuple(assessments), final
