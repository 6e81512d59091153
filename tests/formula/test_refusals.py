"""Errors say what to change, and underline where."""

import time

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.formula import model_frame
from rparity.testing import assert_matches_r

DATA = pd.DataFrame(
    {
        "y": np.arange(12.0),
        "x": np.arange(12.0) ** 2,
        "f": list("abc") * 4,
        "hp": [*map(str, range(11)), "?"],
        "day": pd.date_range("2020-01-01", periods=12),
    }
)


def underlined(error):
    line, marks = str(error).splitlines()[-2:]
    return line[marks.index("^") : len(marks)]


@pytest.mark.parametrize(
    ("formula", "part", "message"),
    [
        ("y ~ f + X", "X", "data has no column 'X'. Did you mean 'x'?"),
        ("y ~ x - nothing", "nothing", "data has no column 'nothing'"),
        ("y ~ poly(x, k)", "k", "put a Python value in with an f-string"),
        ("df$y ~ log(df$x)", "$", "Pass the frame as data, and write: y ~ log(x)"),
        ("y ~ x[1]", "x[1]", "moves values between rows"),
        ("y ~ x[1, 2]", ",", "Only x[i] and a matrix's m[, j]"),
        ("y ~ poly(x, 2)[, 3]", "poly(x, 2)[, 3]", "from 1 to 2; got 3"),
        ("y ~ I(rep(1:9, 9e6))", "rep(1:9, 9e6)", "limit of 10,000,000"),
        ("y ~ log(x", "", "The text ends too early: ) is missing"),
        ("y ~ x f", "f", "Put an operator before it"),
        ("y ~ x \u2212 1", "\u2212", "Type a plain minus sign"),
        ("y ~ I(f == 'a)", "'", "This quote is never closed"),
        ("y ~ I(x<-1)", "<-", "write `< -`"),
        ("y ~ I(0 < x < 1)", "<", "join them with &"),
        ("y ~ I(x > 0 && x < 1)", "x > 0 && x < 1", "Use & for columns"),
        ("~ x", "~ x", "A formula needs a response"),
        ("y ~ x + (1 | f)", "1 | f", "Random effects are not supported"),
        ("y ~ 2 * x", "2", "Put arithmetic inside I()"),
        ("y ~ f + 1/x", "1/x", "For arithmetic, put it inside I()"),
        ("y ~ x^0.5", "0.5", "For arithmetic, put it inside I()"),
        ("y ~ log(.)", ".", "cannot be used inside a call"),
        ("y ~ offset(x):f", "offset(x)", "An offset can only be added"),
        ("y ~ np.log(x)", "np.log(x)", "Unknown function 'np.log'. Did you mean 'log'?"),
        ("y ~ mgcv::s(x)", "mgcv", "No function of the package mgcv"),
        ("y ~ eval(x)", "eval(x)", "rparity.register_function"),
        ("y ~ __import__('os')", "_", "Unexpected '_'"),
        ("y ~ poly(x, 2, rwa = TRUE)", "TRUE", "Unknown argument 'rwa'. Did you mean 'raw'?"),
        ("y ~ poly(x, 12)", "poly(x, 12)", "less than the 12 distinct values; got 12"),
        ("y ~ f + log(x)", "log(x)", "infinite in 1 of 12 rows, first at position 0"),
        ("y ~ I(1 + log(f))", "log(f)", "needs numbers, but got text, such as 'a'"),
        ("y ~ I(factor(x) * 2)", "factor(x) * 2", "as.numeric(as.character(f))"),
        ("y ~ I(f == c('a', 'b'))", "f == c('a', 'b')", "use %in%"),
        ("y ~ mean(x)", "mean(x)", "one value for each of 12 rows; got 1"),
        ("y ~ relevel(f, 'A')", "relevel(f, 'A')", "'A' is not a level. Did you mean 'a'?"),
        ("y ~ factor(x > -1)", "factor(x > -1)", "has only the level 'TRUE'"),
        ("y ~ x + hp", "hp", "Column 'hp' holds numbers, but is text because of the value '?'"),
        ("hp ~ x", "hp", "na_values=['?'], or write factor(hp)"),
        ("y ~ .", ".", "Column 'hp' holds numbers"),
        ("y ~ poly(hp, 2)", "poly(hp, 2)", "text because of the value '?'"),
        ("y ~ I(hp > 5)", "hp > 5", "compares text with a number"),
        ("y ~ cut(day, 3)", "day", "Write as.numeric(day), which counts days"),
        ("y ~ I(day > '5 Jan 2020')", "'5 Jan 2020'", 'Write a date as "2020-12-31"'),
        ("y ~ x + # a comment\n  lg(x)", "lg(x)", "Did you mean 'log'?"),
    ],
)
def test_formula_errors(formula, part, message):
    with pytest.raises(rp.FormulaError) as error:
        _ = model_frame(formula, DATA).matrix
    assert message in str(error.value)
    assert underlined(error.value) == part


