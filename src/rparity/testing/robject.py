"""An R value as R holds it: the form between Python objects, R's bytes and stored records."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rparity.data.files.r_files import NA_PAYLOAD

# Far deeper than any fitted model nests, and well within Python's limit on recursion.
MAX_DEPTH = 50
NA_INTEGER = -(2**31)
NA_DOUBLE = np.uint64(0x7FF8_0000_0000_0000 + NA_PAYLOAD).view(np.float64)


@dataclass(frozen=True, eq=False)
class RObject:
    """A vector or a list. R's NULL has the type "NULL" and no values.

    `values` is a float64 array for the type "double", an int32 array for "integer" and
    "logical", a list of `str | None` for "character" and a list of `RObject` for "list".

    `attributes` may hold names, dim, dimnames, levels, class, tzone and units, as plain lists,
    and a frame's row.names, which is a bare count when R numbers the rows itself.
    """

    type: str
    values: Any
    attributes: dict[str, Any] = field(default_factory=dict)

    def inherits(self, r_class: str) -> bool:
        return r_class in self.attributes.get("class", ())

    def having(self, attributes: dict[str, Any]) -> "RObject":
        return RObject(self.type, self.values, self.attributes | attributes)


NULL = RObject("NULL", ())
