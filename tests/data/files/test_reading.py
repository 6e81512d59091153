"""Delimited text, as R writes it and as people save it."""

import bz2
import gzip
import lzma
import random
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import reference

import rparity as rp
from rparity.data.column_names import make_names
from rparity.data.files import reading
from rparity.errors import InputError, InputTypeError, RparityWarning
from rparity.testing import assert_matches_r

R = reference("reading")
CLEAN = "dose,n,city\n1.5,1,Zürich\n-2.25,20,None\n1234.5,3,New York\n0.75,4,Bern\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(
    {
        "dose": [1.5, -2.25, 1234.5, 0.75],
        "n": [1, 20, 3, 4],
        "city": ["Zürich", "None", "New York", "Bern"],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(content, file="data.csv", **options):
        (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return rp.read_data(tmp_path / file, **options)

    return read


@pytest.mark.parametrize("writer", R["text_files"])
def test_what_r_writes_is_read_as_r_reads_it(read, writer):
    written = R["text_files"][writer]
    frame, want = read(written["text"]), written["frame"]
    # R reads decimal text to within a bit or two, where we round it correctly.
    assert_matches_r(frame, want, rtol=1e-15)
    assert list(frame.index) == list(R["cars3"].index if "mpg" in want else range(6))
    assert list(frame.select_dtypes("integer")) == list(want.select_dtypes("integer"))


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Excel in Germany": "\ufeff" + EUROPEAN.replace("\n", "\r\n") + ";;\r\n",
    "sep line": "sep=;\n" + EUROPEAN,
    "no last newline": CLEAN.rstrip(),
    "empty lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "lines of spaces": CLEAN.replace("\n", "\n  \n"),
    "rows of separators": CLEAN.replace("\n", "\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "comments": "# exported\n\n# by me\n" + CLEAN,
    "pandas' index": FRAME.to_csv(),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_ordinary_files_give_the_clean_result(read, form):
    assert_frame_equal(read(SAME_AS_CLEAN[form]), FRAME)


@pytest.mark.parametrize(
    ("file", "compress"),
    [
        ("DATA.CSV", bytes),
        ("data", bytes),
        ("my data (2).txt", bytes),
        ("data.csv.gz", gzip.compress),
        ("DATA.CSV.GZ", gzip.compress),
        ("data.csv.bz2", bz2.compress),
        ("data.csv.xz", lzma.compress),
    ],
)
def test_names_and_compression(read, file, compress):
    assert_frame_equal(read(compress(CLEAN.encode()), file), FRAME)


NEEDS_AN_OPTION = {
    "title": ("Trial of 2020\n" + CLEAN, "line 1, 'Trial of 2020'.*skip=1", {"skip": 1}),
    "Excel's title": ("Trial;;\n;;\n" + EUROPEAN, "header is on line 3, pass skip=2", {"skip": 2}),
    "title with commas": ("Trial, Bern, 2020\n" + CLEAN, "skip=1", {"skip": 1}),
    "comments with commas": ("# exported\n# by me, today\n" + CLEAN, "skip=2", {"skip": 2}),
    "title with a year": ("Year:,2020,\n" + CLEAN, "skip=1", {"skip": 1}),
    "Windows": (CLEAN.encode("cp1252"), "line 2.*encoding='cp1252'", {"encoding": "cp1252"}),
    "UTF-16": (CLEAN.encode("utf-16"), "encoding='utf-16'", {"encoding": "utf-16"}),
    "thousands": (
        CLEAN.replace("1234.5", '"1,234.5"'),
        "column 'dose' has '1,234.5' on line 4.*thousands=','",
        {"thousands": ","},
    ),
    "thousands points": (EUROPEAN.replace("1234", "1.234"), "thousands='.'", {"thousands": "."}),
    "thousands spaces": (EUROPEAN.replace("1234", "1\xa0234"), "thousands=' '", {"thousands": " "}),
    "quoted decimal commas": (
        '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
        "Pass decimal=','",
        {"decimal": ","},
    ),
}


@pytest.mark.parametrize("form", NEEDS_AN_OPTION)
def test_the_message_names_an_option_that_works(read, form):
    content, message, options = NEEDS_AN_OPTION[form]
    with pytest.raises(InputError, match=message):
        read(content)
    assert_frame_equal(read(content, **options), FRAME)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("x,y\n", "a header, 'x,y', but no rows"),
        ("1.5,2\n3.5,4\n", "looks like data.*header=False"),
        ("low,yes,a\nhigh,no,b\nlow,no,a\nhigh,yes,b\nlow,yes,b\n", "looks like data"),
        ('"Ann","f"\n"Bob","m"\n"Cy","f"\n', "looks like data"),
        ("Ann,2020-01-02\nBob,2021-03-04\n", "looks like data"),
        ("?,2,a\n3,4,b\n5,6,c\n", "looks like data"),
        ("my x\ty\n1\t5\t1.5\n2\t7\t2.5\n", "two ways"),
        ("x,y\n-,%\n1,2\n3,4\n", "line 2.*if it gives units"),
        ("x,y\nkg,cm\n1,2\n3,4\n", "line 2.*if it gives units, delete it"),
        ("x,y\n1,2\n3\n5,6\n", "line 3 has 1 field where 2 are expected"),
        ("x,y\n1,2\n3,4,5\n", "line 3 has 3 fields where 2 are expected"),
        ("x,y\n" + "1,2\n" * 500 + "3\n", "line 502 has 1 field"),
        ("x,y\n" + "1,2\n" * 500 + "3,4,5\n", "line 502 has 3 fields"),
        ("x,y\n7,2,5\n3,4,5\n", "rows have 3 fields, but line 1 has 2"),
        ("g,y\na,2,5\nb,4,5\n", "rows have 3 fields, but line 1 has 2"),
        ('x,y\n1,"5 in\n2,6" in\n', "line 2 has a quotation mark that is not closed"),
        ("x,y\n1,2\nx,y\n3,4\n", "line 3 repeats the header"),
        ("g,y\na,2\nb,4\nTotal,6\n", "'Total', is the sum of the others"),
        ("x,x\n1,2\n", "2 columns are named 'x'.*check_names=True"),
        ("x,,y\n1,2,3\n", "column 2 has values but no name"),
        ("x;y\n1.234;2\n3.456;4\n", "decimal='.' or thousands='.', whichever is meant"),
        ("a,b;c\n1,2;3\n", "sep=',' or sep=';'"),
    ],
)
def test_files_that_would_be_misread_are_refused(read, content, message):
    with pytest.raises(InputError, match=f"Cannot read .*data.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize("stray", ["?", "n/a", "#DIV/0!", "(2.25)", "2.25-", "about 2", "2%", "$2"])
def test_a_stray_value_among_numbers_is_reported(read, stray):
    with pytest.warns(RparityWarning) as caught:
        frame = read(CLEAN.replace("-2.25", stray))
    assert f"'dose' is read as text because of {stray!r} on line 3" in str(caught[0].message)
    assert frame["dose"][1] == stray


def test_several_such_columns_give_one_warning(read):
    with pytest.warns(RparityWarning, match="2 columns are like this") as caught:
        read("x,y\n5%,$1\n6%,$2\n")
    assert len(caught) == 1


def test_labels_among_numbers_are_not_reported(read):
    frame = read('a,b\n1,"1"\n2,"2"\n3+,"3"\n1,"other"\n')
    assert frame.to_dict("list") == {"a": ["1", "2", "3+", "1"], "b": ["1", "2", "3", "other"]}


def test_na_values_adds_to_na(read):
    frame = read("x,y,g\n?,-999,?\nNA,2,NA\n3,-999.0,a\n", na_values=["?", -999])
    assert frame.isna().to_numpy().tolist() == [[1, 1, 1], [1, 0, 1], [0, 1, 0]]
    assert frame["x"].dtype == frame["y"].dtype == float


def test_only_na_is_missing_text(read):
    content = "code,y\nNA,1\nNone,2\nnull,3\nN/A,4\nnan,5\n,6\n"
    assert read(content)["code"].isna().tolist() == [True] + [False] * 5
    assert read(content, na_values=[])["code"][0] == "NA"


def test_a_column_s_type_is_decided_by_all_its_rows(read):
    frame = read("x,y,z\n" + "1,1,NA\n" * 1000 + "1.5,high,TRUE\n")
    assert frame.iloc[0, :2].tolist() == [1.0, "1"]
    assert frame.iloc[-1].tolist() == [1.5, "high", True]


def test_doubles_are_read_to_the_last_bit(read):
    values = np.random.default_rng(1).lognormal(0, 30, 2000)
    text = "x;y\n" + "".join(f"{value!r};1\n" for value in values.tolist())
    assert (read(text)["x"] == values).all()
    assert (read(text.replace(".", ","))["x"] == values).all()


def test_header_says_what_the_first_line_is(read):
    assert read("1.5,2\n3.5,4\n", header=False).to_dict("list") == {"V1": [1.5, 3.5], "V2": [2, 4]}
    assert list(read("2019,2020\n3,4\n", header=True)) == ["2019", "2020"]
    assert list(read("x,y\na,2,5\nb,4,5\n", header=True).index) == ["a", "b"]


def test_sep_and_decimal_settle_a_doubt(read):
    assert read("a,b;c\n1,2;3\n", sep=";").to_dict("list") == {"a,b": [1.2], "c": [3]}
    assert read("x\n1,5\n2,5\n", decimal=",")["x"].tolist() == [1.5, 2.5]
    assert read("x  y\n 1\t2\n", sep=" ").to_dict("list") == {"x": [1], "y": [2]}


def test_check_names_rewrites_names_as_r_does(read):
    assert make_names(list(R["odd_names"])) == list(R["made_names"])
    assert list(read("my col,x,x\n1,2,3\n", check_names=True)) == ["my.col", "x", "x.1"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"sep": ";;"}, InputError, "sep must be one"),
        ({"decimal": ";"}, InputError, "decimal must be one of"),
        ({"decimal": ",", "thousands": ","}, InputError, "must differ"),
        ({"encoding": "klingon"}, InputError, "encoding must name an encoding"),
        ({"skip": -1}, InputError, "skip must be a whole number"),
        ({"skip": 9}, InputError, "nothing is left after skip=9"),
        ({"na_values": {"x": "?"}}, InputTypeError, "na_values must be text"),
        ({"header": 0}, InputTypeError, "header must be True or False"),
        ({"name": "d"}, InputError, "picks a data frame in an R file"),
        ({"file": "data.sav"}, InputError, "pandas.read_spss"),
        ({"file": "data.xlsx"}, InputError, "cannot read it as a workbook"),
        ({"file": "data.dta"}, InputError, "cannot read it as a Stata file"),
        ({"file": "data.xls", "sep": ";"}, InputError, "sep is for text files"),
        ({"sep": "\t"}, InputError, "gives one column. Pass sep=','"),
        ({"file": "data.zip"}, InputError, "Extract"),
        ({"file": "data.csv.gz"}, InputError, "Not a gzipped file"),
    ],
)
def test_bad_options(read, options, error, message):
    with pytest.raises(error, match=message):
        read(CLEAN, **options)


