"""Three data sets from R packages, as R has them. NOTICE.md gives their sources and terms."""

from pathlib import Path

import pandas as pd

from rparity.data.files.delimited import EXACT_FLOATS
from rparity.errors import one_of

__all__ = ["load", "names"]

# Each data set's factors. Their levels, used or not, are in R's order in NAME.COLUMN.levels.
_FACTORS = {"Auto": ["name"], "BostonHousing": ["chas"], "cholost": []}
_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The names that `load` takes.

    Returns
    -------
    list of str

    Examples
    --------
    >>> names()
    ['Auto', 'BostonHousing', 'cholost']
    """
    return list(_FACTORS)


def load(name: str) -> pd.DataFrame:
    """Load a bundled data set.

    Parameters
    ----------
    name : {"Auto", "BostonHousing", "cholost"}
        Its name in the R package ISLR, mlbench or bootstrap.

    Returns
    -------
    pandas.DataFrame
        A fresh copy, with rows numbered from 0. Numbers are floats, and factors are categoricals
        with R's levels in R's order.

    See Also
    --------
    read_data : Read your own file.

    Notes
    -----
    BostonHousing is here to reproduce published results. Its column `b` builds in the assumption
    that a town's racial make-up drives its house prices; do not use it to study housing.

    Examples
    --------
    >>> load("BostonHousing").shape
    (506, 14)
    """
    factors = {
        column: pd.CategoricalDtype(
            (_FOLDER / f"{name}.{column}.levels").read_text("utf-8").splitlines()
        )
        for column in _FACTORS[one_of("name", name, _FACTORS)]
    }
    frame = pd.read_csv(_FOLDER / f"{name}.csv", dtype=factors, **EXACT_FLOATS)
    return frame.astype({column: float for column in frame if column not in factors})
