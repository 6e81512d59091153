"""Names for the kinds of argument that the public functions take."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike


class PolarsFrame(Protocol):
    """A polars frame, known by its method because polars need not be installed."""

    def get_columns(self) -> list[Any]: ...


#: A pandas or polars frame, or a dict of columns.
Data: TypeAlias = pd.DataFrame | PolarsFrame | Mapping[str, Any]
#: One value a row: a list, an array, or a column of a frame.
Vector: TypeAlias = ArrayLike | pd.Categorical
#: R text to evaluate in the data, such as "log(exposure)", or the values themselves.
RowArgument: TypeAlias = str | ArrayLike
#: A scheme such as "contr.sum" for each named factor, or one for all unordered factors.
Contrasts: TypeAlias = Mapping[str, str] | str
