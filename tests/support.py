"""What the tests share: R's stored values."""

import functools
import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rparity.testing import assert_matches_r
from rparity.testing.from_r import from_r

_script = Path(__file__).resolve().parents[1] / "reference_outputs" / "regenerate.py"
_spec = importlib.util.spec_from_file_location("regenerate", _script)
regenerate = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(regenerate)


def reference(name):
    """The value of reference_outputs/NAME.R as R gave it. Fails if the record is stale."""
    return _copy(_load(name))


@functools.cache
def _load(name):
    return from_r(regenerate.stored(name).reply.value)


def _copy(value):
    """One test's edits must not reach the next. This is several times faster than deepcopy."""
    if isinstance(value, dict):
        return {name: _copy(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_copy(item) for item in value]
    is_mutable = isinstance(value, np.ndarray | pd.DataFrame | pd.Series | pd.Categorical)
    return value.copy() if is_mutable else value


def assert_same_table(result, want, ignored=()):
    """A result against `shown` of _inference_cases.R: its names, its numbers and its print."""
    table = result.table.drop(columns=list(ignored), errors="ignore")
    kept = [j for j, name in enumerate(want["columns"]) if name not in ignored]
    assert list(table.columns) == [want["columns"][j] for j in kept]
    labels = table.index + 1 if isinstance(table.index, pd.RangeIndex) else table.index
    assert list(map(str, labels)) == list(want["rows"])
    # A difference between two deviances has their rounding error, however small it is itself.
    assert_matches_r(table.to_numpy(), want["values"][:, kept], atol=1e-10)
    # Beside an infinite number, R prints the others without decimals.
    if not ignored and not np.isinf(want["values"]).any():
        # R's own numbers are printed, since the digits of rounding noise cannot be matched.
        text = str(replace(result, table=pd.DataFrame(want["values"], table.index, table.columns)))
        assert _words(text) == _words(want["text"]), f"{text}\n{want['text']}"


def _words(text):
    """R wraps a long formula, and tells NaN from NA."""
    return text.replace(" NaN", "").split()
