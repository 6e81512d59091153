import textwrap
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import reference

from rparity.errors import InputError, InputTypeError
from rparity.testing import assert_matches_printed, run_r

CASES = reference("printed")
Delta = namedtuple("Delta", "raw adjusted")
DELTA = Delta(29.674013, 29.043368)


def text_of(case):
    return "\n".join(np.atleast_1d(case["printed"]))


def spoiled(value):
    """The value with its last cell changed."""
    if isinstance(value, dict):
        return value | {"K": 11}
    if isinstance(value, list):
        return [*value[:-1], spoiled(value[-1])]
    if isinstance(value, pd.DataFrame):
        return value.astype(object).mask(last_cell(value), 77)
    cells = np.array(value, dtype=object, ndmin=1)
    cells[last_cell(cells)] = 77
    return cells


def last_cell(value):
    return np.arange(value.size).reshape(value.shape) == value.size - 1


PASTES = {
    "plain": lambda text: text,
    "stripped": str.strip,
    "indented": lambda text: "\n" + textwrap.indent(text, "    ") + "\n    ",
    "knitr": lambda text: "x <- f(y)\nx\n" + textwrap.indent(text, "## ", lambda line: True),
    "reprex": lambda text: textwrap.indent(text, "#> ", lambda line: True),
    "console": lambda text: f"> x <- f(y,\n+   z)\n> x\n{text}\nWarning message:\nIn f : 1 2\n> ",
    "windows": lambda text: text.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize("name", CASES)
def test_a_value_matches_its_own_printout_and_no_other_does(name, paste):
    value, text = CASES[name]["value"], PASTES[paste](text_of(CASES[name]))
    assert_matches_printed(value, text)
    with pytest.raises(AssertionError, match=r"1 of \d+ values? differs"):
        assert_matches_printed(spoiled(value), text)


@pytest.mark.parametrize(
    ("printed", "inside", "outside"),
    [
        ("[1] 29.67401", 29.6740149, 29.6740151),
        ("[1] -0.50", -0.5049, -0.5051),
        ("[1] 10", 10.49, 10.51),
        ("[1] 1.234e-05", 1.23449e-5, 1.23451e-5),
        ("[1] 1.5e+10", 1.549e10, 1.551e10),
        ("[1] 0.12", 0.125, 0.1251),
        ("[1] 0.10000000000000001", 0.1, 0.1 + 1e-15),
        ("[1] \N{MINUS SIGN}2.5", -2.5, 2.5),
        ("[1] NA", np.nan, 0),
        ("[1] 0", 0, np.nan),
        ("[1] Inf", np.inf, 1e308),
        ("[1] TRUE", True, False),
        ('[1] "1"', "1", 1),
        ('[1] "NA"', "NA", np.nan),
        ("<2e-16", 1e-30, 1e-15),
        ("[1] 0e+00 1e-10", [1e-20, 1e-10], [1e-9, 1e-10]),
        ("29.67401 29.04337", DELTA, DELTA[::-1]),
        ("[1] 1.5 2.5\n3.5", [1.5, 2.5, 3.5], [1.5, 2.5]),
    ],
)
def test_the_tolerance_is_half_the_last_printed_place(printed, inside, outside):
    assert_matches_printed(inside, printed)
    with pytest.raises(AssertionError):
        assert_matches_printed(outside, printed)


def test_digits_restores_the_zeros_that_r_drops():
    assert_matches_printed(0.54, "[1] 0.5")
    assert_matches_printed(0.50000004, "[1] 0.5", digits=7)
    with pytest.raises(AssertionError):
        assert_matches_printed(0.5000001, "[1] 0.5", digits=7)


@pytest.mark.parametrize(
    "value", [DELTA, np.array(DELTA), {"delta": DELTA, "k": 10}, SimpleNamespace(delta=DELTA)]
)
def test_one_item_of_a_list_matches_the_item_or_what_holds_it(value):
    assert_matches_printed(value, "$delta\n[1] 29.67401 29.04337\n")
    with pytest.raises(AssertionError, match=r"29\.04339"):
        assert_matches_printed(value, "$delta\n[1] 29.67401 29.04339\n")


def test_every_pasted_item_must_be_there():
    text = "$K\n[1] 10\n\n$delta\n[1] 29.67401 29.04337\n"
    assert_matches_printed({"delta": DELTA, "k": 10, "more": 1}, text)
    for value in ({"delta": DELTA}, SimpleNamespace(delta=DELTA)):
        with pytest.raises(AssertionError, match="'K'"):
            assert_matches_printed(value, text)


def test_names_and_levels_are_compared():
    named = CASES["named"]
    with pytest.raises(AssertionError, match=r"only R has \['wt'\]"):
        assert_matches_printed(named["value"].rename({"wt": "w"}), text_of(named))
    with pytest.raises(AssertionError, match="levels differ"):
        assert_matches_printed(pd.Categorical(["lo", None, "hi"]), text_of(CASES["factor"]))


@pytest.mark.parametrize(
    ("printed", "message"),
    [
        ("", "no output"),
        ("> cv$delta", "no output"),
        ("[1] 1 2\n[4] 4", r"go on with \[3\]"),
        ("[1] 1\n[1] 2", r"go on with \[2\]"),
        ("> a\n[1] 1\n> b\n[1] 2", "several commands"),
        ("$delta", "no value below"),
        ("Model 1: y ~\n[1] 5\n[1] 1 2", r"go on with \[2\]"),
        ("$a\n[1] 1\n$a\n[1] 2", "twice"),
        ("Error: object 'x' not found", "cannot be read"),
        ("[1] 1 2\n [ reached 'max' -- omitted 8 entries ]", "go on with"),
        ("$a" * 60 + "\n[1] 1", "nests more than"),
    ],
)
def test_text_that_is_not_one_value_is_refused(printed, message):
    with pytest.raises(InputError, match=message):
        assert_matches_printed([1, 2], printed)


def test_swapped_arguments_and_empty_output_do_not_pass():
    with pytest.raises(InputTypeError, match="printed must be"):
        assert_matches_printed("[1] 1", 1.0)
    for value, printed in (([], "numeric(0)"), (None, "NULL")):
        with pytest.raises(AssertionError, match="Nothing was compared"):
            assert_matches_printed(value, printed)


@pytest.mark.live_r
def test_random_values_at_random_widths_and_digits():
    cases = run_r("""
        set.seed(2)
        lapply(1:600, function(i) {
          options(width = sample(40:120, 1))
          rows <- sample(12, 1); columns <- sample(9, 1); n <- rows * columns
          x <- rnorm(n) * 10^sample(-8:8, if (i %% 2) 1 else n, TRUE)
          x[-n][runif(n - 1) < 0.05] <- NA
          labels <- function(n) paste0(sample(c("x", "a b", "f(x, 2)", ""), n, TRUE), 1:n)
          x <- switch(i %% 5 + 1, x, setNames(x, labels(n)), matrix(x, rows),
            matrix(x, rows, dimnames = list(labels(rows), labels(columns))),
            as.data.frame(matrix(x, rows)))
          digits <- sample(3:12, 1)
          list(value = x, digits = digits, printed = capture.output(print(x, digits = digits)))
        })
    """)
    for case in cases:
        assert_matches_printed(case["value"], text_of(case), digits=case["digits"])
        with pytest.raises(AssertionError, match="differ"):
            assert_matches_printed(case["value"] * 1.02, text_of(case), digits=case["digits"])


WARNINGS = [
    "Warning message:\nglm.fit: algorithm did not converge ",
    "Warning message:\nIn cv.glm(d, fit, K = 10) : 'K' has been set to 11.000000",
    "Warning message:\nIn predict.lm(fit, new) :\n  prediction from a rank-deficient fit",
    "Warning messages:\n1: glm.fit: did not converge \n2: In f(x) :\n  NAs produced",
    "Warning in predict.lm(object, newdata, se.fit, scale = 1, type = if (type == :\n"
    "prediction from rank-deficient fit",
    "Warning: glm.fit: fitted probabilities numerically 0 or 1 occurred",
    "There were 12 warnings (use warnings() to see them)",
    "Warning message:",
]


@pytest.mark.parametrize("warning", WARNINGS)
def test_a_warning_hides_nothing(warning):
    text = f"$a\n[1] 1\n\n{warning}\n$b\n[1] 2\n"
    assert_matches_printed({"a": 1, "b": 2}, text)
    with pytest.raises(AssertionError, match="99"):
        assert_matches_printed({"a": 1, "b": 99}, text)
    assert_matches_printed([1, 2], f"> f()\n{warning}\n[1] 1 2")
    with pytest.raises(AssertionError, match="names differ"):
        assert_matches_printed({"a": 1.5, "c": 2.5}, f"{warning}\n  a   b \n1.5 2.5")
    with pytest.raises((AssertionError, InputError)):
        assert_matches_printed(1, f"[1] 1\n{warning}\n[1] 2")


@pytest.mark.parametrize(
    ("right", "wrong", "printed"),
    [
        (
            pd.Series([0, 0, 0, 1]).value_counts(),
            pd.Series([1, 1, 1, 0]).value_counts(),
            "\n0 1 \n3 1 ",
        ),
        (
            pd.Series([False, False, False, True]).value_counts(),
            pd.Series([True, True, True, False]).value_counts(),
            "\nFALSE  TRUE \n    3     1 ",
        ),
        (pd.Series([1.5, 2.5], [2, 6]), pd.Series([1.5, 2.5], [2, 5]), "  3   7 \n1.5 2.5"),
        (pd.Series([1, 2], [0.25, 0.5]), pd.Series([1, 2], [0.25, 0.75]), "25% 50% \n  1   2"),
        (
            pd.Categorical(["a"], ["b c", "a"]),
            pd.Categorical(["a"], ["a", "b c"]),
            "[1] a\nLevels: b c a",
        ),
        (
            pd.Categorical(["a"], ["a", "b"], ordered=True),
            pd.Categorical(["a"], ["a", "b"]),
            "[1] a\nLevels: a < b",
        ),
        (
            pd.Categorical(["a"], list("abcde")),
            pd.Categorical(["a"], list("abce")),
            "[1] a\n5 Levels: a b ... e",
        ),
        ([1, 2], [1.4, 2], "[1] 1 2\nLevels: 1 2"),
        ([None, "a"], ["NA", "a"], '[1] NA  "a"'),
        (1, 2, "f(x,\n  2)\n## [1] 1"),
        (100_000, 123_456, "[1] 1e+05"),
        (0.0009, 0.0012, "<0.001"),
        (2.2e-16, 2.4e-16, "<2e-16"),
        ([[1], [2]], [[1]], "      n\n<= 50 1\n> 50  2"),
        ([[1, 2], [3, 4]], [[1, 2], [3, 5]], " a b\n 1 2\n 3 4"),
    ],
)
def test_labels_levels_and_bounds_count(right, wrong, printed):
    assert_matches_printed(right, printed)
    with pytest.raises(AssertionError):
        assert_matches_printed(wrong, printed)


def test_attributes_and_endless_text_are_refused():
    assert_matches_printed(1, '[1] 1\nattr(,"class")\n[1] "mine"')
    with pytest.raises(InputError, match="scaled:center"):
        assert_matches_printed(1, '[1] 1\nattr(,"scaled:center")\n[1] 2')
    with pytest.raises(InputError, match=r"cannot be read from '\[1\] 2'"):
        assert_matches_printed({"a": 1}, "$a\n[1] 1\n$call\nf(x)\n[1] 2")
    with pytest.raises(InputError, match="5,000,000 characters"):
        assert_matches_printed(1, "1 " * 2_500_001)


def test_bare_numbers_above_knitted_output_are_not_taken_for_code():
    with pytest.raises((AssertionError, InputError)):
        assert_matches_printed(1, "2.5\n## [1] 1")
