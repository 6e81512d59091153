"""What `regsubsets` returns: leaps' summary, coefficients and plot, and predictions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.display import Printable, aligned, counted, number, rows_used
from rparity.errors import InputError, InputTypeError, one_of, whole_number
from rparity.inference.tables import formatted
from rparity.keywords import checks_keywords
from rparity.models.contract import Likelihood, Model
from rparity.models.fits import Assessable
from rparity.models.glm.specification import specification_on
from rparity.selection.subsets.matrix_input import Matrix, named_columns
from rparity.selection.subsets.model import SubsetModel, SubsetProblem
from rparity.selection.subsets.search import BestSubsets, SubsetFit
from rparity.typing import Data

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CRITERIA = {"bic": "BIC", "cp": "Cp", "adjr2": "Adjusted R-squared", "rsq": "R-squared"}


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Printable, Assessable):
    """What `regsubsets` returns. A size counts the columns forced in, but not the intercept."""

    _problem: SubsetProblem
    _found: BestSubsets

    @property
    def which(self) -> pd.DataFrame:
        """R's `summary(fit)$which`: a row a subset, labelled by size, True at its columns."""
        has = np.zeros((len(self._fits), len(self._names)), dtype=bool)
        for row, fit in zip(has, self._fits, strict=True):
            row[fit.columns] = True
        return pd.DataFrame(has[:, self._shown], self._sizes, self._names[self._shown])

    @property
    @np.errstate(all="ignore")
    def table(self) -> pd.DataFrame:
        """The rest of R's summary, on the same rows: rsq, rss, adjr2, cp and bic."""
        problem, found, n = self._problem, self._found, self._problem.frame.n
        rss = np.array([fit.rss for fit in self._fits])
        used = np.array([len(fit.columns) for fit in self._fits])
        unexplained = rss / found.null_rss
        # leaps counts every column that is not forced out, even a dependent one.
        df = n - int((problem.forced(problem.frame) <= 0).sum())
        df = df if df > 0 else n - len(self._names) + len(found.dependent)
        variance = found.full_rss / df if df > 0 and found.full_rss else np.nan
        columns = {
            "rsq": 1 - unexplained,
            "rss": rss,
            "adjr2": 1 - unexplained * (n - problem.search.intercept) / (n - used),
            "cp": rss / variance - n + 2 * used,
            "bic": n * np.log(unexplained) + used * np.log(n),
        }
        return pd.DataFrame(columns, self._sizes)

    @checks_keywords
    def coefficients(self, size: int, *, place: int = 1) -> pd.Series[float]:
        """R's `coef` for the best subset of this size; with `nbest`, `place=2` is the runner-up."""
        fit = self._fit(size, place)
        order = np.argsort(np.argsort(self._shown)[fit.columns])
        return pd.Series(fit.coefficients[order], self._names[fit.columns[order]])

    @checks_keywords
    def vcov(self, size: int, *, place: int = 1) -> pd.DataFrame:
        """The covariance matrix of those coefficients. As in R, it ignores the search."""
        fit, names = self._fit(size, place), self.coefficients(size, place=place).index
        used, own = len(fit.columns), self._names[fit.columns]
        root = np.linalg.inv(fit.triangle[:used, :used]) / fit.lengths[:, None]
        df = self._problem.frame.n - used
        matrix = root @ root.T * (fit.rss / df if df else np.nan)
        return pd.DataFrame(matrix, own, own).loc[names, names]

    @checks_keywords
    def predict(
        self, newdata: Data | Matrix | None = None, size: int | None = None, *, place: int = 1
    ) -> FloatArray:
        """Predict new rows, or for None the rows used, from the best subset of this size.

        The rows need every variable of the formula, or every column of x. One with a missing value
        gets NaN.
        """
        frame, fit = self._problem.frame, self._fit(size, place)
        if newdata is None:
            return self._problem.means(fit, frame.matrix, frame.offset)
        if self._problem.x_names is not None:
            newdata = named_columns("newdata", newdata, self._problem.x_names)
        return self._problem.means(fit, *frame.new_matrix(cast(Data, newdata)))

    def of_size(self, size: int) -> BestSubset:
        """The model "the best subset of this size", which `assess`, `tune` and `compare` take.

        They repeat the search in each training set, and `tune` does so once for all its sizes.
        """
        return BestSubset(self, len(self._fit(size, 1).columns) - self._problem.search.intercept)

    @checks_keywords
    def plot(
        self,
        ax: Axes | None = None,
        *,
        scale: Literal["bic", "Cp", "cp", "adjr2", "r2", "rsq"] = "bic",
    ) -> Axes:
        """R's plot: a row a subset, the best by `scale` on top, filled where it has a column."""
        from rparity.plots.selection import subset_grid

        spellings = {"Cp": "cp", "r2": "rsq"}
        name = spellings.get(one_of("scale", scale, [*_CRITERIA, *spellings]), scale)
        values = self.table[name].to_numpy()
        order = np.argsort(values if name in ("bic", "cp") else -values, kind="stable")
        return subset_grid(self.which.iloc[order], values[order], _CRITERIA[name], ax)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # R users will look for `summary(fit)$bic`.
            is_summary = name in ("summary", "outmat", "rss", *_CRITERIA)
            hint = " R's summary is .which and the columns of .table." * is_summary
            raise AttributeError(f"The result of regsubsets has no attribute {name!r}.{hint}")

    def __str__(self) -> str:
        frame, table, which = self._problem.frame, self.table, self.which
        which = which.iloc[:, int(self._problem.search.intercept) :]
        cells = zip(map(str, table.index), *(formatted(table[name]) for name in table), strict=True)
        members = ["columns", *(", ".join(which.columns[row]) for row in which.to_numpy())]
        lines = aligned([["size", *table.columns], *cells]).splitlines()
        heading = (
            f"regsubsets: {frame.formula}, {self._problem.search.method} search of "
            f"{counted(which.shape[1], 'column')}, {rows_used(frame.n, frame.n_dropped)}"
        )
        return "\n".join([heading, *map("  ".join, zip(lines, members, strict=True))])

    @property
    def _model(self) -> Model:
        raise InputTypeError(
            "A regsubsets result has a model of each size. Name one, as in "
            "assess(s.of_size(3), plan), or let tune(s.of_size, sizes, plan) choose."
        )

    @cached_property
    def _for_validation(self) -> SubsetProblem:
        """One for all sizes, which is how `tune` knows that they share a search."""
        problem, frame = self._problem, self._problem.frame.for_validation()
        if frame is problem.frame:
            return problem
        specification = specification_on(frame, problem.specification)
        return replace(problem, frame=frame, specification=specification)

    def _fit(self, size: int | None, place: int) -> SubsetFit:
        by_size = self._found.by_size
        if size is None:
            raise InputTypeError("Give the size of the subset, as in predict(newdata, 3).")
        if (fits := by_size.get(whole_number("size", size))) is None:
            raise InputError(
                f"size must be from {min(by_size)} to {max(by_size)}, the sizes that were "
                f"searched; got {size!r}. nvmax sets the largest."
            )
        if whole_number("place", place, 1) > len(fits):
            raise InputError(
                f"place must be at most {len(fits)}, the number of subsets kept of that size; got "
                f"{place!r}. nbest sets how many are kept."
            )
        return fits[int(place) - 1]

    @cached_property
    def _fits(self) -> list[SubsetFit]:
        return [fit for fits in self._found.by_size.values() for fit in fits]

    @property
    def _sizes(self) -> pd.Index[int]:
        return pd.Index([s for s, fits in self._found.by_size.items() for _ in fits], name="size")

    @cached_property
    def _names(self) -> pd.Index[str]:
        return pd.Index(self._problem.names(self._problem.frame))

    @cached_property
    def _shown(self) -> IntArray:
        """leaps lists the columns forced in first and those forced out last.

        But if it has had to move a dependent column back, it lists them in the design's order.
        """
        forced = self._problem.forced(self._problem.frame)
        order = np.argsort(forced, kind="stable")
        belongs_last = (np.isin(order, self._found.dependent) | (forced[order] > 0)).astype(int)
        return np.sort(order) if (np.diff(belongs_last) < 0).any() else order


