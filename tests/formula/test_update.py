"""Updated formulas, and the terms of a design's columns, against R's."""

import pytest
from support import reference

import rparity as rp
from rparity.formula import model_frame, update_formula
from rparity.formula.terms import expand

R = reference("formula_update")


@pytest.mark.parametrize(("old", "new", "want"), R["updates"].to_numpy().tolist())
def test_update_gives_the_text_of_r(old, new, want):
    assert update_formula(expand(old, tuple(R["columns"])), new) == want


def test_a_comparison_keeps_the_parentheses_that_r_loses():
    assert update_formula(expand("y ~ a * (b > 1)", ()), "~ . - a") == "y ~ (b > 1) + a:(b > 1)"


@pytest.mark.parametrize(
    ("new", "message"),
    [("~ . - offset(w)", "R keeps one that is subtracted"), (". + x", "one ~"), (3, "got int")],
)
def test_refusals(new, message):
    with pytest.raises(rp.RparityError, match=message):
        update_formula(expand("y ~ a + offset(w)", ()), new)


@pytest.mark.parametrize("want", R["designs"], ids=lambda want: want["formula"])
def test_terms_of_columns(want, mtcars):
    frame = model_frame(want["formula"], mtcars)
    assert list(frame.term_labels) == list(want["labels"])
    assert frame.assign.tolist() == want["assign"]


def test_a_dot_is_written_out():
    assert expand("y ~ .-a", ("y", "a", "b c")).expanded == "y ~ a + `b c` - a"


@pytest.mark.parametrize("formula", ["mpg ~ factor(cyl):wt", "mpg ~ 0 + factor(cyl) + offset(am)"])
def test_other_terms_on_the_same_rows(formula, mtcars):
    arguments = {"subset": "hp > 70", "weights": "disp", "offset": "vs"}
    wide = model_frame("mpg ~ wt * factor(cyl) + offset(am)", mtcars, **arguments)
    got, want = wide.with_formula(formula), model_frame(formula, mtcars, **arguments)
    assert got.column_names == want.column_names
    for name in ("matrix", "offset", "weights", "rows"):
        assert getattr(got, name).tolist() == getattr(want, name).tolist()
    with pytest.raises(rp.FormulaError, match="hp is not a variable"):
        wide.with_formula("mpg ~ hp")
