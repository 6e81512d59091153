"""Data frames in .rds and .RData files.

rdata parses the file. Only the chosen frame is converted, and here: rdata's own conversion stops
at objects that it does not know, such as some saved models, and loses dates and matrix columns.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import BoolArray, FloatArray
from rparity.data.column_names import labelled_frame
from rparity.data.frames import CONTRASTS
from rparity.errors import InputError, one_of

_VECTORS = ("LGL", "INT", "REAL", "STR")
NA_PAYLOAD = 1954


def is_na(doubles: FloatArray) -> BoolArray:
    """Where a double is R's NA: the NaN whose low 32 bits hold `NA_PAYLOAD`."""
    return np.isnan(doubles) & ((doubles.view(np.uint64) & 0xFFFF_FFFF) == NA_PAYLOAD)


def read_r_file(
    content: bytes, name: str | None, encoding: str | None, check_names: bool
) -> pd.DataFrame:
    """The file's only data frame or else its only matrix, or the one called `name`."""
    from rparity.data.files.r_parsing import parse  # rdata takes a while to load.

    parsed = parse(content)
    reader = _FrameBuilder(encoding or parsed.extra.encoding or "utf-8")
    return reader.frame(reader.choose(parsed.object, name), check_names)


def _kind(node: Any) -> str:
    return node.info.type.name


