"""Vectors and lists in R's binary serialization (version 2, XDR; "R Internals", section 1.8).

Base R reads and writes it at C speed and to the bit. Nothing that R could run is ever written.
Records hold hashes of these bytes, so what `serialize` writes for a value must never change.
"""

import io
import struct
from typing import Any

import numpy as np

from rparity.testing.robject import NA_INTEGER, NULL, RObject

# The format's version, then R 2.3.0 both as the writer and as the oldest reader.
_HEADER = b"X\n" + struct.pack(">3i", 2, 0x020300, 0x020300)
# The type codes and flag bits are those of "R Internals", sections 1.1.1 and 1.8.
_CODES = {"logical": 10, "integer": 13, "double": 14, "character": 16, "list": 19}
_TYPES = {code: name for name, code in _CODES.items()}
_SYMBOL, _PAIR, _STRING, _NIL, _REFERENCE = 1, 2, 9, 254, 255
_IS_OBJECT, _HAS_ATTRIBUTES, _HAS_TAG, _UTF8 = 1 << 8, 1 << 9, 1 << 10, 1 << 15
_one, _two = struct.Struct(">i").pack, struct.Struct(">2i").pack


def serialize(value: RObject) -> bytes:
    parts = [_HEADER]
    _write(value, parts)
    return b"".join(parts)


def unserialize(data: bytes) -> RObject:
    return _Unserializer(data[len(_HEADER) :]).value()


def _write(value: RObject, parts: list[bytes]) -> None:
    if value.type == "NULL":
        parts.append(_one(_NIL))
        return
    flags = _CODES[value.type]
    flags |= _HAS_ATTRIBUTES * bool(value.attributes) | _IS_OBJECT * ("class" in value.attributes)
    parts.append(_two(flags, len(value.values)))
    if value.type == "list":
        for item in value.values:
            _write(item, parts)
    elif value.type == "character":
        parts.extend(map(_string, value.values))
    else:
        parts.append(value.values.astype(">f8" if value.type == "double" else ">i4").tobytes())
    for name in sorted(value.attributes):
        parts.append(_two(_PAIR | _HAS_TAG, _SYMBOL) + _string(name))
        _write(_packed(name, value.attributes[name]), parts)
    if value.attributes:
        parts.append(_one(_NIL))


def _string(text: str | None) -> bytes:
    if text is None:
        return _two(_STRING, -1)
    encoded = text.encode()
    return _two(_STRING | _UTF8, len(encoded)) + encoded


def _packed(name: str, plain: Any) -> RObject:
    """An attribute's plain value as R holds it."""
    if name == "dimnames":
        return RObject("list", [NULL if side is None else _packed("names", side) for side in plain])
    if name == "dim":
        return RObject("integer", np.array(plain))
    if isinstance(plain, int):
        return RObject("integer", np.array([NA_INTEGER, -plain] if plain else []))
    return RObject("character", plain)


def _plain(name: str, packed: RObject) -> Any:
    if packed.type == "list":
        return [None if side.type == "NULL" else side.values for side in packed.values]
    if packed.type == "character":
        return packed.values
    numbers = packed.values.tolist()
    if name == "row.names" and (not numbers or numbers[0] == NA_INTEGER):
        return abs(numbers[1]) if numbers else 0
    return numbers


class _Unserializer:
    def __init__(self, data: bytes) -> None:
        self._read = io.BytesIO(data).read
        self._symbols: list[str] = []

    def value(self) -> RObject:
        flags = self._integer()
        if flags == _NIL:
            return NULL
        r_type, length = _TYPES[flags & 0xFF], self._integer()
        values: Any
        if r_type == "list":
            values = [self.value() for _ in range(length)]
        elif r_type == "character":
            values = [self._string() for _ in range(length)]
        elif r_type == "double":
            values = np.frombuffer(self._read(8 * length), ">f8").astype(np.float64)
        else:
            values = np.frombuffer(self._read(4 * length), ">i4").astype(np.int32)
        attributes = {}
        while flags & _HAS_ATTRIBUTES and self._integer() != _NIL:
            name = self._symbol()
            attributes[name] = _plain(name, self.value())
        return RObject(r_type, values, attributes)

    def _integer(self) -> int:
        return int.from_bytes(self._read(4), signed=True)

    def _string(self) -> str | None:
        self._read(4)
        length = self._integer()
        return None if length < 0 else self._read(length).decode(errors="backslashreplace")

    def _symbol(self) -> str:
        flags = self._integer()
        if flags & 0xFF == _REFERENCE:
            return self._symbols[(flags >> 8) - 1]
        self._symbols.append(self._string() or "")
        return self._symbols[-1]
