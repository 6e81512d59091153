"""`model_matrix`, dates held as text, and names pasted from R."""

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.formula import model_frame, model_matrix

R = reference("formula_matrices")


@pytest.mark.parametrize("formula", R["matrices"])
def test_model_matrix_is_rs(formula):
    want, data = R["matrices"][formula], R["data"].set_axis(range(1, 8))
    got = model_matrix(formula, data)
    assert got.columns.tolist() == list(want["names"])
    assert got.index.tolist() == list(want["rows"])
    assert got.attrs["assign"] == list(want["assign"])
    np.testing.assert_allclose(got.to_numpy().ravel("F"), want["values"], rtol=1e-9, atol=1e-12)


def test_model_matrix_shares_nothing_with_the_data():
    data = pd.DataFrame({"x": [1.0, 2.0], "f": ["a", "b"]})
    matrix = model_matrix("~ 0 + x + f", data)
    matrix.iloc[:, :], matrix.index.name = 9.0, "mine"
    assert data.x.tolist() == [1, 2]
    assert data.index.name is None
    assert model_matrix("~ f", data, contrasts="contr.sum")["f1"].tolist() == [1, -1]


@pytest.mark.filterwarnings("ignore:.*is not a date")
@pytest.mark.parametrize("case", R["dates"], ids=lambda case: case.get("format", "standard"))
def test_as_date_reads_text_as_r_does(case):
    call = f"as.Date(x, format = '{case['format']}')" if "format" in case else "as.Date(x)"
    days = model_matrix(f"~ 0 + {call}", {"x": list(case["x"])}).iloc[:, 0]
    np.testing.assert_array_equal(days.reindex(range(len(case["x"]))), case["days"])


def test_dates_from_text_work_as_a_column_of_dates_does():
    days = pd.date_range("2020-01-01", periods=30, freq="11D")
    dated = pd.DataFrame({"y": np.sin(np.arange(30)), "day": days})
    text = dated.assign(day=days.strftime("%d.%m.%Y"))
    day = "as.Date(day, '%d.%m.%Y')"
    fits = [
        rp.lm(f"y ~ ns({x}, 3) + I({x} > '2020-06-01')", data, subset=f"{x} > '2020-01-01'")
        for x, data in (("day", dated), (day, text))
    ]
    assert rp.cv_glm(fits[0], seed=1).delta == rp.cv_glm(fits[1], seed=1).delta
    np.testing.assert_array_equal(fits[0].predict(dated[:3]), fits[1].predict(text[:3]))
    assert model_frame(f"y ~ {day}", text).time_units == {day.replace("'", '"'): "days"}


def test_days_from_an_origin():
    assert model_matrix("~ as.Date(x, origin = '1899-12-30')", {"x": [25570]}).iloc[0, 1] == 1


def test_a_row_without_a_date_is_reported():
    with pytest.warns(rp.RparityWarning, match=r"as.Date\(x\) is not a date in 1 row"):
        model_matrix("~ as.Date(x)", {"x": ["2020-01-01", "2020-02-30"]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("as.Date(x)", "'01/02/2020' is not a standard date"),
        ("as.Date(x, '%d/%m')", "the year, the month and the day"),
        ("as.Date(x, '%d/%m/%Y %Q')", "format has %Q"),
        ("as.Date(1, '%Y%m%d')", "as.character"),
    ],
)
def test_dates_that_r_would_misread_are_refused(call, message):
    with pytest.raises(rp.FormulaError, match=message):
        model_matrix(f"~ {call}", {"x": ["01/02/2020"]})


WINE = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 2, (12, 4)),
    columns=["volatile acidity", "fixed acidity", "pH (20°)", 2020],
)
AS_R_READS_IT = WINE.set_axis(["volatile.acidity", "fixed.acidity", "pH..20..", "X2020"], axis=1)


@pytest.mark.parametrize(
    "formula",
    ["volatile.acidity ~ .", "X2020 ~ . - fixed.acidity", "X2020 ~ . + ns(pH..20.., 2) - pH..20.."],
)
def test_a_pasted_name_finds_its_column(formula):
    got, want = (rp.lm(formula, d, weights="fixed.acidity") for d in (WINE, AS_R_READS_IT))
    np.testing.assert_array_equal(got.coefficients, want.coefficients)
    np.testing.assert_array_equal(got.predict(WINE), want.predict(AS_R_READS_IT))
    assert rp.cv_glm(got).delta.raw == pytest.approx(rp.cv_glm(want).delta.raw, rel=1e-12)


def test_a_pasted_name_cancels_a_term_in_an_update():
    terms = model_frame("X2020 ~ .", WINE).terms
    once = rp.formula.update_formula(terms, "~ . - fixed.acidity")
    twice = rp.formula.update_formula(model_frame(once, WINE).terms, "~ . - pH..20..")
    assert twice == "X2020 ~ `volatile acidity`"


def test_a_pasted_name_must_mean_one_column():
    with pytest.raises(rp.FormulaError, match="could mean `a b` or `a-b`"):
        model_matrix("~ a.b", {"a b": [1], "a-b": [2]})
    with pytest.raises(rp.FormulaError, match=r"also written a\.b"):
        model_matrix("~ . - `a b` + log(a.b)", {"a b": [1]})
    assert model_matrix("~ 0 + a.b", {"a b": [1], "a.b": [2]}).iloc[0, 0] == 2