def test_a_missing_file_gets_the_nearest_name(tmp_path):
    (tmp_path / "trial.csv").write_text("x\n1\n")
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'trial\.csv'"):
        rp.read_data(tmp_path / "trail.csv")


def test_one_column_from_write_csv2_names_the_option(tmp_path):
    path = tmp_path / "one.csv"
    path.write_text('"y"\n8,7\n9\n')
    with pytest.raises(rp.InputError, match="pass decimal=','"):
        rp.read_data(path)
    assert rp.read_data(path, decimal=",")["y"].tolist() == [8.7, 9]


@pytest.mark.parametrize("name", R["read_table"])
def test_spaces_comments_and_single_quotes_are_read_as_by_read_table(read, name):
    case = R["read_table"][name]
    assert_matches_r(read(case["text"], "data.txt"), case["frame"])


def test_only_r_s_own_spellings_are_logical(read):
    assert_matches_r(read(R["truths"]["text"]), R["truths"]["frame"])


@pytest.mark.parametrize("writer", R["repeated"])
def test_row_labels_may_repeat(read, writer):
    frame = read("\n".join(R["repeated"][writer]))
    assert list(frame.index) == ["a", "b", "a"]
    assert frame.to_dict("list") == {"x": [1.5, 2, 3], "y": [4, 5, 6.5]}