def test_factor_says_that_numbers_as_text_are_meant():
    assert model_frame("y ~ factor(hp)", DATA).matrix.shape == (12, 12)
    grouped = {"y": [1, 2, 3], "children": ["1", "2", "3+"]}
    assert model_frame("y ~ children", grouped).column_names[-1] == "children3+"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": [1, 2]}, "weights has 2 values, but data has 12 rows"),
        ({"weights": "x - 1"}, "weights must not be negative; got -1 at position 0"),
        ({"weights": "1 / x"}, "weights is infinite in 1 of 12 rows"),
        ({"weights": "f"}, "weights: This needs numbers"),
        ({"weights": 2}, "weights must be R text"),
        ({"offset": [np.nan] * 12}, "offset is missing in 12 of 12 rows"),
        ({"subset": "x < 0"}, "subset chooses none of the 12 rows"),
        ({"subset": [True, False]}, "subset has 2 values"),
        ({"subset": [0, 12]}, "0-based positions, whole numbers from 0 to 11; got 12"),
        ({"subset": "0:3"}, "1-based positions, whole numbers from 1 to 12; got 0"),
        ({"subset": [0, 1] * 6}, "subset holds only 0 and 1"),
        ({"contrasts": {"F": "contr.sum"}}, "not a factor of the formula. Did you mean 'f'"),
        ({"contrasts": "sum"}, "contrasts must be one of 'contr.treatment'"),
    ],
)
def test_argument_errors(arguments, message):
    with pytest.raises(rp.RparityError, match=message):
        model_frame("y ~ x + f", DATA, **arguments)


def test_no_rows_or_no_text():
    with pytest.raises(rp.InputError, match="data has no rows"):
        model_frame("y ~ x", DATA[:0])
    with pytest.raises(rp.InputTypeError, match="formula must be text"):
        model_frame(DATA, "y ~ x")


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"x": [1]}, "newdata has no column 'f'. It needs every column that the fit read"),
        ({"x": [1], "F": ["a"]}, "newdata has no column 'f'. Did you mean 'F'"),
        ({"x": [1], "f": ["d"]}, "f has levels in newdata that the fit did not see: 'd'"),
        ({"x": ["1"], "f": ["a"]}, "held numbers in the fit, but labels in newdata"),
        ({"x": [1], "f": [1]}, "held labels in the fit, but numbers in newdata"),
        ({"x": DATA.day[:1], "f": ["a"]}, "holds dates or times in newdata, but not in the fit"),
    ],
)
def test_new_data_errors(new, message):
    with pytest.raises(rp.InputError, match=message):
        model_frame("y ~ x + f", DATA).new_matrix(new)


def test_an_offset_array_is_unknown_for_new_data():
    with pytest.raises(rp.InputError, match="offset was given as an array"):
        model_frame("y ~ x", DATA, offset=np.ones(12)).new_matrix(DATA)


def shifted(operator, count):
    return operator.join(f"I(x + {i})" for i in range(count))


TOO_LARGE = {
    "length": ("x + " * 50_000 + "x", "the limit is 200,000"),
    "parentheses": ("(" * 5000 + "x" + ")" * 5000, "deeper than the limit of 100"),
    "signs": ("I(" + "-" * 5000 + "x)", "deeper than the limit of 100"),
    "left operands": ("I(" + "(" * 90 + "x" + "^1*1+1>0&T|T)" * 90 + ")", "deeper than the limit"),
    "crossing": (shifted(" * ", 40), "limit of 25,000 terms"),
    "power": (f"({shifted(' + ', 200)})^1000000000", "limit of 25,000 terms"),
    "columns": ("bs(x, 200):bs(y, 200)", "40,001 columns; the limit is 25,0"),
    "degree": ("poly(x, 1e9, raw = TRUE)", "from 1 to 1,000"),
    "knots": ("ns(x, df = 1e9)", "from 0 to 1,000"),
    "intervals": ("cut(x, 1e9)", "from 2 to 10,000"),
    "range": ("I(x %in% 1:1e12)", "limit of 10,000,000 values"),
}


@pytest.mark.parametrize("case", TOO_LARGE)
def test_limits_are_refused_quickly(case):
    terms, message = TOO_LARGE[case]
    start = time.process_time()
    with pytest.raises(rp.FormulaError, match=message):
        _ = model_frame(f"y ~ {terms}", DATA).matrix
    assert time.process_time() - start < 2


def test_a_factor_with_a_level_for_each_row_is_refused():
    with pytest.raises(rp.FormulaError, match="has 6,000 levels; the limit is 5,000"):
        _ = model_frame("x ~ factor(x)", {"x": np.arange(6000)}).matrix


def test_large_formulas_within_the_limits_work():
    wide = {f"x{i}": np.full(3, i) for i in range(3000)}
    listed = model_frame("x0 ~ " + " + ".join(list(wide)[1:]), wide)
    assert listed.matrix[0, 1:].tolist() == list(range(1, 3000))
    deep = model_frame("y ~ " + "abs(" * 95 + "x" + ")" * 95, DATA)
    np.testing.assert_array_equal(deep.new_matrix(DATA)[0][:, 1], DATA.x)


def test_rows_that_count_from_one_are_refused_as_a_subset(auto):
    rp.set_seed(2)
    rows = rp.sample(392, 196)
    with pytest.raises(rp.InputError, match="sample_rows"):
        rp.lm("mpg ~ horsepower", auto, subset=rows)
    fit = rp.lm("mpg ~ horsepower", auto, subset=rows - 1)
    assert_matches_r(fit.coefficients.iloc[0], reference("formula_leaks")["intercept"])
