"""Mangled text and sizes past a limit give a result or our own error, and give it at once."""

import contextlib
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.formula import model_frame, model_matrix, parse_family, update_formula
from rparity.formula.functions import FUNCTIONS

LISTED = reference("formula_listed")
SMALL = {"y": [1.0, 2, 4], "x": [1.0, 3, 2], "f": ["a", "b", "a"]}
VALUES = [
    "NA", "NULL", "TRUE", "Inf", "-1", "1e308", "1e-320", "0", "''", "'a'", "x", "f", "flag", "day",
    "text", "gap", "c(1, 2)", "x[x > 99]", "cbind(x, z)", "1:40",
]  # fmt: skip
PIECES = [*"()[]~+-*/^:,.=<>!&|`'\"\\%$#\n \x00é\ud800", "0x", "%in%", "::", "\\u{d800}", *VALUES]


def mangled(rng, formula):
    tokens = re.findall(r"[\w.]+|\S", formula)
    for _ in range(rng.integers(1, 3)):
        at, other = rng.integers(len(tokens), size=2)
        if tokens[at] in FUNCTIONS and rng.uniform() < 0.8:
            tokens[at] = str(rng.choice(list(FUNCTIONS)))
        else:
            piece = PIECES[rng.integers(len(PIECES))]
            tokens[at] = [piece, piece, "", tokens[other], tokens[at] + piece][rng.integers(5)]
    return "".join(tokens)


def random_call(rng, depth=2):
    if not depth or rng.uniform() < 0.3:
        return VALUES[rng.integers(len(VALUES))]
    name = str(rng.choice([*FUNCTIONS, "cbind", "C"]))
    arguments = [random_call(rng, depth - 1) for _ in range(rng.integers(1, 4))]
    if name.startswith("["):
        return f"({arguments[0]}){name}{arguments[-1]}]"
    return f"{name}({', '.join(arguments)})"


def use(formula, data):
    frame = model_frame(formula, data)
    assert frame.matrix.shape == (frame.n, len(frame.column_names))
    frame.new_matrix(data[:3])
    frame = frame.for_validation()
    for _, each in frame.by_training_set(Splits.from_folds(np.arange(frame.n) % 2, 2), True, True):
        assert np.isfinite(each.matrix).all()
    assert frame.caveats is not None


def attempts(rng, count):
    formulas, data = [case["formula"] for case in LISTED["cases"]], LISTED["data"]
    terms = model_frame("y ~ x", data).terms
    for _ in range(count):
        text, call = mangled(rng, formulas[rng.integers(len(formulas))]), random_call(rng)
        yield use, text, data
        yield use, f"y ~ {call}", data
        yield model_matrix, text, data
        yield update_formula, terms, text
        yield parse_family, text[2:]
        yield lambda call, data: model_frame("y ~ x", data, subset=call), call, data
        yield lambda call, data: model_frame("y ~ x", data, weights=call), call, data


@pytest.mark.filterwarnings("ignore::rparity.RparityWarning")
def test_mangled_text_gives_a_result_or_our_error():
    answered = 0
    for function, *arguments in attempts(np.random.default_rng(0), 1000):
        with contextlib.suppress(rp.RparityError):
            function(*arguments)
            answered += 1
    assert 500 < answered < 5000


@pytest.mark.parametrize(
    "term",
    [
        f"I(x %in% c({', '.join(['1:1e7'] * 200)}))",
        "paste(1:1e7, 1:1e7)",
        "I(f %in% 1:1e7)",
        "factor(x, levels = 1:1e7)",
        "poly(1:1e5, 1000)",
        f"I(x - mean(1:1e7{' + 1' * 5000}))",
        f"cbind(1:1e7{', 1' * 100})",
    ],
    ids=lambda term: term[:24],
)
def test_a_huge_vector_is_refused_before_it_fills_the_memory(term):
    tracemalloc.start()
    try:
        with pytest.raises(rp.FormulaError, match="limit"):
            model_frame(f"y ~ {term}", SMALL)
        assert tracemalloc.get_traced_memory()[1] < 700e6
    finally:
        tracemalloc.stop()


def test_a_huge_design_is_refused():
    data = {"y": np.zeros(200_000), "k": np.arange(200_000) % 4900}
    with pytest.raises(
        rp.InputError, match=r"4,899 for the term factor\(k\).*limit of 500,000,000"
    ):
        rp.lm("y ~ factor(k)", data)


def test_a_column_that_names_the_rows_is_to_be_left_out(auto):
    data = {"y": np.arange(4900) % 2, "id": [f"case {i}" for i in range(4900)]}
    with pytest.raises(
        rp.FormulaError, match=r"4,900 levels in 4,900 rows.*`\. - id`.*factor\(id\)"
    ):
        rp.cv_glm("y ~ .", data, family="binomial", k=10)
    with pytest.raises(rp.InputError, match=r"seems to name the rows.*`\. - name`"):
        rp.cv_glm("mpg ~ .", auto, k=10)


@pytest.mark.parametrize(
    ("right", "hint"),
    [
        ("s(w, 4)", r"ns\(x, df\)"),
        ("rcs(w, 4)", r"ns\(x, k - 1\)"),
        ("gls(w)", r"'gls'\. Compute"),
        (". - X", "read_data has made that the index"),
        (". - case", "the frame's index.*reset_index"),
    ],
)
def test_hints(right, hint):
    with pytest.raises(rp.FormulaError, match=hint):
        model_frame(f"y ~ {right}", pd.DataFrame({"y": [1], "w": [1]}).rename_axis("case"))


def test_bs_warns_beyond_its_knots_as_r_does(auto):
    beyond = r"bs\(year.* has \d+ value\(s\) beyond its boundary knots"
    with pytest.warns(rp.RparityWarning, match=beyond):
        rp.lm("mpg ~ bs(year, Boundary.knots = c(72, 80))", auto)
    fit = rp.lm("mpg ~ bs(year)", auto)
    with pytest.warns(rp.RparityWarning, match=beyond):
        fit.predict({"year": [75, 90]})
    fit.predict({"year": [70, 82]})
    rp.lm("mpg ~ bs(year, warn.outside = FALSE)", auto).predict({"year": [90]})


def test_a_design_that_memory_cannot_hold_is_refused(monkeypatch):
    def capped(shape, *args, empty=np.empty, **options):
        if np.prod(shape) * 8 > 6e9:
            raise MemoryError
        return empty(shape, *args, **options)

    monkeypatch.setattr(np, "empty", capped)
    rows = np.arange(100_000)
    with pytest.raises(rp.InputError, match=r"4,900 columns. The work needs about 11.8 GB"):
        rp.lm("y ~ factor(k)", {"y": rows, "k": rows % 4_900})


def test_rows_that_subset_repeats_count_toward_the_limit(auto):
    with pytest.raises(rp.InputError, match=r"9,800,000 rows and 501 columns, past the limit"):
        rp.lm("mpg ~ poly(year / 80, 500, raw = TRUE)", auto, subset="rep(1:392, 25000)")