@pytest.mark.parametrize("file", ["data.txt", "data.csv"])
@pytest.mark.parametrize(
    "title",
    ["Trial", "Drug trial", "Trial of 2020", "A long title of many words", "Bern, 2020\n\nby me"],
)
@pytest.mark.parametrize(
    "table", ["x y\n1 2\n3 4\n5 6\n", "g y z\na 1 2\nb 3 4\nc 5 6\n", "g y\na 1.5\nb 3\nc 5\n"]
)
def test_a_title_above_spaced_columns_gives_the_skip(read, title, table, file):
    skip = title.count("\n") + 1
    with pytest.raises(InputError, match=f"pass skip={skip}"):
        read(f"{title}\n{table}", file)
    assert_frame_equal(read(f"{title}\n{table}", file, skip=skip), read(table))


@pytest.mark.parametrize(
    "content",
    ["#,name\n1,a\n2,b\n", "# of cases,y\n1,2\n3,4\n", "sex,arm\nf,a\nm,b\n", "x,2020\n1,2\n3,4\n"],
)
def test_odd_but_sound_headers_raise_no_question(read, content):
    assert list(read(content)) == content.partition("\n")[0].split(",")


def test_codes_of_which_most_are_digits_are_not_reported(read):
    tickets = [f"PC {n}" if n % 5 == 1 else str(n) for n in range(17000, 17400)]
    assert read("ticket,y\n" + "".join(f"{t},1\n" for t in tickets))["ticket"].tolist() == tickets


