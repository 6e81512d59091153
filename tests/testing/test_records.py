import datetime
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rparity.data.files.r_files import is_na
from rparity.testing import RecordError, records
from rparity.testing.from_r import from_r

# Written by the first release, as users' records are. It must never be regenerated or edited.
FROZEN = Path(__file__).with_name("format_1.json")
INPUTS = {
    "d": pd.DataFrame(
        {
            "x y": [0.1, np.nan],
            "n": [1, 2],
            "größe": ["NA", None],
            "g": pd.Categorical(["a", "z"], ["z", "a"], ordered=True),
            "ok": pd.array([True, None]),
            "day": [datetime.date(2020, 2, 29), None],
        },
        index=["r", "s"],
    ),
    "more": {
        "m": np.eye(2),
        "t": datetime.datetime(2020, 1, 2),
        "l": [None, "a", 1],
        "f": FROZEN.name,
    },
}


def edited(tmp_path, **changes):
    path = tmp_path / "record.json"
    path.write_text(json.dumps(json.loads(FROZEN.read_bytes()) | changes))
    return path


def test_a_format_1_record_still_answers_its_question():
    code = records.read(FROZEN).question.code
    reply = records.replay(FROZEN, records.Question.of(code, INPUTS), "").reply
    assert (reply.version, reply.packages, reply.collation) == ("4.5.3", {}, "en_US (ICU)")


def test_a_format_1_record_still_gives_its_values():
    stored = records.read(FROZEN).reply.value
    assert np.flatnonzero(is_na(stored.values[1].values)).tolist() == [5]
    got = from_r(stored)
    pd.testing.assert_frame_equal(got.pop("d"), INPUTS["d"].astype({"day": "datetime64[s]"}))
    doubles = np.array([0.1, 1 / 3, -0.0, 5e-324, 1e300, np.nan, np.nan, np.inf, -np.inf])
    assert got.pop("doubles").tobytes() == doubles.tobytes()
    want = {
        "one": 2.0,
        "count": 3,
        "integers": np.array([1, np.nan]),
        "logical": np.array([True, np.nan], object),
        "text": np.array(["NA", None, "é\n"]),
        "no_text": np.nan,
        "named": pd.Series({"a": 1.0}),
        "matrix": np.array([[1, 3, 5], [2, 4, 6]]),
        "labelled": pd.DataFrame({"a": [1, 2], "b": [3, 4]}),
        "cube": np.array([[[1, 5], [3, 7]], [[2, 6], [4, 8]]]),
        "table": pd.Series({"x": 2, "y": 1}),
        "with_na": pd.Categorical([None, "a"]),
        "rows": pd.DataFrame({"speed": [4.0, 8.0], "dist": [10.0, 16.0]}, [1, 4]),
        "wide": pd.DataFrame({"m.1": [1.0, 0.0], "m.2": [0.0, 1.0], "l": [1.0, "a"]}),
        "time": pd.Timestamp("2020-01-02 03:04:05.5", tz="Asia/Tokyo"),
        "span": np.timedelta64(120_000_000, "us"),
        "null": None,
        "empty": np.array([]),
        "unnamed": [1.0, []],
        "repeated": pd.Series([1.0, "b"], ["a", "a"]),
        "call": "f(x)",
    }
    # A repr shows the type, the dtype and the labels as well as the values.
    assert {name: repr(value) for name, value in got.items()} == {
        name: repr(value) for name, value in want.items()
    }


def test_writing_what_was_read_changes_no_byte(tmp_path):
    records.write(tmp_path / "copy.json", records.read(FROZEN))
    assert (tmp_path / "copy.json").read_bytes() == FROZEN.read_bytes().replace(b"\r\n", b"\n")


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(RecordError, match=r"has format 2.*Upgrade rparity"):
        records.read(edited(tmp_path, rparity_record=2, code=None))


@pytest.mark.parametrize("changes", [{"code": ["1"]}, {"value": {"real": [1]}}, {"value": 3}])
def test_an_edited_record_is_refused(tmp_path, changes):
    with pytest.raises(RecordError, match="damaged"):
        records.read(edited(tmp_path, **changes))


@pytest.mark.parametrize(
    "text", [b"", b"{}", b"[1]", b"<<<<<<< HEAD", b"\xff", b"[" * 10**5], ids=len
)
def test_a_file_that_is_no_record_is_refused(tmp_path, text):
    (tmp_path / "x.json").write_bytes(text)
    with pytest.raises(RecordError, match="damaged"):
        records.read(tmp_path / "x.json")


def test_a_stale_record_says_what_changed():
    question = records.Question.of("2", {"d": INPUTS["d"][:1], "k": 1})
    message = "code has changed.*'d' has changed.*'k' is new.*'more' is gone.\nDo this"
    with pytest.raises(RecordError, match=message):
        records.replay(FROZEN, question, "Do this")


def test_indentation_line_endings_and_the_order_of_inputs_do_not_count():
    first = records.Question.of("\r\n    a\r\n    b\r\n  ", {"a": 1, "b": 2})
    assert first.hash == records.Question.of("a\nb", {"b": 2, "a": 1}).hash


def test_a_failed_write_leaves_the_old_record_and_no_litter(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "record.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        records.write(path, records.read(FROZEN))
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.live_r
def test_a_record_holds_every_bit_and_names_the_packages(tmp_path):
    x = np.random.default_rng(2).integers(0, 2**64, 5000, dtype=np.uint64).view(np.float64)
    x = np.append(x[~np.isnan(x)], [2.0**53, 1e15, -7.0])
    records.write(tmp_path / "x.json", records.record("boot::logit(0.5); x", {"x": x}))
    reply = records.read(tmp_path / "x.json").reply
    assert from_r(reply.value).tobytes() == x.tobytes()
    assert list(reply.packages) == ["boot"]
