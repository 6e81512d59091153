"""R values as JSON that reads well in a diff.

NULL is `null`. Any other value is an object whose first key is its R type, followed by its
attributes: `{"double": [1.5, null, "NaN", "-Inf"], "dim": [2, 2]}`. NA is `null`. A list whose
names are all different holds an object in place of an array.
"""

import json
import math
from typing import Any

import numpy as np

from rparity.arrays import chunks
from rparity.data.files.r_files import is_na
from rparity.testing.from_r import are_keys
from rparity.testing.robject import NA_DOUBLE, NA_INTEGER, NULL, RObject

_TYPES = ("logical", "integer", "double", "character", "list")
_WIDTH = 100  # The longest content that is kept on one line.
_dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def encode(value: RObject) -> Any:
    if value.type == "NULL":
        return None
    attributes, values = dict(value.attributes), value.values
    if value.type == "list":
        values = [encode(item) for item in values]
        if "names" in attributes and are_keys(attributes["names"]):
            values = dict(zip(attributes.pop("names"), values, strict=True))
    elif value.type == "double":
        pairs = zip(values.tolist(), is_na(values).tolist(), strict=True)
        values = [None if missing else _double(number) for number, missing in pairs]
    elif value.type != "character":
        kind = bool if value.type == "logical" else int
        values = [None if number == NA_INTEGER else kind(number) for number in values.tolist()]
    return {value.type: values, **dict(sorted(attributes.items()))}


def _double(number: float) -> float | str:
    if not math.isfinite(number):
        return {math.inf: "Inf", -math.inf: "-Inf"}.get(number, "NaN")
    is_negative_zero = number == 0 and math.copysign(1, number) < 0
    is_short = number.is_integer() and abs(number) < 1e15 and not is_negative_zero
    return int(number) if is_short else number


def decode(data: Any) -> RObject:
    if data is None:
        return NULL
    attributes = dict(data)
    (r_type,) = (name for name in _TYPES if name in attributes)
    values = attributes.pop(r_type)
    if r_type == "list":
        if isinstance(values, dict):
            attributes["names"], values = list(values), values.values()
        values = [decode(item) for item in values]
    elif r_type == "double":
        values = np.array([NA_DOUBLE if item is None else float(item) for item in values])
    elif r_type != "character":
        values = np.array([NA_INTEGER if item is None else item for item in values], np.int32)
    return RObject(r_type, values, attributes)


def layout(data: Any, indent: str = "", key: str = "") -> str:
    """JSON text with short things on one line, and long vectors in rows of a fixed count.

    The count does not depend on the digits, so a changed number changes one line.
    """
    if not data or not isinstance(data, dict | list):
        return _dumps(data)
    inner = indent + " "
    if isinstance(data, dict):
        lines = [f"{_dumps(name)}: {layout(item, inner, name)}" for name, item in data.items()]
    elif any(isinstance(item, dict | list) for item in data):
        lines = [layout(item, inner) for item in data]
    else:
        per_line = {"code": 1, "integer": 20, "logical": 15}.get(key, 6)
        lines = [_dumps(data[row])[1:-1] for row in chunks(len(data), per_line)]
    opening, closing = "{}" if isinstance(data, dict) else "[]"
    is_short = sum(map(len, lines)) <= _WIDTH and not any("\n" in line for line in lines)
    if is_short and key != "code":
        return opening + ", ".join(lines) + closing
    if len(lines) == 1 and isinstance(data, dict):  # Saves a level of indentation.
        return opening + lines[0].replace("\n ", "\n") + closing
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"
