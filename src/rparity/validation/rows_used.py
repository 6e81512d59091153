"""What every validation result says about the rows behind it."""

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.models.contract import Model


class RowsUsed:
    _model: Model

    @property
    def y(self) -> FloatArray:
        """The response as it was scored, with classes coded from 0."""
        return read_only(self._model.y)

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self._model.n

    @property
    def rows(self) -> IntArray:
        """Their 0-based positions in the data; for a statsmodels fit, their integer index."""
        labels = self._model.index_labels
        return read_only(self._model.rows if labels is None else labels)

    @property
    def n_dropped(self) -> int:
        """How many rows were left out, as missing or not in the subset."""
        model, labels = self._model, self._model.index_labels
        return max(model.n_dropped, 0 if labels is None else int(labels.max()) + 1 - model.n)
