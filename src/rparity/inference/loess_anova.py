"""`anova`: approximate F tests between loess fits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, read_only
from rparity.display import Printable, aligned, number
from rparity.errors import InputError
from rparity.models.loess.results import LoessFit
from rparity.tails import f_tail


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


def compare_smoothers(fits: Sequence[LoessFit]) -> Anova:
    """Test each fit against the one before, on the scale of the one with the largest ENP."""
    for fit in fits:
        fit._statistics.require("anova")
    if len(fits) < 2:
        raise InputError(f"anova needs at least two fits to compare; got {len(fits)}.")
    enp, s, one, two = np.array([(f.enp, f.s, f.one_delta, f.two_delta) for f in fits]).T
    largest = fits[enp.argsort(kind="stable")[-1]]
    rss = s**2 * one
    rss_step, one_step, two_step = np.abs(np.diff([rss, one, two], prepend=np.nan))
    with np.errstate(all="ignore"):
        f_value, df = rss_step / one_step / largest.s**2, one_step**2 / two_step
    p_value = f_tail(f_value, df, largest.df)
    enp, rss, f_value, p_value, df = map(read_only, (enp, rss, f_value, p_value, df))
    return Anova(tuple(f._description for f in fits), enp, rss, f_value, p_value, df, largest.df)
