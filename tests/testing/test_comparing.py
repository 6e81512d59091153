import datetime
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rparity.errors import InputError, InputTypeError
from rparity.testing import assert_matches_r

Delta = namedtuple("Delta", "raw adjusted")
PAIR = np.array([1.5, 2.5])
NAMED = pd.Series(PAIR, ["a", "b"])
FRAME = pd.DataFrame({"x": PAIR, "g": pd.Categorical(["u", "v"])}, index=["r", "s"])
TALLY = pd.Series([3, 1], ["0", "1"])
DAYS = np.array(["2020-01-02", "NaT"], "datetime64[D]")

MATCHES = {
    "named tuple": (Delta(1.5, 2.5), PAIR),
    "fields by name": (Delta(1.5, 2.5), {"adjusted": 2.5, "raw": 1.5}),
    "within rtol": (PAIR * (1 + 9e-8), PAIR),
    "scalar and length 1": (np.array([1.5]), 1.5),
    "only ours named": (NAMED, PAIR),
    "an index of numbers": (pd.Series(PAIR, [7, 3]), NAMED),
    "tally": (pd.Series([0, 0, 0, 1]).value_counts(), TALLY),
    "dict as a tally": ({True: 1, False: 3}, TALLY.set_axis(["FALSE", "TRUE"])),
    "rows from 0": (pd.Series(PAIR, [4, 2]), pd.Series(PAIR, ["5", "3"])),
    "rows that R numbered anew": (pd.Series(PAIR, [7, 3]), pd.Series(PAIR, ["1", "2"])),
    "a column named count": (
        pd.DataFrame({"count": PAIR}),
        pd.DataFrame({"count": PAIR}, ["1", "2"]),
    ),
    "intervals": (
        pd.cut(pd.Series([0.5, 0.5, 0.5, 2]), [0, 1.0, 2.5]).value_counts(),
        TALLY.set_axis(["(0,1]", "(1,2.5]"]),
    ),
    "dict and named vector": ({"b": 2.5, "a": 1.5}, NAMED),
    "special": ([np.nan, np.inf, -np.inf, None], np.array([np.nan, np.inf, -np.inf, np.nan])),
    "nullable": (pd.Series([1, None], dtype="Int64"), np.array([1, np.nan])),
    "masked": (np.ma.array([1.0, 2.0], mask=[0, 1]), np.array([1, np.nan])),
    "whole double": (10, 10.0),
    "integer near a computed double": (3, 3.0000000001),
    "text": (pd.Series(["a", None]), np.array(["a", None], object)),
    "text and factor": (["u", "v"], FRAME.g.array),
    "logical": (pd.array([True, None]), np.array([True, np.nan], object)),
    "frame": (FRAME.reset_index(drop=True), FRAME),
    "polars": (pl.DataFrame({"x": PAIR, "g": ["u", "v"]}), FRAME),
    "dict of columns": ({"x": PAIR, "g": ["u", "v"]}, FRAME),
    "array and frame": (np.eye(2), pd.DataFrame(np.eye(2), columns=["a", "b"])),
    "rows": ([[1, 2], [3, 4]], np.array([[1, 2], [3, 4]])),
    "literal rows": (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
    "ragged": ((np.arange(2), np.arange(3)), [np.arange(2), np.arange(3)]),
    "nested": ({"a": [PAIR, {"b": None, "c": "x"}]}, {"a": [PAIR, {"b": None, "c": "x"}]}),
    "result": (SimpleNamespace(k=2, df_residual=3, other=0), {"K": 2.0, "df.residual": 3}),
    "dates": ([datetime.date(2020, 1, 2), None], DAYS),
    "dates in another unit": (pd.Series(DAYS.astype("datetime64[ns]")), DAYS),
}

DIFFERENCES = {
    "past rtol": (PAIR * (1 + 2e-7), PAIR, "2 of 2 values differ"),
    "zero": (1e-300, 0.0, "differs"),
    "no broadcasting": (1.5, np.array([1.5, 1.5]), r"got shape \(1,\), R has \(2,\)"),
    "column": (PAIR[:, None], PAIR, r"got shape \(2, 1\)"),
    "transposed": (np.ones((2, 3)), np.ones((3, 2)), "shape"),
    "empty": ([], PAIR, "shape"),
    "NaN": (np.nan, 1.0, "differs"),
    "NA in R": (1.0, np.nan, "differs"),
    "infinite": (1e308, np.inf, "differs"),
    "sign of infinity": (-np.inf, np.inf, "differs"),
    "integer in R": (1e9 + 1, 10**9, "integers must be equal"),
    "count held as a double": (10**9 + 1, 1e9, "integers must be equal"),
    "count beside NA": (np.array([10**9 + 1, 1]), np.array([1e9, np.nan]), "2 of 2"),
    "large integers": (np.array([2**60 + 1]), np.array([2**60]), "differs"),
    "names": (NAMED.rename({"b": "c"}), NAMED, r"only got has \['c'\]; only R has \['b'\]"),
    "order of names": (NAMED[::-1], NAMED, "got the order"),
    "tally": (pd.Series([1, 1, 1, 0]).value_counts(), TALLY, "got the order"),
    "tally from 1": (pd.Series([0, 0, 0, 1]).value_counts(), TALLY.set_axis(["1", "2"]), "names"),
    "tally of truths": (
        pd.Series([True, True, True, False]).value_counts(),
        TALLY.set_axis(["FALSE", "TRUE"]),
        "got the order",
    ),
    "tally by hand": (pd.Series({1: 3, 0: 1}), TALLY, "got the order"),
    "groups": (
        pd.Series([1, 2]).groupby(pd.Series([4, 6], name="cyl")).sum(),
        pd.Series([1, 2], ["4", "8"]),
        "names",
    ),
    "two-way table": (
        pd.crosstab(pd.Series([0, 1]), pd.Series([0, 2])),
        pd.DataFrame(np.eye(2), ["0", "1"], ["0", "1"]),
        "column names differ",
    ),
    "labels within a dict of columns": ({"x": NAMED}, FRAME[["x"]], "row names differ"),
    "labels within rows": ([NAMED], pd.DataFrame([PAIR], columns=["b", "a"]), "column names"),
    "ordered": (FRAME.g.array.as_ordered(), FRAME.g.array, "only got has ordered levels"),
    "duration": (np.timedelta64(5, "D"), 5, "differs"),
    "missing key": ({"a": 1}, {"a": 1, "b": 2}, r"only R has \['b'\]"),
    "extra key": ({"a": 1, "b": 2}, {"a": 1}, r"only got has \['b'\]"),
    "row names": (FRAME.rename({"r": "q"}), FRAME, "row names differ"),
    "column names": (FRAME.rename(columns={"x": "y"}), FRAME, "column names differ"),
    "cell": (FRAME.assign(x=[1.5, 9]), FRAME, r"(?s)value\['x'\].*\['s'\]"),
    "levels": (pd.Categorical(["u", "v"], ["v", "u"]), FRAME.g.array, "levels differ"),
    "text and number": ("1", 1, "differs"),
    "the text NA": (["NA", "a"], np.array([None, "a"]), "differs"),
    "deep": ({"a": [1, {"b": PAIR}]}, {"a": [1, {"b": -PAIR}]}, r"value\['a'\]\[1\]\['b'\]"),
    "NULL": (1.5, None, "R has None"),
    "NULL is not NA": ({"a": np.nan}, {"a": None}, "R has None"),
    "None": (None, {"a": 1}, "got None"),
    "not data": (len, 1.0, "got a builtin"),
    "missing attribute": (SimpleNamespace(k=2), {"K": 2, "seed": 1}, "R has 'seed'"),
    "dates": (DAYS + np.timedelta64(1, "D"), DAYS, "2020-01-03"),
}


@pytest.mark.parametrize("name", MATCHES)
def test_matches(name):
    assert_matches_r(*MATCHES[name])


@pytest.mark.parametrize("name", DIFFERENCES)
def test_differences(name):
    got, want, message = DIFFERENCES[name]
    with pytest.raises(AssertionError, match=message):
        assert_matches_r(got, want)


@pytest.mark.parametrize(
    "nothing", [None, [], {}, np.empty((0, 3)), FRAME[:0], {"a": None, "b": []}, [None, None]]
)
def test_never_passes_with_nothing_compared(nothing):
    with pytest.raises(AssertionError, match="Nothing was compared"):
        assert_matches_r(nothing, nothing)


def test_the_report_is_short_and_puts_the_worst_first():
    want = np.ones((100, 10))
    got = want + 1e-5
    got[42, 7] = 1.25
    with pytest.raises(AssertionError) as failure:
        assert_matches_r(got, want)
    lines = str(failure.value).splitlines()
    assert lines[1] == "value: 1,000 of 1,000 values differ"
    assert lines[3].split() == ["[42,", "7]", "1.25", "1.0", "0.25", "0.25"]
    assert lines[11:] == ["  ... and 992 more"]


def test_tolerances_apply_to_doubles_alone():
    assert_matches_r(1e-12, 0.0, atol=1e-10)
    assert_matches_r(1.01, 1.0, rtol=0.02)
    with pytest.raises(AssertionError):
        assert_matches_r(101, 100, rtol=0.02, atol=5)


@pytest.mark.parametrize("bad", [-1, np.inf, np.nan, "1e-7"])
def test_a_tolerance_must_be_a_finite_number(bad):
    with pytest.raises((InputError, InputTypeError), match="rtol"):
        assert_matches_r(1.0, 2.0, rtol=bad)


def test_endless_nesting_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(InputError, match="nest more than"):
        assert_matches_r(loop, loop)
