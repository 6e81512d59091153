""".rds and .RData files that R wrote."""

import bz2
import gzip
import lzma

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import reference

import rparity as rp
from rparity.errors import InputError
from rparity.testing import assert_matches_r, run_r

R = reference("reading")


@pytest.fixture
def read(tmp_path):
    def read(stored, file="data.rds", compress=bytes, **options):
        (tmp_path / file).write_bytes(compress(bytes.fromhex(R["r_files"][stored])))
        return rp.read_data(tmp_path / file, **options)

    return read


def assert_is_trial(frame):
    assert_matches_r(frame, R["trial"], rtol=0)
    assert list(frame["arm"].cat.categories) == ["low", "None", "high", "unused"]
    assert frame["grade"].dtype == pd.CategoricalDtype(["c", "b", "a"], ordered=True)
    assert [frame[name].dtype for name in ("count", "cured", "seen")] == ["int64", "boolean", bool]
    assert frame.index.equals(pd.RangeIndex(6))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("stored", ["trial", "version_2"])
def test_rds_keeps_values_types_and_levels(read, stored, compress):
    assert_is_trial(read(stored, compress=compress))


@pytest.mark.parametrize("file", ["work.RData", "WORK.RDATA", "work.rda", ".RData"])
def test_a_workspace_gives_its_only_frame(read, file):
    assert_is_trial(read("one_frame", file, gzip.compress))


def test_name_chooses_among_frames(read):
    with pytest.raises(InputError, match=r"several tables: 'trial', 'cars3'.*name='trial'"):
        read("two_frames", "work.RData")
    with pytest.raises(InputError, match="Did you mean 'cars3'"):
        read("two_frames", "work.RData", name="cars")
    assert_frame_equal(read("two_frames", "work.RData", name="cars3"), R["cars3"])


@pytest.mark.parametrize("stored", ["cars3", "matrix"])
def test_row_names_are_the_index(read, stored):
    assert_frame_equal(read(stored), R["cars3"])


def test_columns_that_r_saves_in_compact_form(read):
    assert all(
        form.hex() in R["r_files"]["compact"] for form in (b"compact_intseq", b"deferred_string")
    )
    assert_matches_r(read("compact"), R["compact"], rtol=0)


def test_matrix_columns_are_spread(read):
    frame = read("nested")
    assert list(frame) == ["x", "scaled", "m.a", "m.b"]
    assert frame["m.b"].tolist() == [4, 5, 6]


def test_text_marked_as_latin_1(read):
    assert read("latin1")["city"].tolist() == ["Zürich"]


def test_dates_and_times(read):
    frame = read("times")
    assert frame.iloc[0].tolist() == [pd.Timestamp("2020-02-29"), pd.Timestamp("2020-07-01 10:00Z")]
    assert frame.iloc[1].isna().all()


@pytest.mark.parametrize(
    ("stored", "options", "message"),
    [
        ("vector", {}, r"no data frame \(its object is a vector\).*as.data.frame"),
        ("list_column", {}, "column 'items' is of class AsIs"),
        ("trial", {"name": "trial"}, "Leave out name='trial'"),
        ("trial", {"sep": ";"}, "sep is for text files"),
        ("trial", {"compress": lambda content: content[:300]}, "may be damaged"),
        ("trial", {"file": "data.bin"}, r"end its name in its format: \.rds"),
    ],
)
def test_refusals(read, stored, options, message):
    with pytest.raises(InputError, match=message):
        read(stored, **options)


@pytest.mark.live_r
def test_real_data_sets_in_every_format_that_r_writes(tmp_path):
    frames = run_r(
        """
        sets <- list(iris = iris, esoph = esoph, airquality = airquality, mtcars = mtcars,
                     survey = MASS::survey, Cars93 = MASS::Cars93, Wage = ISLR::Wage[1:200, ])
        sapply(names(sets), simplify = FALSE, function(name) {
          d <- sets[[name]]
          at <- function(suffix) paste0(folder, "/", name, suffix)
          saveRDS(d, at(".rds"))
          saveRDS(d, at(".xz.rds"), compress = "xz")
          saveRDS(d, at(".ascii.rds"), ascii = TRUE)
          save(d, file = at(".RData"))
          save(d, file = at(".rda"), compress = "bzip2")
          write.csv(d, at(".csv"))
          write.csv2(d, at(".2.csv"))
          write.csv(d, gzfile(at(".csv.gz")))
          write.table(d, at(".tsv"), sep = "\\t")
          write.table(d, at(".txt"))
          list(saved = d, written = read.csv(at(".csv"), row.names = 1))
        })
        """,
        folder=str(tmp_path),
    )
    files = sorted(tmp_path.iterdir())
    assert len(files) == 70
    for file in files:
        is_saved = file.suffix in (".rds", ".RData", ".rda")
        want = frames[file.name.split(".")[0]]["saved" if is_saved else "written"]
        # R reads decimal text to within a bit or two, where we round it correctly.
        assert_matches_r(rp.read_data(file), want, rtol=1e-15)


def test_values_that_spss_declares_missing_are_missing(read):
    frame = read("spss")
    assert frame.iloc[:, :3].fillna(5).to_dict("list") == {
        "codes": [1, 5, 5, 5],
        "range": [5, 0, 5, 7],
        "both": [1, 5, 5, 5],
    }
    assert frame["text"].fillna("-").tolist() == ["a", "-", "b", "-"]


def test_byte_code_and_raw_vectors_are_passed_over(read):
    assert_frame_equal(read("with_code", "work.RData"), R["cars3"])


@pytest.mark.live_r
def test_a_workspace_full_of_fits(tmp_path):
    path = tmp_path / "work.RData"
    want = run_r(
        """
        d <- mtcars
        fit <- glm(am ~ wt, binomial, d)
        fits <- list(lm(mpg ~ poly(wt, 2), d), loess(mpg ~ wt, d), MASS::glm.nb(carb ~ wt, d))
        cv <- boot::cv.glm(d, fit, K = 4)
        b <- boot::boot(d, function(d, i) mean(d$mpg[i]), 50)
        others <- list(as.environment("package:stats"), getClass("numeric"), sum, 1i, ecdf(1:3))
        suppressWarnings(save(d, fit, fits, cv, b, others, file = path))
        d
        """,
        path=path,
    )
    assert_matches_r(rp.read_data(path), want, rtol=0)