@pytest.mark.parametrize("file", ["data.csv.gz", "data.rds", "data.RData.gz"])
def test_a_file_may_not_expand_past_the_limit(read, monkeypatch, file):
    monkeypatch.setattr(reading, "MAX_EXPANDED_BYTES", 1000)
    with pytest.raises(InputError, match="the limit for a compressed file"):
        read(gzip.compress(b"x\n" * 501), file)


def test_other_limits_of_size(read, monkeypatch):
    with pytest.raises(InputError, match="more than 100,000 columns"):
        read("," * 100_000 + "x\n")
    with pytest.raises(InputError, match="field of over 131,072 characters"):
        read("x,y\n1," + "a" * 140_000)
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read(CLEAN)


def test_mangled_text_gives_a_frame_or_a_clear_error(read):
    rounds, chance = 1200, random.Random(1)
    texts = [*SAME_AS_CLEAN.values(), *(case["text"] for case in R["text_files"].values())]
    texts += [case["text"] for case in R["read_table"].values()]
    pieces = [*'""\'#,;|\t \n\n\\.-e1\x0b\x1a\xa0\u0663', "NA", "T", "9" * 30, "1e999", ""]
    options = [{}, {}, {}, {"sep": " "}, {"header": False}, {"header": True}, {"skip": 1}]
    options += [{"decimal": ","}, {"thousands": ","}, {"check_names": True}, {"na_values": []}]
    frames = 0
    for _ in range(rounds):
        text = chance.choice(texts)
        for _ in range(chance.randint(1, 5)):
            at, cut = chance.randrange(len(text) + 1), chance.choice([0, 0, 1, 3, 40])
            text = text[:at] + chance.choice(pieces) + text[at + cut :]
        with (
            warnings.catch_warnings(action="ignore", category=RparityWarning),
            suppress(InputError),
        ):
            frames += (
                len(read(text, chance.choice(["a.csv", "a.txt"]), **chance.choice(options))) > 0
            )
    assert frames > rounds / 10
