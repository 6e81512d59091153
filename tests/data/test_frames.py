"""However a frame is stored, it gives the plain frame's result."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rparity as rp
from rparity.data.frames import Table, as_factor, as_pandas
from rparity.formula import model_frame

N, LEVELS = 24, ["mid", "lo", "hi"]


def column(values, gap):
    return [None if i == gap else values[i % len(values)] for i in range(N)]


LISTS = {
    "y": column([0.5, 1.25, -3.0, 7.0, 2.0], 0),
    "count": column([3, 1, 2, 100_000], 1),
    "whole": column([1, 2, 3, 4, 5, 6, 7], None),
    "text": column(["no", "Yes", "None", "b", "B"], 2),
    "flag": column([True, False, False], 3),
    "f": column(LEVELS, 4),
    "day": column([datetime.date(2020, 1, 1 + 3 * i) for i in range(9)], 5),
    "spare": column([1.0, 2.0], 6),
}
FORMULA = "y ~ . - spare + factor(whole) + I(count^2) + flag:text"


def plain():
    frame = pd.DataFrame(LISTS).astype({"text": object})
    return frame.assign(f=pd.Categorical(frame.f, LEVELS), day=pd.to_datetime(frame.day))


def arrow():
    table = pa.Table.from_pandas(plain().assign(day=LISTS["day"]))
    return table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)


def polars():
    return pl.DataFrame(LISTS, schema_overrides={"f": pl.Enum(LEVELS)})


def masked(values):
    return np.ma.array([value or 0 for value in values], mask=[value is None for value in values])


STORAGES = {
    "nullable": lambda: plain().convert_dtypes(),
    "python strings": lambda: plain().astype({"text": "string[python]"}),
    "arrow": arrow,
    "objects": lambda: plain().astype(dict.fromkeys(["y", "count", "whole", "day"], object)),
    "narrow": lambda: plain().astype({"y": "float32", "count": "Int32", "whole": "uint8"}),
    "sparse": lambda: plain().astype({"y": pd.SparseDtype(float), "whole": pd.SparseDtype(int)}),
    "decimals": lambda: plain().assign(y=[v and Decimal(v) for v in LISTS["y"]]),
    "shuffled index": lambda: plain().set_axis(np.arange(N)[::-1]),
    "duplicated index": lambda: plain().set_axis(["a", "b"] * (N // 2)),
    "multi-index": lambda: plain().set_axis(pd.MultiIndex.from_product([range(2), range(N // 2)])),
    "dict of lists": lambda: LISTS | {"f": plain().f},
    "dict of series": lambda: {
        name: values.set_axis(np.roll(np.arange(N), i))
        for i, (name, values) in enumerate(plain().items())
    },
    "dict of arrays": lambda: {name: values.values for name, values in plain().items()},
    "dict of masked arrays": lambda: (
        dict(plain()) | {name: masked(LISTS[name]) for name in ("y", "count", "spare")}
    ),
    "dict of polars series": lambda: polars().to_dict(),
    "polars": polars,
    "polars categorical": lambda: polars().with_columns(pl.col("text").cast(pl.Categorical)),
    "polars datetime": lambda: polars().with_columns(pl.col("day").cast(pl.Datetime)),
}


@pytest.mark.parametrize("storage", STORAGES)
def test_every_storage_gives_the_same_frame(storage):
    data = STORAGES[storage]()
    want, got = model_frame(FORMULA, plain()), model_frame(FORMULA, data)
    assert want.rows.tolist() == got.rows.tolist() == list(range(7, N))
    assert got.column_names == want.column_names
    np.testing.assert_array_equal(got.matrix, want.matrix)
    np.testing.assert_array_equal(got.response, want.response)
    np.testing.assert_array_equal(want.new_matrix(data)[0], got.new_matrix(plain())[0])


def test_levels_of_text_are_english_and_a_categorical_keeps_its_own():
    table = Table(plain())
    assert table["text"].levels == ("b", "B", "no", "None", "Yes")
    assert table["f"].levels == tuple(LEVELS)


def test_small_integers_do_not_overflow():
    frame = model_frame("x ~ I(x * x) + I(-x)", {"x": np.array([200, 1], np.uint8)})
    assert frame.matrix[0].tolist() == [1, 40_000, -200]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            np.ones((3, 2)),
            "must be a pandas or polars DataFrame, or a dict of columns; got ndarray",
        ),
        (pl.LazyFrame({"x": [1]}), r"Call \.collect\(\)"),
        ({"y": [1, 2], "x": [1]}, "'y' has 2 values and 'x' has 1"),
        ({"y": [1, 2], "x": {1, 2}}, r"data\['x'\] must be an array or a list"),
        (pd.DataFrame([[1, 2, 3]], columns=["y", "x", "x"]), "more than one column named 'x'"),
        (pd.DataFrame({("y", "a"): [1]}), "several levels of column names"),
        ({"y": [1, 2], "x": [1, "?"]}, r"Column 'x' mixes text, such as '\?'"),
        ({"y": [1, 2], "x": np.array([1j, 2])}, "Column 'x' holds values of type complex128"),
        ({"y": [1, 2], "x": [[1], [2, 3]]}, "Column 'x' holds values of type list"),
        ({"y": [1, 2], "x": pd.to_timedelta([1, 2], "D")}, r"Column 'x' holds .* \.dt\.days"),
        ({"y": [1], "x": pd.to_datetime(["2020-01-01 12:00"])}, r"\.dt\.tz_localize"),
    ],
)
def test_unusable_data(data, message):
    with pytest.raises(rp.RparityError, match=message):
        model_frame("y ~ x", data)


def test_a_column_of_any_type_may_be_left_out():
    data = {"y": [1, 2, 3], "x": [1, 3, 2], "odd": [{"a": 1}, None, [1, 2]], "m": np.ones((3, 2))}
    assert model_frame("y ~ . - odd - m", data).rows.tolist() == [0, 2]


def test_as_pandas():
    frame = plain()
    assert as_pandas(frame) is frame
    assert as_pandas(np.ones((2, 2))) is None
    unaligned = as_pandas({"a": pd.Series([1, 2], [1, 0]), "b": pd.Series([3, 4], [7, 8])})
    assert unaligned.to_numpy().tolist() == [[1, 3], [2, 4]]


def test_polars_needs_no_pyarrow(monkeypatch):
    def refuse(*args, **kwargs):
        raise AssertionError("This needs pyarrow.")

    data, want = polars(), model_frame(FORMULA, plain()).matrix
    for kind in (pl.DataFrame, pl.Series):
        monkeypatch.setattr(kind, "to_arrow", refuse)
        monkeypatch.setattr(kind, "to_pandas", refuse)
    converted = as_pandas(data)
    assert converted.f.cat.categories.tolist() == LEVELS
    for each in (data, converted):
        np.testing.assert_array_equal(model_frame(FORMULA, each).matrix, want)


def test_as_factor_takes_any_labels():
    assert as_factor([2.0, 10.0, 2.0]).levels == ("2", "10")
    assert as_factor(pd.to_datetime(["2021-01-01", "2020-01-01"])).codes.tolist() == [1, 0]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
def test_polars_times_with_a_zone_count_seconds(zone):
    times = (
        pl.Series([0, 86_400_000, None]).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone)
    )
    frame = pl.DataFrame({"t": times})
    for data in (frame, {"t": times}, as_pandas(frame)):
        np.testing.assert_array_equal(Table(data)["t"], [0, 86_400, np.nan])


def test_arrow_string_views_are_text():
    views = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(["b", None, "a"], pa.string_view())))
    for column in (Table(views.to_frame("g"))["g"], Table({"g": views})["g"], as_factor(views)):
        assert (column.levels, column.codes.tolist()) == (("a", "b"), [1, -1, 0])
    data = pd.DataFrame({"g": views, "y": [1.0, 2.0, 4.0]})
    assert model_frame("y ~ g", data).rows.tolist() == [0, 2]
