"""A plan and a model written from docs/architecture.md alone give the built-in ones' numbers."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import rparity as rp
from rparity.models.contract import Wanted
from rparity.models.learners.callbacks import CallbackModel
from rparity.validation.fit_arguments import as_model


class Line(rp.Model):
    coefficient_names = ("(Intercept)", "horsepower")

    def __init__(self, data):
        super().__init__(data.mpg)
        self.x = np.column_stack([np.ones(len(data)), data.horsepower])

    def fit(self, rows):
        return np.linalg.lstsq(self.x[rows], self.y[rows])[0]

    def predict(self, fitted, rows):
        return self.x[rows] @ fitted

    def coefficients_of(self, fitted):
        return fitted


class Undeclared(rp.Plan):
    def splits_per_repeat(self, n):
        return 1

    def _draw_once(self, n, rng, repeat):
        train = rng.sample_rows(n, replace=True)
        return rp.Splits.of(n, [np.setdiff1d(np.arange(n), train)], [train], first=repeat)

    def _title(self):
        return "mine"


class Resampling(Undeclared):
    pooling = "bootstrap"


class Folds(Undeclared):
    interval = "nested"

    def splits_per_repeat(self, n):
        return 10

    def _draw_once(self, n, rng, repeat):
        order = rng.sample_rows(n)
        return rp.Splits.of(n, [np.sort(order[j::10]) for j in range(10)])


def test_own_plan_and_model_give_the_bootstrap_s_numbers(auto):
    want = rp.assess(rp.lm("mpg ~ horsepower", auto), rp.bootstrap(30), seed=1)
    got = rp.assess(Line(auto), Resampling(repeats=30), seed=1)
    assert list(got.table) == ["error", "training_error", "optimism", "err632", "err632plus"]
    assert got.table.to_numpy() == pytest.approx(want.table.to_numpy(), rel=1e-9)
    with pytest.raises(rp.InputError, match="no valid interval"):
        got.interval()


def test_own_plan_and_model_give_k_fold_s_numbers(auto):
    fit = rp.lm("mpg ~ horsepower", auto)
    want, got = rp.assess(fit, rp.kfold(10), seed=1), rp.assess(Line(auto), Folds(), seed=1)
    assert got.predictions == pytest.approx(want.predictions, rel=1e-9)
    assert got.interval(repeats=2) == pytest.approx(want.interval(repeats=2), rel=1e-9)
    deltas = (rp.cv_glm(model, k=8, seed=1).delta for model in (Line(auto), fit))
    assert next(deltas) == pytest.approx(next(deltas), rel=1e-9)


def test_a_plan_that_repeats_rows_must_say_how_it_is_pooled(auto):
    with pytest.raises(rp.InputError, match='pooling = "bootstrap"'):
        rp.assess(Line(auto), Undeclared(repeats=5), seed=1)


@pytest.mark.parametrize("wanted", [Wanted.HELD_OUT, Wanted.EVERYWHERE])
def test_every_model_answers_for_every_split_of_a_block(mtcars, wanted):
    fits = {d: rp.lm(f"mpg ~ poly(wt, {d})", mtcars) for d in (1, 2)}
    models = [
        as_model(rp.learner(LogisticRegression(), "vs ~ wt", mtcars)),
        as_model(rp.compare(fits, rp.kfold(3), seed=1)),
        CallbackModel(mtcars.wt, mtcars.mpg, lambda x, y: y.mean(), lambda m, x: m + 0 * x, {}),
    ]
    splits = rp.Splits.from_folds(np.arange(32) % 4, 4)
    for model in models:
        block = model.predict_splits(splits, wanted)
        singles = [model.predict_splits(splits[j : j + 1], wanted).held_out for j in range(4)]
        assert block.held_out.tolist() == np.concatenate(singles).tolist()
        assert wanted is Wanted.HELD_OUT or block.everywhere.shape == (4, 32)


def test_a_model_returns_each_split_s_coefficients(auto):
    splits = rp.Splits.from_folds(np.arange(392) % 3, 3)
    got = Line(auto).predict_splits(splits, Wanted.COEFFICIENTS).coefficients
    want = [rp.lm("mpg ~ horsepower", auto.iloc[splits.train(j)]).coefficients for j in range(3)]
    assert got == pytest.approx(np.array(want), rel=1e-9)


def test_an_assessed_choice_says_what_it_chose(auto):
    fits = {"line": rp.lm("mpg ~ horsepower", auto), "curve": rp.lm("mpg ~ poly(weight, 2)", auto)}
    result = rp.assess(rp.compare(fits, rp.kfold(5), seed=1), rp.kfold(4), seed=1)
    assert result.chosen.to_dict() == {"line": 0, "curve": 1}
    assert rp.assess(fits["line"], rp.loo()).chosen is None


def test_fits_share_one_interface(mtcars):
    mean = (lambda x, y: y.mean(), lambda level, x: [level] * len(x))
    for fit in (
        rp.lm("mpg ~ wt", mtcars),
        rp.glm("mpg ~ wt", mtcars, family="Gamma"),
        rp.loess("mpg ~ wt", mtcars),
        rp.learner(mean, "mpg ~ wt", mtcars),
    ):
        assert fit.fitted + fit.response_residuals == pytest.approx(mtcars.mpg.to_numpy())
        assert len(fit.predict(mtcars[:3])) == 3
        assert np.isnan(fit.aic) == np.isnan(fit.bic) != isinstance(fit, rp.GLMFit)
        assert fit.update("qsec ~ .", subset="cyl > 4").y.tolist() == list(
            mtcars.qsec[mtcars.cyl > 4]
        )


def test_a_model_s_mistakes_are_named(auto):
    class Short(Line):
        def predict(self, fitted, rows):
            return [1.0, 2.0]

    with pytest.raises(rp.InputError, match=r"each of 98 rows.*the model on fold 0"):
        rp.assess(Short(auto), rp.kfold(4))
    with pytest.raises(rp.InputError, match="one finite number a row"):
        rp.Model([1, None])
