"""`confusion_matrix`: a table of predicted against true classes, with caret's statistics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from rparity.arrays import FloatArray, IntArray, as_floats
from rparity.data.factors import Factor, factor_of_numbers, level_name, number_label
from rparity.display import Printable
from rparity.errors import InputError, InputTypeError, one_of, real_number
from rparity.inference.tables import formatted, grid, p_values_text
from rparity.keywords import checks_keywords
from rparity.r_packages.strata import stratifying_column
from rparity.typing import Vector

#: The statistics that each mode leaves out of the printout.
_HIDDEN = {
    "sens_spec": ["Precision", "Recall", "F1"],
    "prec_recall": ["Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"],
    "everything": [],
}
#: The table has the square of this many cells.
_MOST_CLASSES = 5_000
_DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Printable):
    """What `confusion_matrix` returns. It prints as in caret."""

    #: The counts, with a row for each predicted class and a column for each true one.
    table: pd.DataFrame
    #: Accuracy with its exact 95% interval and its test against the largest class, kappa, and
    #: McNemar's test of symmetry.
    overall: pd.Series[float]
    #: The statistics of the positive class; with more than two classes, a row for each.
    by_class: pd.Series[float] | pd.DataFrame
    #: The class that counts as the event, if there are two.
    positive: str | None
    #: Which statistics are printed.
    mode: str

    def __str__(self) -> str:
        shown = {name: _rounded(value) for name, value in self.overall.items()}
        tests = p_values_text(self.overall.iloc[-2:], _DIGITS, "NA")
        lines = [
            ("Accuracy", shown["Accuracy"]),
            ("95% CI", f"({shown['AccuracyLower']}, {shown['AccuracyUpper']})"),
            ("No Information Rate", shown["AccuracyNull"]),
            ("P-Value [Acc > NIR]", tests[0]),
            None,
            ("Kappa", shown["Kappa"]),
            None,
            ("Mcnemar's Test P-Value", tests[1]),
        ]
        heading = f"Confusion Matrix and Statistics\n\n{_table_text(self.table)}\n\n"
        if isinstance(self.by_class, pd.Series):
            kept = self.by_class.drop(_HIDDEN[self.mode])
            lines += [None, *zip(kept.index, formatted(kept, _DIGITS), strict=True), None]
            return heading + _listed([*lines, ("'Positive' Class", str(self.positive))])
        table = self.by_class.drop(columns=_HIDDEN[self.mode])
        columns = ((str(name), formatted(row, _DIGITS)) for name, row in table.iterrows())
        by_class = grid(table.columns, columns)
        return (
            f"{heading}Overall Statistics\n\n{_listed(lines)}\n\nStatistics by Class:\n\n{by_class}"
        )


@checks_keywords
def confusion_matrix(
    data: Vector | pd.DataFrame,
    reference: Vector | None = None,
    positive: str | int | None = None,
    *,
    prevalence: float | Mapping[str, float] | None = None,
    mode: Literal["sens_spec", "prec_recall", "everything"] = "sens_spec",
    dnn: Sequence[str] = ("Prediction", "Reference"),
) -> ConfusionMatrix:
    """Tabulate predicted against true classes, as caret's `confusionMatrix` does.

    Parameters
    ----------
    data
        The predicted classes. Or a table of counts with the predictions in its rows, such as
        `pd.crosstab(predicted, truth)`.
    reference
        The true classes, whose levels give the order. A pair with a missing value is left out.
    positive
        Of two classes, the event. The default is the first, as in caret.
    prevalence
        For the predictive values, in place of the share in `reference`: that of the positive
        class, or with more than two classes a dict of them all.
    mode
        Whether to print sensitivity and specificity, precision and recall, or everything.
    dnn
        The titles of the table's rows and columns.

    Returns
    -------
    ConfusionMatrix
        With `table`, `overall` and `by_class`, under caret's names.

    See Also
    --------
    rparity.threshold_curve : Sensitivity and specificity at every threshold.

    References
    ----------
    Kuhn, M. (2008). Building predictive models in R using the caret package. *Journal of
    Statistical Software* 28(5).

    Examples
    --------
    >>> import rparity as rp
    >>> result = rp.caret.confusion_matrix(list("aabbb"), list("aaabb"), positive="b")
    >>> float(result.overall["Accuracy"]), float(result.by_class["Sensitivity"])
    (0.8, 1.0)
    """
    one_of("mode", mode, _HIDDEN)
    if np.shape(dnn) != (2,):
        raise InputError(f"dnn must be two titles, for the rows and the columns; got {dnn!r}.")
    if isinstance(reference, str) and np.ndim(data) == 2:
        reference, positive = None, reference  # for a table, caret has it in second place
    counts, classes = _from_table(data) if reference is None else _tabulated(data, reference)
    if len(classes) < 2 or not counts.any():
        raise InputError(
            f"A confusion matrix needs rows and at least two classes; got {list(classes)}. Give "
            "reference as a categorical with all its levels."
        )
    event = classes[0] if positive is None else one_of("positive", level_name(positive), classes)
    table = pd.DataFrame(counts, pd.Index(classes, name=dnn[0]), pd.Index(classes, name=dnn[1]))
    by_class = _by_class(counts, _prevalences(prevalence, counts, classes))
    if len(classes) == 2:
        statistics = pd.Series({name: v[classes.index(event)] for name, v in by_class.items()})
        return ConfusionMatrix(table, _overall(counts), statistics, event, mode)
    rows = pd.DataFrame(by_class, [f"Class: {name}" for name in classes])
    return ConfusionMatrix(table, _overall(counts), rows, None, mode)


def _classes(name: str, values: Any) -> Factor:
    column = stratifying_column(name, values)
    if not isinstance(column, Factor):
        if (column % 1 > 0).any():
            raise InputError(
                f"{name} must hold classes, but has numbers such as {column[column % 1 > 0][0]:g}. "
                "Turn probabilities into classes first."
            )
        column = factor_of_numbers(column)
    if len(column.levels) > _MOST_CLASSES:
        raise InputError(f"{name} has more than the limit of {_MOST_CLASSES:,} classes.")
    return column


def _tabulated(data: Any, reference: Any) -> tuple[IntArray, tuple[str, ...]]:
    predicted, truth = _classes("data", data), _classes("reference", reference)
    if len(predicted) != len(truth):
        raise InputError(f"data has {len(predicted)} values, but reference has {len(truth)}.")
    # Plain text has no level for a class that it happens to lack, but a categorical has.
    declared = [isinstance(getattr(v, "dtype", 0), pd.CategoricalDtype) for v in (data, reference)]
    if declared == [True, False] and set(truth.levels) < set(predicted.levels):
        truth = truth.with_levels(predicted.levels)
    if unknown := [name for name in predicted.used_levels() if name not in truth.levels]:
        raise InputError(
            f"data has the class {unknown[0]!r}, which is not among those of reference "
            f"({', '.join(truth.levels[:10])}). Give both as categoricals with the same levels."
        )
    k, codes = len(truth.levels), predicted.codes_in(truth.levels)
    cells = (codes * k + truth.codes)[(codes >= 0) & (truth.codes >= 0)]
    return np.bincount(cells, minlength=k * k).reshape(k, k), truth.levels


def _from_table(
    data: ArrayLike | pd.Categorical | pd.DataFrame,
) -> tuple[IntArray, tuple[str, ...]]:
    if np.ndim(data) != 2:
        raise InputTypeError(
            "Give reference, the true classes; or give data as a table of counts. For the held-out "
            'rows of train, set save_predictions="final" and pass fit.pred.pred, fit.pred.obs.'
        )
    table = pd.DataFrame(data).rename(index=level_name, columns=level_name)  # type: ignore[arg-type]
    # pd.crosstab has no row for a class that was never predicted.
    is_labelled = isinstance(data, pd.DataFrame) and table.index.isin(table.columns).all()
    is_unique = table.index.is_unique and table.columns.is_unique
    if not (is_unique and (is_labelled or table.index.equals(table.columns))):
        raise InputError(
            f"The table must have the same classes in its rows ({', '.join(table.index[:10])}) "
            f"and its columns ({', '.join(table.columns[:10])})."
        )
    counts = as_floats("The table", table.reindex(table.columns, fill_value=0))
    if not (np.isfinite(counts).all() and (counts >= 0).all() and (counts % 1 == 0).all()):
        raise InputError("The table must hold counts: whole numbers of 0 or more.")
    # `margins=True` of pd.crosstab would pass for one more class.
    if table.columns[-1] == "All" and (counts[-1] == counts[:-1].sum(axis=0)).all():
        raise InputError('The table has its totals as the class "All". Make it without margins.')
    return counts.astype(np.intp), tuple(table.columns)


def _prevalences(given: Any, counts: IntArray, classes: tuple[str, ...]) -> FloatArray:
    if given is None:
        return counts.sum(axis=0) / counts.sum()
    if len(classes) == 2:
        shares = [given, given]  # only that of the positive class is read
    else:
        named = {level_name(k): v for k, v in given.items()} if hasattr(given, "items") else {}
        if named.keys() != set(classes):
            raise InputError(f"prevalence must be a dict with the keys {', '.join(classes)}.")
        shares = [named[name] for name in classes]
    if not all(0 <= real_number("prevalence", share) <= 1 for share in shares):
        raise InputError(f"prevalence must lie from 0 to 1; got {given!r}.")
    return np.array(shares, dtype=float)


@np.errstate(all="ignore")
def _overall(counts: IntArray) -> pd.Series[float]:
    n, right = counts.sum(), counts.trace()
    truth, predicted = counts.sum(axis=0) / n, counts.sum(axis=1) / n
    chance, (above, below) = truth @ predicted, np.triu_indices(len(counts), 1)
    gaps = np.abs(counts[above, below] - counts[below, above]).astype(float)
    if len(counts) == 2 and gaps[0]:
        gaps -= 1  # the continuity correction
    asymmetry = (gaps**2 / (counts[above, below] + counts[below, above])).sum()
    wrong = n - right
    return pd.Series(
        {
            "Accuracy": right / n,
            "Kappa": (right / n - chance) / (1 - chance),
            # Clopper and Pearson's interval, and the binomial tail, through the beta distribution.
            "AccuracyLower": special.betaincinv(right, wrong + 1, 0.025) if right else 0.0,
            "AccuracyUpper": special.betaincinv(right + 1, wrong, 0.975) if wrong else 1.0,
            "AccuracyNull": truth.max(),
            "AccuracyPValue": special.betainc(right, wrong + 1, truth.max()) if right else 1.0,
            "McnemarPValue": special.chdtrc(len(gaps), asymmetry),
        }
    )


@np.errstate(all="ignore")
def _by_class(counts: IntArray, prevalence: FloatArray) -> dict[str, FloatArray]:
    """Each class against all the others."""
    n, hits, truth, predicted = counts.sum(), counts.diagonal(), counts.sum(0), counts.sum(1)
    sensitivity, precision = hits / truth, hits / predicted
    specificity = (n - truth - predicted + hits) / (n - truth)
    found, cleared = sensitivity * prevalence, specificity * (1 - prevalence)
    return {
        "Sensitivity": sensitivity,
        "Specificity": specificity,
        "Pos Pred Value": found / (found + (1 - specificity) * (1 - prevalence)),
        "Neg Pred Value": cleared / (cleared + (1 - sensitivity) * prevalence),
        "Precision": precision,
        "Recall": sensitivity,
        "F1": 2 * precision * sensitivity / (precision + sensitivity),
        "Prevalence": prevalence,
        "Detection Rate": hits / n,
        "Detection Prevalence": predicted / n,
        "Balanced Accuracy": (sensitivity + specificity) / 2,
    }


def _rounded(value: float) -> str:
    return "NA" if np.isnan(value) else number_label(float(np.round(value, _DIGITS)))


def _listed(lines: Sequence[tuple[str, str] | None]) -> str:
    width = 1 + max(len(line[0]) for line in lines if line)
    return "\n".join(f"{line[0]:>{width}} : {line[1]}" if line else "" for line in lines)


def _table_text(table: pd.DataFrame) -> str:
    """A two-way table as R prints one."""
    title, longest = str(table.index.name), max(map(len, table.index))
    width, digits = max(len(title), longest + 2), len(str(table.to_numpy().max()))
    labels = pd.Index([name.ljust(longest).rjust(width) for name in table.index])
    body = grid(labels, ((str(k), [f"{v:{digits}}" for v in table[k]]) for k in table.columns))
    return f"{'':{width}}{table.columns.name}\n{title:{width}}{body[width:]}"
