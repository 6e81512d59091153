"""R's `boot::cv.glm`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rparity.arrays import AnyArray, FloatArray, read_only
from rparity.blas import dot
from rparity.data.splits import Splits
from rparity.display import Printable, aligned, number, rows_used
from rparity.errors import InputError, InputTypeError, real_number, warn
from rparity.formula import model_frame
from rparity.keywords import checks_keywords
from rparity.models.contract import Model, Wanted
from rparity.models.glm.arguments import FamilyArgument
from rparity.models.glm.fitting import specify
from rparity.models.glm.model import GLMModel
from rparity.portable import Portable
from rparity.rng import stream
from rparity.threads import obeys_n_jobs
from rparity.typing import Contrasts, Data, RowArgument, Vector
from rparity.validation import losses
from rparity.validation.engine import Scorer, run
from rparity.validation.fit_arguments import FitLike, as_model
from rparity.validation.losses import Custom, Loss, LossLike, as_loss
from rparity.validation.metrics import Metric, MetricLike, as_metric, built_in
from rparity.validation.nested import NestedCV
from rparity.validation.plans import GivenFolds, Seed
from rparity.validation.rows_used import RowsUsed
from rparity.validation.scoring import (
    LossScorer,
    MetricScorer,
    Scores,
    fitted_for,
    row_losses,
    split_means,
)
from rparity.validation.uncertainty import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes


#: R's cost is a metric that must be finite on every fold.
_COST = MetricScorer([], strict=True)
#: Up to this many columns, the fit to all rows takes no time that a user would wait for.
_QUICK_TO_FIT = 100


class Delta(NamedTuple):
    """R's two estimates: as cross-validated, and adjusted for training on fewer rows."""

    raw: float
    adjusted: float