class _FrameBuilder:
    """Turns rdata's parse tree into pandas objects. `encoding` is that of unmarked text."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def choose(self, root: Any, name: str | None) -> Any:
        if _kind(root) == "LIST":
            objects = self.pairs(root)
        elif _kind(root) == "VEC" and not self.is_table(root) and not self.texts(root, "class"):
            objects = dict(zip(self.texts(root, "names"), root.value, strict=False))
        elif name is not None:
            raise InputError(f"it holds one object, with no name. Leave out name={name!r}.")
        else:
            objects = {"its object": root}
        if name is not None:
            objects = {name: objects[one_of("name", name, objects)]}
        tables = [key for key, node in objects.items() if self.is_table(node)]
        tables = [key for key in tables if _kind(objects[key]) == "VEC"] or tables
        if len(tables) > 1:
            raise InputError(
                f"it holds several tables: {', '.join(map(repr, tables))}. "
                f"Choose one, as in name={tables[0]!r}."
            )
        if not tables:
            found = "; ".join(f"{key} is {self.describe(node)}" for key, node in objects.items())
            raise InputError(
                f"found no data frame ({found[:200] or 'nothing has a name'}). "
                "In R, save one with saveRDS(as.data.frame(x), file)."
            )
        return objects[tables[0]]

    def is_table(self, node: Any) -> bool:
        if _kind(node) == "VEC":
            return "data.frame" in self.texts(node, "class")
        return _kind(node) in _VECTORS and len(self.shape(node)) == 2

    def describe(self, node: Any) -> str:
        if classes := self.texts(node, "class"):
            return f"of class {classes[0]}"
        kinds = dict.fromkeys(_VECTORS, "a vector") | {"VEC": "a list", "CLO": "a function"}
        return kinds.get(_kind(node), "of another type")

    def frame(self, node: Any, check_names: bool) -> pd.DataFrame:
        columns = list(self.columns("", node))
        if not columns:
            raise InputError("the data frame has no columns.")
        names, values = zip(*columns, strict=True)
        frame = labelled_frame(names, values, self.row_names(node), check_names)
        if _kind(node) == "VEC":
            for name, column in zip(self.texts(node, "names"), node.value, strict=True):
                if "contrasts" in self.pairs(column.attributes) and name in names:
                    stored = frame.attrs.setdefault(CONTRASTS, {})
                    stored[frame.columns[names.index(name)]] = self.contrasts(name, column)
        return frame

    def contrasts(self, name: str, factor: Any) -> dict[str, Any]:
        """What `contrasts(f) <- ...` set: a function's name, or a matrix with a row a level."""
        given, levels = self.pairs(factor.attributes)["contrasts"], self.texts(factor, "levels")
        if _kind(given) == "STR":
            return {"levels": levels, "scheme": self.strings(given)[0]}
        if _kind(given) not in _VECTORS or len(shape := self.shape(given)) != 2:
            raise InputError(f"the contrasts of {name!r} are sparse. In R, make them a matrix.")
        labels = self.pairs(given.attributes).get("dimnames")
        names = self.strings(labels.value[1]) if labels else []
        return {
            "levels": levels,
            "names": names or [str(at + 1) for at in range(shape[1])],
            "columns": np.reshape(self.vector(given), shape[::-1]).astype(float).tolist(),
        }

    def row_names(self, node: Any) -> Any:
        attributes = self.pairs(node.attributes)
        labels = attributes.get("row.names")
        if "dimnames" in attributes:
            labels = attributes["dimnames"].value[0]
        if labels is None or _kind(labels) not in _VECTORS:
            return None
        if _kind(labels) == "INT":
            # R stores 1..n as NA and the count.
            return None if np.ma.is_masked(labels.value) else self.vector(labels)
        texts = self.strings(labels)
        return None if texts == [str(row + 1) for row in range(len(texts))] else texts

    def columns(self, name: str, node: Any) -> Iterator[tuple[str, Any]]:
        """A column; or those of a frame or matrix, named as `write.csv` names them."""
        prefix = name and name + "."
        if _kind(node) == "VEC" and self.is_table(node):
            for inner, column in zip(self.texts(node, "names"), node.value, strict=True):
                yield from self.columns(prefix + (inner or ""), column)
        elif _kind(node) not in _VECTORS or len(self.shape(node)) > 2:
            raise InputError(
                f"column {name!r} is {self.describe(node)}, not one number or label a row. "
                "In R, drop or convert it, and save the frame again."
            )
        elif len(shape := self.shape(node)) < 2 or (name and shape[1] == 1):
            yield name, self.vector(node)
        else:
            (height, width), values = shape, self.vector(node)
            labels = self.pairs(node.attributes).get("dimnames")
            inner_names = self.strings(labels.value[1]) if labels else []
            for at in range(width):
                label = inner_names[at] if inner_names else f"{'' if name else 'V'}{at + 1}"
                yield f"{prefix}{label}", values[at * height : (at + 1) * height]

    def vector(self, node: Any) -> Any:
        classes = self.texts(node, "class")
        if _kind(node) == "STR":
            texts = np.array(self.strings(node), object)
            texts[pd.isna(texts) | self.declared_missing(node, texts)] = np.nan
            return pd.Series(texts).array
        values = np.ma.getdata(node.value)
        missing = np.ma.getmaskarray(node.value) | self.declared_missing(node, values)
        if "factor" in classes:
            # addNA makes NA a level of its own, which pandas does not allow.
            levels = ["NA" if level is None else level for level in self.texts(node, "levels")]
            merged, distinct = pd.factorize(np.array(levels, object))
            codes = np.append(-1, merged)[np.where(missing, 0, values)]
            return pd.Categorical.from_codes(codes, pd.Index(list(distinct)), "ordered" in classes)
        if _kind(node) == "LGL":
            truths = values.astype(bool)
            return pd.arrays.BooleanArray(truths, missing.copy()) if missing.any() else truths
        if "integer64" in classes:  # bit64 keeps integers in the bits of doubles
            values = values.astype(np.float64).view(np.int64)
            missing = values == np.iinfo(np.int64).min
        if values.dtype.kind == "i" and not missing.any():
            numbers = values.astype(np.int64)
        else:
            # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
            numbers = np.where(missing | np.isnan(values), np.nan, values)
        if "Date" in classes or "POSIXct" in classes:
            return self.times(node, numbers * (86400e6 if "Date" in classes else 1e6))
        return numbers

    def declared_missing(self, node: Any, values: Any) -> BoolArray:
        """Where a column from SPSS has a code, such as 99, that haven's `is.na` takes for NA."""
        missing = np.zeros(len(values), bool)
        if "haven_labelled_spss" in self.texts(node, "class"):
            attributes = self.pairs(node.attributes)
            if "na_values" in attributes:
                missing |= pd.Series(values).isin(self.vector(attributes["na_values"])).to_numpy()
            if "na_range" in attributes:
                missing |= (
                    pd.Series(values).between(*self.vector(attributes["na_range"])).to_numpy()
                )
        return missing

    def times(self, node: Any, microseconds: Any) -> Any:
        # Times past the range of a 64-bit count, such as Inf, become missing.
        known = np.where(np.abs(microseconds) < 9e18, microseconds.round(), np.nan)
        times = pd.DatetimeIndex(known.astype("datetime64[us]"))
        if "Date" in self.texts(node, "class"):
            return times.array
        times = times.tz_localize("UTC")
        try:
            return times.tz_convert(next(iter(self.texts(node, "tzone")), "") or "UTC").array
        except KeyError:  # a zone that only R knows; the instants are the same
            return times.array

    def shape(self, node: Any) -> list[int]:
        dimensions = self.pairs(node.attributes).get("dim")
        return [] if dimensions is None else [int(size) for size in dimensions.value]

    def pairs(self, node: Any) -> dict[Any, Any]:
        """The items of a pairlist: an object's attributes, or the objects of an .RData file."""
        items = {}
        while node is not None and _kind(node) == "LIST":
            if node.tag is not None:
                symbol = node.tag.referenced_object or node.tag
                items[self.string(symbol.value)] = node.value[0]
            node = node.value[1]
        return items

    def texts(self, node: Any, attribute: str) -> list[Any]:
        return self.strings(self.pairs(node.attributes).get(attribute))

    def strings(self, node: Any) -> list[Any]:
        return list(map(self.string, node.value)) if node and _kind(node) == "STR" else []

    def string(self, node: Any) -> str | None:
        if node.value is None:
            return None
        # R marks text that it knows to be UTF-8 (bit 3), Latin-1 (bit 2) or ASCII (bit 6).
        flags = node.info.gp
        encoding = "utf-8" if flags & 0b1001000 else "latin-1" if flags & 0b100 else self.encoding
        try:
            return node.value.decode(encoding)
        except (UnicodeDecodeError, LookupError):
            raise InputError(
                f"the text {node.value[:40]!r} is not {encoding}. Pass the encoding of the R "
                "session that saved it, such as encoding='cp1252'."
            ) from None
