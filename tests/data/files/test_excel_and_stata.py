"""Workbooks and Stata files."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from pandas.testing import assert_frame_equal
from support import reference

import rparity as rp
from rparity.data.files import reading
from rparity.errors import InputError, RparityWarning
from rparity.testing import assert_matches_r

ROWS = [["dose", "n", "drug"], [0.1 + 0.7, 1, "None"], ["NA", 20, 'a, "b"'], [-2.5e-9, 3, None]]
FRAME = pd.DataFrame(
    {"dose": [0.1 + 0.7, np.nan, -2.5e-9], "n": [1, 20, 3], "drug": ["None", 'a, "b"', np.nan]}
)


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return workbook


def test_both_formats_of_excel(workbook, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), cell in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row, column, cell)
    book.save(tmp_path / "old.XLS")
    for path in (workbook(data=ROWS), tmp_path / "old.XLS"):
        assert_frame_equal(rp.read_data(path), FRAME, check_exact=True)


def test_a_sheet_is_checked_as_a_text_file_is(workbook):
    path = workbook(titled=[["Trial of 2020"], [], *([None, *row] for row in ROWS)])
    with pytest.raises(InputError, match="pass skip=2"):
        rp.read_data(path)
    assert_frame_equal(rp.read_data(path, skip=2), FRAME)
    path = workbook(marked=[["x", "y"], *([n, n] for n in range(5)), ["?", 1]])
    with pytest.warns(RparityWarning, match="because of '\\?' on line 7"):
        rp.read_data(path)
    assert rp.read_data(path, na_values="?")["x"].dtype == float


def test_name_chooses_a_sheet(workbook):
    path = workbook(first=[["x"], [1]], trial=ROWS)
    assert list(rp.read_data(path)) == ["x"]
    assert_frame_equal(rp.read_data(path, name="trial"), FRAME)
    with pytest.raises(InputError, match="Did you mean 'trial'"):
        rp.read_data(path, name="trail")


def test_cells_keep_their_types(workbook):
    day = datetime.date(2020, 2, 29)
    rows = [[None, "day", "code", "ok"], ["a", day, "007", True], [], ["a", None, "12", False]]
    with pytest.warns(RparityWarning, match="'code' holds whole numbers"):
        frame = rp.read_data(workbook(data=rows))
    want = {"day": [pd.Timestamp(day), pd.NaT], "code": ["007", "12"], "ok": [True, False]}
    assert (frame.to_dict("list"), list(frame.index)) == (want, ["a", "a"])


def test_numbers_typed_with_decimal_commas(workbook):
    path = workbook(data=[["x", "y"], ["1,5", 0.25], [2.5, 1.125]])
    assert rp.read_data(path, decimal=",").to_dict("list") == {"x": [1.5, 2.5], "y": [0.25, 1.125]}


def test_a_workbook_may_not_expand_past_the_limit(workbook, monkeypatch):
    monkeypatch.setattr(reading, "MAX_EXPANDED_BYTES", 1000)
    with pytest.raises(InputError, match="the limit for a compressed file"):
        rp.read_data(workbook(data=ROWS))


def test_stata_as_r_reads_it(tmp_path):
    stata = reference("reading")["stata"]
    (tmp_path / "trial.dta").write_bytes(bytes.fromhex(stata["bytes"]))
    assert_matches_r(rp.read_data(tmp_path / "trial.dta"), stata["frame"], rtol=0)


def test_numbers_of_which_few_have_labels_stay_numbers(tmp_path):
    frame = pd.DataFrame({"age": [30, 41, 99], "sex": [2, 1, 2]})
    labels = {"age": {99: "99 or more"}, "sex": {1: "male", 2: "female"}}
    frame.to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels)
    read = rp.read_data(tmp_path / "a.dta")
    assert read["age"].tolist() == [30, 41, 99]
    assert read["sex"].dtype == pd.CategoricalDtype(["male", "female"])
    assert list(read["sex"].cat.categories) == ["male", "female"]
