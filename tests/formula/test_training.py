"""What training sets learn again, what they lack, and where that differs from R on purpose."""

import warnings

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.formula import model_frame
from rparity.formula.relearning import LearningVariable
from rparity.testing import assert_matches_r

R = reference("formula_arguments")
DATA = R["data"]
N = len(DATA)


def plans():
    rng = np.random.default_rng(0)
    trains = [rng.integers(N, size=N) for _ in range(4)]
    return {
        "folds": Splits.from_folds(rng.permutation(N) % 5, 5),
        "leave-one-out": Splits.from_folds(rng.permutation(N), N),
        "bootstrap": Splits.of(N, [np.setdiff1d(np.arange(N), rows) for rows in trains], trains),
    }


FORMULAS = [
    "y ~ ns(x, 4) * g",
    "y ~ ns(count, 2) + bs(size, 5) + z",
    "y ~ ns(x, knots = quantile(x, c(0.2, 0.7))) + poly(z, 2)",
    "y ~ ns(x, knots = mean(x)) + bs(z, knots = c(0, median(size) - 4))",
    "y ~ ns(x, 3, Boundary.knots = c(-1, 1))",
    "y ~ bs(round(size), df = 5, degree = 2)",
    "y ~ poly(x, 2) * scale(z)",
    "y ~ poly(x, 2):g + scale(z):size",
    "y ~ 0 + poly(x, z, degree = 2)",
    "y ~ 0 + g + scale(x) + g:poly(z, 2)",
    "y ~ bs(size, 5, Boundary.knots = quantile(size, c(0.1, 0.9)))",
    "y ~ I((x - mean(x))^2) + z",
    "y ~ I(x - mean(x)):z + I(z - mean(z)) - 1",
    "y ~ I(x * (mean(x * y) > 0.02)) + I(size / mean(size) + z)",
    "y ~ x:z + I((x - mean(x)) * (z - mean(z))):size + size",
    "y ~ scale(cbind(x, z)):g + poly(cbind(x, size), degree = 2)",
    "y ~ I(x > median(x)) * pmin(z, quantile(z, 0.8)) + I(max(gap, na.rm = TRUE) * x^2)",
]


@pytest.mark.filterwarnings("ignore:.*beyond its boundary knots")
@pytest.mark.parametrize("plan", plans())
@pytest.mark.parametrize("formula", FORMULAS)
def test_the_matrices_are_those_of_a_refit(formula, plan):
    frame, splits = model_frame(formula, DATA), plans()[plan]
    refits = [
        model_frame(formula, DATA.iloc[splits.train(j)]).new_matrix(DATA)[0]
        for j in range(len(splits))
    ]
    for span_only in (False, True):
        groups = [(at, each.matrix) for at, each in frame.by_training_set(splits, True, span_only)]
        assert sorted(np.concatenate([which for which, _ in groups])) == list(range(len(splits)))
        for which, matrix in groups:
            for want in (refits[j] for j in which):
                if span_only:
                    ranks = {np.linalg.matrix_rank(m, 1e-9) for m in (matrix, want)}
                    assert ranks == {np.linalg.matrix_rank(np.hstack([matrix, want]), 1e-9)}
                else:
                    np.testing.assert_allclose(matrix, want, atol=1e-12)


@pytest.mark.parametrize("plan", plans())
@pytest.mark.parametrize(
    "right",
    [
        "x * g",
        "poly(x, 3) * g + scale(z)",
        "0 + g + poly(x, 2)",
        "I(x - mean(x)) + I(100 * z / diff(range(z)))",
        "x + I((x - mean(x))^2) + I(scale(x)^3)",
        "I((x - median(x)) / mad(x)) * I((z - min(z)) / (max(z) - min(z)))",
        "x + z + I((x - mean(x)) * (z - mean(z)))",
        "poly(log(size) - mean(log(size)), 2, raw = TRUE) + scale(cbind(x, z))",
    ],
)
def test_the_frame_itself_serves_when_the_span_stays(right, plan):
    frame, splits = model_frame(f"y ~ {right}", DATA), plans()[plan]
    ((which, each),) = frame.by_training_set(splits, True, span_only=True)
    assert each is frame
    assert len(which) == len(splits)


@pytest.mark.parametrize("term", ["ns(x, 4)", "I(x > median(x))", "cut(x, quantile(x))"])
def test_leave_one_out_learns_order_statistics_from_a_few_splits(term, monkeypatch):
    x = np.random.default_rng(1).normal(size=2000)
    frame, learned, learn = model_frame(f"y ~ {term}", {"y": x, "x": x}), [], LearningVariable.learn
    monkeypatch.setattr(LearningVariable, "learn", lambda *args: learned.append(1) or learn(*args))
    splits = Splits.from_folds(np.arange(frame.n), frame.n)
    assert len(list(frame.by_training_set(splits, False))) <= 9
    assert len(learned) < 60


