"""Finds the column that a formula's name means, or says why there is none."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from rparity.data.column_names import make_names
from rparity.data.frames import Table
from rparity.errors import FormulaError, did_you_mean
from rparity.formula.parser import parse
from rparity.formula.syntax import Name, names_in, spelled, walk

#: What R's readers call the unnamed first column that write.csv writes.
_ROW_NAME_COLUMNS = ("X", "X1", "...1")


def pasted_names(names: Iterable[str]) -> dict[str, str]:
    """From each name that R's `read.csv` would give to just one of these, to that one."""
    pairs = [(make_names([name])[0], name) for name in names]
    claims = Counter(pasted for pasted, _ in pairs)
    return {pasted: name for pasted, name in pairs if claims[pasted] == 1 and pasted != name}


class FormulaTable(Table):
    """A table in which `volatile.acidity`, pasted from R, finds the column `volatile acidity`."""

    @cached_property
    def _pasted(self) -> dict[str, str]:
        return pasted_names(self.names)

    def __contains__(self, name: str) -> bool:
        if name not in self._positions and name in self._pasted:
            self._positions[name] = self._positions[self._pasted[name]]
        return name in self._positions

    @property
    def index_names(self) -> list[object]:
        """The names of a pandas frame's index."""
        return list(getattr(getattr(self._data, "index", None), "names", ()))

    def names_for(self, formula: str) -> tuple[str, ...]:
        """The columns as a formula spells them, so that its dot stands for each only once."""
        if "." not in formula or "." not in (written := names_in(parse(formula))):
            return self.names
        renamed = {self._pasted[n]: n for n in written if n not in (".", *self.names) and n in self}
        for node in walk(parse(formula)) if renamed else ():
            if isinstance(node, Name) and node.name in renamed:
                raise node.error(f"This column is also written {renamed[node.name]}. Keep to one.")
        return tuple(renamed.get(name, name) for name in self.names)


def unknown_column(node: Name, names: Iterable[str], argument: str) -> FormulaError:
    """The error for a name that is not among the columns `names`."""
    alike = [name for name in names if make_names([name]) == [node.name]]
    if isinstance(names, FormulaTable) and node.name in names.index_names:
        hint = " It is the frame's index, which formulas do not see. Call .reset_index() to use it."
    elif alike:
        hint = f" It could mean {' or '.join(map(spelled, alike[:3]))}; write one in backticks."
    elif node.name in _ROW_NAME_COLUMNS and node.name.lower() not in names:
        hint = (
            " If R read it from a file's unnamed first column, read_data has made that the index, "
            f"which a dot leaves out anyway. Then take {node.text} out of the formula."
        )
    elif argument == "newdata":
        hint = did_you_mean(node.name, names) or " It needs every column that the fit read."
    else:
        hint = did_you_mean(node.name, names) or (
            " A formula sees only the columns of data; put a Python value in with an f-string."
        )
    return node.error(f"{argument} has no column {node.name!r}.{hint}")
