"""Users' own functions in formulas."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import rparity as rp
from rparity.data.splits import Splits
from rparity.formula import model_frame, registered

DATA = pd.DataFrame({"y": [1.0, 3, 2, 5], "x": [1.0, 2, 4, 8], "f": pd.Categorical(list("baba"))})


@pytest.fixture(autouse=True)
def _no_lasting_functions():
    before = dict(registered.REGISTERED)
    yield
    registered.REGISTERED.clear()
    registered.REGISTERED.update(before)


def test_arguments_arrive_as_python_values():
    seen = []
    rp.register_function("spy", lambda x, *rest, **named: seen.append((rest, named)) or x)
    model_frame("y ~ spy(x, f, 2, 'a', na.rm = TRUE, knots = c(1, 2), z = NULL)", DATA)
    (factor, *constants), named = seen[0]
    assert factor.tolist() == list("baba")
    assert constants == [2, "a"]
    assert (named["na_rm"], named["knots"].tolist(), named["z"]) == (True, [1, 2], None)


def test_results_may_be_columns_or_labels():
    rp.register_function("both", lambda x: pd.DataFrame({"lo": x.clip(0, 3), "hi": x.clip(3)}))
    rp.register_function("side", lambda x: np.where(x > 3, "Up", "down"))
    frame = model_frame("y ~ both(x) + side(x)", DATA)
    assert frame.column_names == ("(Intercept)", "both(x)lo", "both(x)hi", "side(x)Up")
    assert frame.new_matrix({"x": [5]})[0].tolist() == [[1, 3, 5, 1]]


def test_a_summary_in_an_argument_is_kept_for_new_data():
    rp.register_function("hinge", lambda x, at: (x - at).clip(0))
    assert model_frame("y ~ hinge(x, median(x))", DATA).new_matrix({"x": [10]})[0][0, 1] == 7


@pytest.mark.parametrize(
    "function",
    [lambda x: x - x.mean(), lambda x: x / x.max(), lambda x: x - x.min(), np.cumsum, np.argsort],
)
def test_a_function_of_other_rows_predicts_neither_new_nor_held_out_rows(function):
    rp.register_function("centre", function)
    fit = rp.lm("y ~ centre(x)", DATA)
    advice = r"depends on the other rows.*centre\(x, mean\(x\)\)"
    with pytest.raises(rp.FormulaError, match=advice):
        fit.predict(DATA)
    with warnings.catch_warnings(action="ignore"), pytest.raises(rp.FormulaError, match=advice):
        rp.cv_glm(fit)


def test_a_summary_of_ones_own_is_kept_and_learned_again():
    rp.register_function("middle", np.median)
    frame = model_frame("y ~ I(x - middle(x))", DATA)
    assert frame.new_matrix({"x": [10]})[0][0, 1] == 7
    assert frame.learned_from(np.arange(3)).matrix[:, 1].tolist() == [-1, 0, 2, 6]


def test_a_fit_keeps_its_function_and_a_pickle_takes_it_along():
    rp.register_function("times", lambda x: 2 * x)
    frame = model_frame("y ~ times(x)", DATA)
    stored = pickle.dumps(frame)
    rp.register_function("times", lambda x: 3 * x)
    for each in (frame, pickle.loads(stored)):
        assert each.new_matrix({"x": [1]})[0][0, 1] == 2


def test_a_function_cannot_change_the_data():
    rp.register_function("spoil", lambda x: np.negative(x, out=x))
    data = {"y": np.arange(3.0), "x": np.arange(3.0)}
    with pytest.raises(rp.FormulaError, match=r"spoil\(\) raised ValueError: .*read-only"):
        model_frame("y ~ spoil(x)", data)
    assert data["x"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "function", "message"),
    [("log", abs, "is built in"), ("my log", abs, "syntactic R name"), ("f", 1, "and a function")],
)
def test_bad_registrations(name, function, message):
    with pytest.raises(rp.RparityError, match=message):
        rp.register_function(name, function)


def test_learning_again_needs_no_registration():
    rp.register_function("half", lambda x: x / 2)
    frame = model_frame("y ~ ns(half(x), knots = half(mean(x)))", DATA, subset=[1, 2, 3])
    want = model_frame(frame.formula, DATA[1:]).matrix
    registered.REGISTERED.clear()
    validated = frame.for_validation()
    np.testing.assert_array_equal(validated.matrix, want)
    assert len(list(validated.by_training_set(Splits.from_folds(np.arange(3), 3), True))) == 3
