"""A model frame's arguments, its own copy of the data, new data, and loess's predictors."""

import datetime
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.formula import model_frame, parse_family
from rparity.testing import assert_matches_r

R = reference("formula_arguments")
DATA = R["data"]


@pytest.mark.parametrize("subset", R["subsets"])
def test_subset_as_r_text(subset):
    frame, want = model_frame("y ~ gap + ns(x, 2)", DATA, subset=subset), R["subsets"][subset]
    assert_matches_r(frame.rows + 1, want["rows"])
    assert_matches_r(frame.matrix, want["matrix"], atol=1e-14)
    assert frame.n_dropped == len(DATA) - len(set(want["rows"]))


def test_subset_as_a_mask_or_positions():
    mask = (DATA["count"] > 2).set_axis(DATA.index[::-1])
    for subset in (mask, mask.tolist(), np.flatnonzero(mask), mask.astype("boolean")):
        frame = model_frame("y ~ gap", DATA, subset=subset)
        assert_matches_r(frame.rows + 1, R["subsets"]["count > 2"]["rows"])
        assert frame.n_missing == mask.sum() - frame.n


@pytest.mark.parametrize("scheme", R["contrasts"])
def test_contrasts(scheme):
    contrasts = dict.fromkeys(["f", "g", "grade", "flag"], scheme)
    frame = model_frame("y ~ f * g + grade + flag:x + x", DATA, contrasts=contrasts)
    assert list(frame.column_names) == R["contrasts"][scheme]["names"].tolist()
    assert_matches_r(frame.matrix, R["contrasts"][scheme]["matrix"], atol=1e-14)


def test_one_scheme_for_all_leaves_ordered_factors_and_c_alone():
    frame = model_frame("y ~ g + ordered(flag) + C(text, SAS)", DATA, contrasts="contr.sum")
    assert frame.column_names[1:] == (
        "g1", "ordered(flag).L", "C(text, SAS)maybe so", "C(text, SAS)no",
    )  # fmt: skip


def test_c_warns_when_it_loses_its_contrasts_as_in_r():
    with pytest.warns(rp.RparityWarning, match=r"contrasts of C\(f, sum\) are dropped"):
        model_frame("y ~ C(f, sum)", DATA)


@pytest.mark.parametrize("want", R["polynomial"], ids=len)
def test_polynomial_contrasts(want):
    x = np.arange(len(want))
    # Both take the QR of powers, whose rounding grows with the number of levels.
    assert_matches_r(
        model_frame("x ~ ordered(x)", {"x": x}).matrix[:, 1:], want, atol=1e-15 * 2 ** len(want)
    )


def test_polynomial_contrasts_of_many_levels_warn():
    with pytest.warns(rp.RparityWarning, match="Past 22 levels"):
        frame = model_frame("x ~ ordered(x)", {"x": np.arange(23)})
    assert np.linalg.matrix_rank(frame.matrix) == 23


def test_weights_and_offsets():
    weights = DATA["size"].where(DATA.x < 1)
    frame = model_frame("y ~ x + offset(z)", DATA, weights=weights, offset="log(p)")
    kept = DATA[DATA.x < 1]
    np.testing.assert_array_equal(frame.weights, kept["size"])
    np.testing.assert_allclose(frame.offset, kept.z + np.log(kept.p))
    np.testing.assert_allclose(frame.new_matrix(DATA)[1], DATA.z + np.log(DATA.p))
    plain = model_frame("y ~ x", DATA)
    assert plain.weights is plain.offset is plain.new_matrix(DATA)[1] is None
    by_name = model_frame("y ~ x", DATA, offset="2nd try")
    np.testing.assert_array_equal(by_name.offset, DATA["2nd try"])


def test_responses():
    assert model_frame("f ~ x", DATA).response.levels == ("q", "r", "p")
    assert model_frame("I(x > -9) ~ z", DATA).response.levels == ("FALSE", "TRUE")
    assert model_frame("count ~ x", DATA).response.dtype == float
    assert model_frame("cbind(count, size) ~ x", DATA).response.shape == (len(DATA), 2)


@pytest.mark.parametrize("n", [30, 30_000])
def test_a_frame_pickles_and_owns_its_data(n):
    rng = np.random.default_rng(0)
    data = {name: rng.uniform(1, 2, n) for name in "yxzwo"}
    data["f"] = pd.Categorical(rng.choice(["a", "b"], n))
    data["m"] = rng.normal(size=(n, 2))
    formula = "y ~ x * f + I(z) + m + ns(z, knots = median(w)) + offset(o)"
    original = {name: values.copy() for name, values in data.items()}
    want = model_frame(formula, original, weights="w")
    frame = model_frame(formula, data, weights=data["w"])
    for values in data.values():
        values[:] = values[0]
    splits = Splits.from_folds(np.arange(n) % 2, 2)
    for got in (pickle.loads(pickle.dumps(frame)), frame):
        assert got.matrix.flags.f_contiguous
        for name in ("matrix", "response", "weights", "offset"):
            np.testing.assert_array_equal(getattr(got, name), getattr(want, name))
        np.testing.assert_allclose(got.new_matrix(original)[0], want.matrix, atol=1e-14)
        np.testing.assert_array_equal(
            *(next(each.by_training_set(splits, False))[1].matrix for each in (got, want))
        )


