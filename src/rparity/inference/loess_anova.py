"""`anova`: approximate F tests between loess fits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, read_only
from rparity.display import Printable, aligned, number
from rparity.errors import InputError, InputTypeError
from rparity.models.loess.results import LoessFit


@dataclass(frozen=True, eq=False, repr=False)
class Anova(Printable):
    """What `anova` returns. Each fit is tested against the one before, so the first has NaN."""

    #: Each fit's description, equivalent number of parameters and residual sum of squares.
    models: tuple[str, ...]
    enp: FloatArray
    rss: FloatArray
    #: The tests, and their degrees of freedom.
    f_value: FloatArray
    p_value: FloatArray
    df_numerator: FloatArray
    df_denominator: float

    @property
    def table(self) -> pd.DataFrame:
        """R's table, which rounds ENP to two decimals."""
        columns = self.enp.round(2), self.rss, self.f_value, self.p_value
        return pd.DataFrame(np.column_stack(columns), columns=["ENP", "RSS", "F-value", "Pr(>F)"])

    def __str__(self) -> str:
        table = self.table
        heading = [f"Model {k}: {model}" for k, model in enumerate(self.models, 1)]
        cells = [
            [str(k), *("" if np.isnan(value) else number(value, 5) for value in row)]
            for k, row in enumerate(table.to_numpy(), 1)
        ]
        df = f"Analysis of variance: denominator df {number(round(self.df_denominator, 2))}"
        return "\n".join([*heading, df, aligned([["", *table.columns], *cells])])


def anova(*fits: LoessFit) -> Anova:
    """Test each loess against the one before it, as R's `anova` does.

    The fits must be to the same response and rows. The scale is that of the fit with the largest
    equivalent number of parameters.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> smooth, rough = (rp.loess("mpg ~ horsepower", auto, span=s) for s in (0.9, 0.3))
    >>> rp.anova(smooth, rough).p_value.round(4)
    array([   nan, 0.0035])
    """
    from scipy.special import fdtrc

    for fit in fits:
        if not isinstance(fit, LoessFit):
            raise InputTypeError(
                f"anova compares fits from loess, each as an argument; got {type(fit).__name__}. "
                "For other models, use compare or criteria."
            )
        fit._statistics.require("anova")
    if len(fits) < 2:
        raise InputError(f"anova needs at least two fits to compare; got {len(fits)}.")
    for k, fit in enumerate(fits[1:], 2):
        if not np.array_equal(fit.y, fits[0].y):
            raise InputError(
                f"anova needs fits to the same response and rows, but model {k} ({fit.formula}, "
                f"{fit.n:,} rows) differs from model 1 ({fits[0].formula}, {fits[0].n:,} rows). "
                "If values are missing, drop those rows before fitting."
            )
    enp, s, one, two = np.array([(f.enp, f.s, f.one_delta, f.two_delta) for f in fits]).T
    largest = fits[enp.argsort(kind="stable")[-1]]
    rss = s**2 * one
    rss_step, one_step, two_step = np.abs(np.diff([rss, one, two], prepend=np.nan))
    with np.errstate(all="ignore"):
        f_value, df = rss_step / one_step / largest.s**2, one_step**2 / two_step
    columns = map(read_only, (enp, rss, f_value, fdtrc(df, largest.df, f_value), df))
    enp, rss, f_value, p_value, df = columns
    return Anova(tuple(f._description for f in fits), enp, rss, f_value, p_value, df, largest.df)
