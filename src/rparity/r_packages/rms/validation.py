"""rms's `validate`."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from rparity.display import Printable, aligned
from rparity.keywords import checks_keywords
from rparity.r_packages.rms.indexes import LINEAR, LOGISTIC, linear_indexes, logistic_indexes
from rparity.r_packages.rms.optimism import correct
from rparity.r_packages.rms.refits import rms_model
from rparity.validation.assessment import choice_lines
from rparity.validation.fit_arguments import FitLike
from rparity.validation.plans import Seed


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Printable):
    """What `validate` returns."""

    #: A row for each index, with rms's columns. `n` counts the refits that gave the index.
    table: pd.DataFrame
    #: For the result of `step`: the share of refits that chose each term.
    chosen: pd.Series[float] | None
    _heading: str

    def __str__(self) -> str:
        def cells(row: pd.Series[float]) -> list[str]:
            shown = ["NA" if value != value else f"{value:z.4f}" for value in row.drop("n")]
            return [*shown, f"{row['n']:.0f}"]

        rows = ([str(name), *cells(row)] for name, row in self.table.iterrows())
        table = aligned([["", *self.table.columns], *rows])
        return "\n".join([f"validate: {self._heading}", table, *choice_lines(self.chosen)])


@checks_keywords
def validate(
    fit: FitLike,
    b: int = 40,
    method: str = "boot",
    *,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Validation:
    """Correct a model's discrimination and calibration for overfitting, as rms's `validate` does.

    Parameters
    ----------
    fit
        A logistic `glm`, which stands for `lrm`; an `lm`, which stands for `ols`; or the result
        of `step` on either, whose choice is then repeated in each resample.
    b
        The number of resamples, or of folds.
    method
        "boot" or "crossvalidation".
    seed, n_jobs
        As for `assess`.

    Returns
    -------
    Validation
        Its `table` has each index as fitted, its optimism, and its corrected value with 95%
        limits. The AUC is (Dxy + 1) / 2.

    See Also
    --------
    calibrate : The calibration curve, corrected in the same way.

    References
    ----------
    Harrell (2015). Regression Modeling Strategies, second edition, sections 5.3 and 10.9.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.glm("I(origin == 1) ~ weight + mpg", rp.datasets.load("Auto"), family="binomial")
    >>> slope = rp.rms.validate(fit, seed=1).table.loc["Slope"]
    >>> bool(slope["index.corrected"] < slope["index.orig"] == 1)
    True
    """
    model = rms_model(fit)
    indexes, names = (logistic_indexes, LOGISTIC) if model.is_logistic else (linear_indexes, LINEAR)
    found = correct(model, indexes, b, method, seed, n_jobs)
    return Validation(found.table.set_axis(list(names)), found.chosen, found.heading)
