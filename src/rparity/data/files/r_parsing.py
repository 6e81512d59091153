"""rdata's parse tree of an R file. All that depends on rdata's inner workings is here."""

import struct
import warnings
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType, parse_data
from rdata.parser._xdr import ParserXDR

from rparity.data.factors import number_label
from rparity.data.files.r_files import is_na
from rparity.errors import InputError

# R stores `a:b` in a few bytes, whatever its length. This many take a gigabyte as int64.
_LONGEST_RUN = 1 << 27
# Type codes of R's serialization ("R Internals", section 1.8) that rdata cannot read.
_BYTE_CODE, _WEAK_REFERENCE, _RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 21, 23, 24, 248, 250, 252
# Within byte code: calls and pairlists, without and with attributes; and a shared one and its use.
_PLAIN_PAIRS, _PAIRS_WITH_ATTRIBUTES, _SHARED_USE, _SHARED = (2, 6), (239, 240), 243, 244


def parse(content: bytes) -> Any:
    """The tree of an uncompressed .rds or .RData file."""
    expanders: dict[bytes, Any] = {
        **DEFAULT_ALTREP_MAP,
        b"compact_intseq": partial(_run_of_numbers, kind=RObjectType.INT),
        b"compact_realseq": partial(_run_of_numbers, kind=RObjectType.REAL),
        b"deferred_string": _numbers_as_text,
    }
    body = content[5:] if content.startswith((b"RDX2\n", b"RDX3\n")) else content
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They compare the format with the file's name.
            if not body.startswith(b"X\n"):
                return parse_data(content, altrep_constructor_dict=expanders)
            view = memoryview(body)[2:]
            parser = _WorkspaceParser(view, expand_altrep=True, altrep_constructor_dict=expanders)
            tree = parser.parse_all()
            parser.check_complete()
            return tree
    except Exception as error:  # A damaged file can fail in any way.
        raise InputError(
            f"rdata cannot parse it ({error!r:.80}). It may be damaged, compressed with zstd, or "
            "hold hundreds of objects. In R, save the data frame alone with saveRDS(x, file)."
        ) from None


class _WorkspaceParser(ParserXDR):
    """Passes over the parts of functions and fitted models at which rdata would stop."""

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: Any = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        flags = self.parse_int()
        kind = flags & 0xFF
        if kind not in (_BYTE_CODE, _WEAK_REFERENCE, _RAW, _BASE_NAMESPACE, _PACKAGE, _UNBOUND):
            self.file.seek(-4, 1)
            return super().parse_R_object(references)
        stand_in = RObject(RObjectInfo(RObjectType.ANY, False, False, False, 0, 0), None, None)
        if kind == _BYTE_CODE:
            self.parse_int()
            self._pass_byte_code(references)
        elif kind == _RAW:
            self.parse_string(self.parse_int())
        elif kind == _PACKAGE:
            self.parse_int()
            for _ in range(self.parse_int()):
                self.parse_R_object(references)
        if kind in (_PACKAGE, _WEAK_REFERENCE):
            references.append(stand_in)
        if flags & 1 << 9:  # It has attributes.
            self.parse_R_object(references)
        return stand_in

    def parse_int(self) -> int:
        # rdata makes an array for each integer, which is most of the time that text takes.
        return int(struct.unpack(">i", self.file.read(4))[0])

    def _pass_byte_code(self, references: list[RObject]) -> None:
        self.parse_R_object(references)
        for _ in range(self.parse_int()):
            if (kind := self.parse_int()) == _BYTE_CODE:
                self._pass_byte_code(references)
            else:
                self._pass_constant(kind, references)

    def _pass_constant(self, kind: int, references: list[RObject]) -> None:
        while kind in (*_PLAIN_PAIRS, *_PAIRS_WITH_ATTRIBUTES, _SHARED):
            if kind == _SHARED:
                _, kind = self.parse_int(), self.parse_int()
            if kind in _PAIRS_WITH_ATTRIBUTES:
                self.parse_R_object(references)
            self.parse_R_object(references)  # The tag; then come the head and the tail.
            self._pass_constant(self.parse_int(), references)
            kind = self.parse_int()
        if kind == _SHARED_USE:
            self.parse_int()
        else:
            self.parse_R_object(references)


def _run_of_numbers(state: Any, kind: RObjectType) -> tuple[Any, Any]:
    """R's compact form of `a:b`. rdata 1.1 cuts a falling one short."""
    count, start, step = map(int, state.value)
    if count > _LONGEST_RUN:
        raise ValueError(f"a sequence has over {_LONGEST_RUN:,} numbers")
    dtype = int if kind == RObjectType.INT else float
    return replace(state.info, type=kind), start + step * np.arange(count, dtype=dtype)


def _numbers_as_text(state: Any) -> tuple[Any, Any]:
    """R's compact form of `as.character(x)`. rdata 1.1 writes NA as "nan", and other digits."""
    info = replace(state.info, type=RObjectType.CHAR, gp=0)
    numbers, scipen = state.value[0].value, int(state.value[1].value[0])
    missing = is_na(numbers) if numbers.dtype.kind == "f" else np.ma.getmaskarray(numbers)
    return replace(info, type=RObjectType.STR), [
        RObject(info, None if absent else _label(number, scipen).encode(), None)
        for number, absent in zip(numbers.tolist(), missing, strict=True)
    ]


def _label(number: float, scipen: int) -> str:
    """A number as R writes it under `options(scipen)`, the handicap of scientific notation."""
    label = number_label(number)
    fixed = f"{Decimal(label):f}" if "e" in label else label
    return fixed if len(fixed) <= len(label) + scipen else label