@dataclass(frozen=True, eq=False, repr=False)
class BestSubset(Printable, Assessable):
    """What `of_size` returns: the best subset of a size, found again in each training set.

    Attributes
    ----------
    size : int
        The number of columns, without the intercept.
    """

    _subsets: Subsets
    size: int

    @property
    def coefficients(self) -> pd.Series[float]:
        """Those of the subset found on all rows."""
        return self._subsets.coefficients(self.size)

    @checks_keywords
    def predict(self, newdata: Data | Matrix | None = None) -> FloatArray:
        """Its predictions for new rows, or for the rows used."""
        return self._subsets.predict(newdata, self.size)

    def __str__(self) -> str:
        problem = self._subsets._problem
        heading = (
            f"The best {counted(self.size, 'column')} of {problem.frame.formula}, by "
            f"{problem.search.method} search"
        )
        cells = [(f"  {name}", number(value)) for name, value in self.coefficients.items()]
        return f"{heading}\n{aligned(cells)}"

    @property
    def _likelihood(self) -> Likelihood:
        return self._subsets._problem.likelihood(self._subsets._fit(self.size, 1))

    @cached_property
    def _model(self) -> SubsetModel:
        subsets, problem = self._subsets, self._subsets._for_validation
        found = subsets._fit(self.size, 1) if problem is subsets._problem else None
        return SubsetModel(problem, self.size, found)