@pytest.mark.parametrize("term", R["relearned"])
def test_a_top_level_basis_gives_rs_delta(term):
    result = rp.cv_glm(f"y ~ z + {term}", DATA, k=5, seed=3)
    assert_matches_r(result.delta, R["relearned"][term]["inline"])


@pytest.mark.parametrize("term", R["carried"])
def test_other_terms_are_carried_and_warn_only_where_r_prints_another_number(term):
    inline, carried = R["carried"][term].values()
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = rp.cv_glm(f"y ~ z + {term}", DATA, k=5, seed=3)
    assert_matches_r(result.delta, carried)
    assert len(caught) == (inline is not None and not np.allclose(inline, carried, rtol=1e-9))


def test_the_caveats_name_each_term():
    frame = model_frame("scale(y) ~ I(x - mean(x)) + ns(z, 2)", DATA, offset="size / max(size)")
    terms, response = frame.caveats
    assert "held-out rows: I(x - mean(x)), size/max(size)." in terms
    assert "The response scale(y) is computed once" in response
    assert not model_frame("y ~ x", DATA, weights="abs(size - mean(size))").caveats


@pytest.mark.parametrize("copies", [1, 400])
def test_validation_learns_only_from_the_rows_used(copies):
    data = DATA.iloc[np.tile(np.arange(N), copies)]
    formula = "y ~ gap + ns(x, 3) + I(z - mean(z)):f + offset(size / mean(size))"
    frame = model_frame(formula, data, subset="count > 1")
    before, validated = frame.matrix.copy(), frame.for_validation()
    want = model_frame(formula, data.iloc[frame.rows])
    for got in (validated, model_frame(formula, data, subset="count > 1", drop_first=True)):
        np.testing.assert_array_equal(got.matrix, want.matrix)
        np.testing.assert_array_equal(got.offset, want.offset)
        np.testing.assert_array_equal(got.new_matrix(DATA)[0], want.new_matrix(DATA)[0])
        np.testing.assert_array_equal(got.rows, frame.rows)
        assert got.for_validation() is got
    assert not np.allclose(before, want.matrix)
    np.testing.assert_array_equal(frame.matrix, before)


def test_validation_keeps_a_frame_that_learned_nothing():
    frame = model_frame("y ~ gap + factor(count)", DATA)
    assert frame.n < N
    assert frame.for_validation() is frame


def test_dropping_first_lets_a_mean_ignore_the_dropped_rows():
    with pytest.raises(rp.InputError, match=r"needs na\.rm = TRUE"):
        model_frame("y ~ I(gap - mean(gap))", DATA)
    frame = model_frame("y ~ I(gap - mean(gap))", DATA, drop_first=True)
    np.testing.assert_allclose(frame.matrix[:, 1], (DATA.gap - DATA.gap.mean()).dropna())


def test_a_row_that_a_cut_loses_is_lost_once():
    frame = model_frame("y ~ cut(x, quantile(x))", DATA, drop_first=True)
    assert frame.n == (DATA.x > DATA.x.min()).sum()
    assert np.isfinite(frame.matrix).all()


RARE = {"y": np.arange(6.0), "f": list("aabbbc"), "flag": [False] * 5 + [True]}


def test_a_level_that_a_training_set_lacks():
    splits = Splits.from_folds(np.array([0, 1, 0, 1, 2, 2]), 3, first=1)
    with pytest.raises(rp.InputError) as error:
        model_frame("y ~ f", RARE).check_levels(splits, False)
    assert str(error.value).startswith(
        "f has the level 'c' in 1 row, and the training rows of fold 3 have none"
    )
    assert "subset=" in str(error.value)
    # In R a logical always has both levels, so its column is merely aliased.
    model_frame("y ~ flag", RARE).check_levels(splits, True)


def test_a_lacking_level_matters_only_where_it_is_predicted():
    frame, splits = model_frame("y ~ f", RARE), Splits.of(6, [np.array([0])], [np.array([1, 2])])
    frame.check_levels(splits, everywhere=False)
    with pytest.raises(rp.InputError, match="level 'c'"):
        frame.check_levels(splits, everywhere=True)


def test_a_basis_that_a_training_set_cannot_have_names_the_fold():
    frame = model_frame("y ~ ns(x, 1)", {"y": [1, 2, 3, 4], "x": [1, 1, 1, 2]})
    with pytest.raises(rp.InputError, match="In the training rows of fold 3: A spline needs two"):
        list(frame.by_training_set(Splits.from_folds(np.arange(4), 4), False))