def test_a_large_frame_holds_its_numbers_once():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 21))).add_prefix("x")
    tracemalloc.start()
    frame = model_frame("x0 ~ .", data)
    size, peak = frame.matrix.nbytes, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * size
    assert len(pickle.dumps(frame)) < 1.2 * size
    np.testing.assert_array_equal(frame.matrix[:, 1:], data.iloc[:, 1:])


def test_new_data_in_any_storage():
    frame = model_frame("y ~ f + factor(count) + flag + grade + x", DATA)
    want = frame.matrix[:4]
    head = DATA.iloc[:4]
    as_text = head.astype({"f": str, "grade": str, "count": float, "flag": "boolean"})
    reordered = head.assign(f=pd.Categorical(head.f.astype(str)), grade=head.grade.astype(object))
    for new in (as_text, reordered, as_text.to_dict("list")):
        np.testing.assert_array_equal(frame.new_matrix(new)[0], want)
    np.testing.assert_array_equal(frame.new_matrix(head.iloc[0].to_dict())[0], want[:1])
    assert frame.new_matrix(head[:0])[0].shape == (0, want.shape[1])


@pytest.mark.parametrize("term", ["factor(k)", "factor(k, levels = c(1, 1e5))", "f"])
@pytest.mark.parametrize(("fitted", "new"), [(int, float), (float, int)])
def test_a_number_is_the_same_level_as_an_integer_and_as_a_float(term, fitted, new):
    k = np.array([1, 100_000], fitted)
    frame = model_frame(f"y ~ {term}", {"y": k, "k": k, "f": pd.Categorical(k)})
    got, _ = frame.new_matrix(dict.fromkeys("kf", k.astype(new)))
    assert got.tolist() == frame.matrix.tolist() == [[1, 0], [1, 1]]


def test_new_rows_with_a_missing_value_are_nan():
    frame = model_frame("y ~ ns(x, 2) + f + flag", DATA)
    new = {"x": [None, 1, 1, 1], "f": ["p", None, "p", "p"], "flag": [True, True, None, True]}
    assert np.isnan(frame.new_matrix(new)[0]).sum(axis=1).tolist() == [6, 6, 6, 0]
    assert np.isnan(frame.new_matrix({"x": [1], "f": [None], "flag": [np.nan]})[0]).all()


def test_new_data_needs_only_the_predictors():
    frame = model_frame("y ~ x + text - text", DATA, weights="size")
    assert frame.new_matrix({"x": [2]})[0].tolist() == [[1, 2]]


def test_dates_count_days_and_instants_seconds():
    days = pd.Series(pd.to_datetime(["1970-01-03", "2020-03-01", None]))
    frame = model_frame("y ~ t", {"y": [1, 2, 3], "t": days})
    assert frame.matrix[:, 1].tolist() == [2, 18322]
    assert frame.new_matrix({"t": datetime.date(1969, 12, 31)})[0].tolist() == [[1, -1]]
    instants = days.dt.tz_localize("Europe/Paris")
    timed = model_frame("y ~ t", {"y": [1, 2, 3], "t": instants})
    assert timed.matrix[:, 1].tolist() == [2 * 86400 - 3600, 18322 * 86400 - 3600]
    with pytest.raises(rp.InputError, match="held dates in the fit"):
        frame.new_matrix({"t": instants})
    with pytest.raises(rp.InputError, match="without a time zone"):
        timed.new_matrix({"t": days})
    with pytest.raises(rp.FormulaError, match=r"as\.numeric\(t\), which counts seconds"):
        model_frame("y ~ I(t - min(t))", {"y": [1, 2, 3], "t": instants})


def test_predictors_ignore_how_terms_combine():
    frame = model_frame("y ~ z:log(size) + z + flag + poly(x, 2, raw = TRUE) + offset(p)", DATA)
    assert frame.predictor_names == (
        "z", "log(size)", "flag", "poly(x, 2, raw = TRUE)1", "poly(x, 2, raw = TRUE)2",
    )  # fmt: skip
    want = np.column_stack([DATA.z, np.log(DATA["size"]), DATA.flag, DATA.x, DATA.x**2])
    np.testing.assert_allclose(frame.predictors, want)
    np.testing.assert_allclose(frame.new_predictors(DATA[:3].drop(columns="p")), want[:3])
    assert "matrix" not in vars(frame)


@pytest.mark.parametrize(
    ("formula", "message"),
    [("y ~ x + text", "text is a factor or text"), ("y ~ x + z - z", "would use z although")],
)
def test_predictors_refuse(formula, message):
    with pytest.raises(rp.FormulaError, match=message):
        _ = model_frame(formula, DATA).predictors


def test_warnings_are_raised_once_with_a_count():
    with pytest.warns(rp.RparityWarning) as caught:
        model_frame("y ~ sqrt(x) + log(x + 0.001)", DATA)
    assert [str(each.message) for each in caught] == [
        f"sqrt(x) is not a number in {(DATA.x < 0).sum()} row(s), which are left out."
    ]
    with pytest.warns(rp.RparityWarning, match="The response y is also a term"):
        model_frame("y ~ y + x", DATA)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("binomial", ("binomial", [], {})),
        ('"poisson"', ("poisson", [], {})),
        ("stats::Gamma(link = log)", ("Gamma", [], {"link": "log"})),
        ("inverse.gaussian('1/mu^2')", ("inverse.gaussian", ["1/mu^2"], {})),
        ("glm.control(maxit = 50L)", ("glm.control", [], {"maxit": 50})),
    ],
)
def test_parse_family(text, want):
    assert parse_family(text) == want