@dataclass(frozen=True, eq=False, repr=False)
class CVResult(Printable, RowsUsed):
    """What `cv_glm` returns."""

    #: R's two estimates, `raw` and `adjusted`.
    delta: Delta
    #: The number of folds, after R's adjustment.
    k: int
    #: Each row's fold, from 0 (R's labels less one); or the labels given as `folds=`.
    folds: AnyArray
    #: The cost on each fold, in the order of their labels; NaN for one that the draw left empty.
    fold_errors: FloatArray
    #: Each row's held-out prediction, on the scale of the response.
    predictions: FloatArray
    #: The name of the cost.
    cost: str
    #: For a binary response, the share of held-out rows on the wrong side of 0.5.
    misclassification_rate: float | None
    _model: Model
    _measure: Loss | Metric
    _splits: Splits
    _given_folds: bool

    def interval(
        self, level: float = 0.9, *, repeats: int = 50, n_jobs: int | None = None
    ) -> Interval:
        """The nested cross-validation interval for the fitted model's prediction error.

        See `Assessment.interval`. A cost of your own must be a mean over rows.
        """
        if self._given_folds:
            raise InputError(GivenFolds.no_interval)
        loss = self._measure if isinstance(self._measure, Loss) else self._as_loss(self._measure)
        return NestedCV(self._model, loss).interval(self._splits, self.k, level, repeats, n_jobs)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The response against its held-out prediction."""
        from rparity.plots.validation import held_out_plot

        if self.predictions.ndim > 1:
            raise InputError("This plot needs a numeric response or two classes.")
        binary = self.misclassification_rate is not None
        title = f"{self._plan}: {self.cost.partition(' (')[0]} {number(self.delta.raw, 4)}"
        return held_out_plot(self.y, self.predictions, binary=binary, title=title, ax=ax)

    @property
    def _plan(self) -> str:
        return "leave-one-out" if self.k == self.n else f"{self.k}-fold"

    def _as_loss(self, cost: Metric) -> Loss:
        def of(rows: slice, y: FloatArray, yhat: FloatArray) -> float:
            return _COST.value(cost, y, rows, yhat[rows], "the held-out rows")

        def of_single_rows(y: FloatArray, yhat: FloatArray) -> list[float]:
            return [of(slice(i, i + 1), y, yhat) for i in range(len(y))]

        try:
            mean = float(np.mean(of_single_rows(self.y, self.predictions)))
        except (ArithmeticError, IndexError, ValueError):
            mean = np.nan
        if not np.isclose(mean, of(slice(None), self.y, self.predictions), rtol=1e-9, atol=0):
            raise InputError(
                f"An interval needs a cost that is a mean over rows, and {self.cost} is not. "
                "Use one that is, such as 'squared' in place of its root."
            )
        return Custom(self.cost, Portable(of_single_rows))

    def __str__(self) -> str:
        delta = aligned([["", *Delta._fields], ["delta", *map(number, self.delta)]])
        lines = [
            f"cv_glm: {self._plan} on {rows_used(self.n, self.n_dropped)}",
            f"Cost: {self.cost}",
            delta,
        ]
        if self.misclassification_rate is not None:
            lines.append(f"Misclassification rate at 0.5: {number(self.misclassification_rate)}")
        return "\n".join(lines)


@checks_keywords
@obeys_n_jobs
def cv_glm(
    formula: str | FitLike,
    data: Data | None = None,
    *,
    family: FamilyArgument | None = None,
    k: int | None = None,
    cost: LossLike | MetricLike | None = None,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    offset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    control: Mapping[str, float] | str | None = None,
    start: RowArgument | None = None,
    folds: Vector | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> CVResult:
    """Cross-validate a GLM as R's `boot::cv.glm` does, with R's folds and R's two deltas.

    Parameters
    ----------
    formula
        An R formula; or a fit, from `glm`, `lm` or statsmodels, which brings its own data.
    data, family, weights, subset, offset, contrasts, control, start
        With a formula, as for `glm`. The family is gaussian by default.
    k
        The number of folds; None is leave-one-out. Like R, this moves k to the nearest number
        that divides the rows about evenly, and warns.
    cost
        A function `cost(y, yhat)` that returns one number, or a loss, a metric or the name of
        one. By default the mean squared error, which for a binary response is the Brier score.
    folds
        Your own fold label for each row, in place of `k` and the draw.
    seed
        None draws from the shared stream, as R would; a number or an `RNG` is a private stream.
    n_jobs
        The number of joblib workers. None uses threads where they pay, and 1 uses neither.

    Returns
    -------
    CVResult
        R's two estimates as `delta`, the folds, and each row's held-out prediction.

    See Also
    --------
    assess : Any plan and loss, and procedures that choose a model.

    References
    ----------
    Davison and Hinkley (1997). Bootstrap Methods and Their Application, section 6.4.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.cv_glm("mpg ~ horsepower", rp.datasets.load("Auto"))
    cv_glm: leave-one-out on 392 rows
    Cost: mean squared error
                raw  adjusted
    delta  24.23151  24.23114
    """
    frame_options: dict[str, Any] = {"weights": weights, "subset": subset, "offset": offset}
    frame_options["contrasts"] = contrasts
    model: Model
    if isinstance(formula, str):
        if data is None:
            raise InputTypeError("With a formula, cv_glm needs data: a frame or a dict of columns.")
        frame = model_frame(formula, data, drop_first=True, **frame_options)
        specification = specify(frame, "gaussian" if family is None else family, control, start)
        model = GLMModel(frame, specification)
    else:
        model = as_model(formula, "formula")
        if model.choices is not None:
            for_r = "cv_glm(s.best_fit) gives R's number, and " * hasattr(formula, "best_fit")
            raise InputTypeError(
                "This model was chosen on these rows, and cv_glm would flatter it by ignoring "
                f"that. For such a result s, {for_r}assess(s, rp.kfold(10)) gives the honest one, "
                "by choosing again in each training set."
            )
        _refuse_with_a_fit(data=data, family=family, control=control, start=start, **frame_options)
    measure = _as_measure(cost, model)
    if folds is None:
        k = _number_of_folds(k, model.n)
        codes = labels = stream(seed).sample_rows(-(-model.n // k) * k, model.n) % k
        splits = Splits.from_folds(codes, k)
    else:
        given = GivenFolds.of("folds", folds, model)
        if k is not None and k != len(given.labels):
            raise InputError(f"k is {k}, but folds has {len(given.labels)} labels. Leave k out.")
        k, labels, splits = (
            len(given.labels),
            given.labels[given.codes],
            next(given.draw(model.n, seed)),
        )

    filled = splits.test_sizes > 0
    if not filled.all():
        splits = splits[np.flatnonzero(filled)]
    if len(splits) < 2:
        raise InputError("The draw put every row in one fold. Use another seed or a larger k.")
    full_fit_warnings: tuple[str, ...] = ()
    if isinstance(formula, str) and isinstance(model, GLMModel):
        if len(frame.column_names) > _QUICK_TO_FIT:
            # Such a design often has an ID for a factor, which is refused here before a slow fit.
            next(frame.by_training_set(splits, everywhere=True, span_only=True))
        full_fit_warnings = (*specification.response.warnings, *model.solver.solution.warnings)
    scorer: Scorer[list[Scores]] = (
        LossScorer([measure]) if isinstance(measure, Loss) else replace(_COST, metrics=[measure])
    )
    wanted = Wanted.SQUARED_ERROR if measure == losses.squared else Wanted.EVERYWHERE
    outcome = run([model], [splits], k, wanted, scorer, n_jobs=n_jobs, one_row_each=k == model.n)
    scores = Scores.join([block[0] for block in outcome.scores[0]])
    fitted = fitted_for(measure, model)
    if isinstance(measure, Loss):
        errors = split_means(splits, scores.held_out, None)
        apparent = float(row_losses(measure, model.y, fitted, "all rows").mean())
    else:
        errors = scores.held_out
        apparent = _COST.value(measure, model.y, slice(None), fitted, "all rows")
    outcome.announce([model], full_fit_warnings)

    assert scores.all_rows is not None
    shares = splits.test_sizes / model.n
    raw = float(dot(shares, errors))
    fold_errors, predictions = np.full(k, np.nan), np.empty_like(model.fitted)
    fold_errors[filled], predictions[splits.test_rows] = errors, scores.predictions
    binary = len(model.classes or ()) == 2
    cut = 0.0 if model.gives == "rank" else 0.5
    return CVResult(
        Delta(raw, raw + float(dot(shares, apparent - scores.all_rows))),
        k,
        read_only(labels),
        read_only(fold_errors),
        read_only(predictions),
        _cost_name(measure, model),
        float(np.mean((predictions > cut) != model.y)) if binary else None,
        model,
        measure,
        replace(splits),
        folds is not None,
    )


def _refuse_with_a_fit(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise InputTypeError(
                f"A fit brings its own {name}, so cv_glm(fit, ...) does not take it. "
                "Pass k, cost and seed by name."
            )


def _as_measure(cost: Any, model: Model) -> Loss | Metric:
    is_function = callable(cost) and not isinstance(cost, Loss)
    if is_function or (isinstance(cost, str) and built_in(cost)):
        return as_metric(cost, "cost").suited_to(model)
    return as_loss("squared" if cost is None else cost, "cost").suited_to(model)


def _cost_name(measure: Loss | Metric, model: Model) -> str:
    if isinstance(measure, Metric):
        return measure.name
    if model.classes and measure == losses.squared:
        return "Brier score (mean squared error)"
    return losses.name_of_mean(measure.name)


def _number_of_folds(asked: float | None, n: int) -> int:
    """The nearest to `asked` of round(n / j), for folds of about j rows; the larger on a tie."""
    if n < 2:
        raise InputError("Cross-validation needs at least 2 rows; there is 1.")
    if asked is None:
        return n
    if not 1 < real_number("k", asked) <= n:
        raise InputError(
            f"k must be from 2 to the number of rows, {n}; got {asked}. "
            "Leave it out for leave-one-out."
        )
    whole = round(asked)
    even = [round(n / min(max(size, 1), n // 2)) for size in (n // whole, n // whole + 1)]
    k = min(even, key=lambda folds: abs(folds - whole))
    if k != asked:
        warn(f"k has been set to {k}, as R does to divide {n} rows evenly; {asked} was asked for.")
    return k
