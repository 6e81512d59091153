"""How loess reads its arguments, and what it refuses."""

import re

import numpy as np
import pytest
from support import reference

import rparity as rp

MTCARS = reference("loess")["mtcars"]
TRIPLES = {"x": np.repeat([1, 2, 3], 10), "z": np.tile([1, 2], 15), "y": np.sin(np.arange(30))}
LINE = {"x": np.arange(200.0), "z": np.cos(np.arange(200)), "y": np.sin(np.arange(200))}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"control": {"trace.hat": "approximate"}}, {"trace_hat": "approximate"}),
        ({"control": 'list(surface = "direct")'}, {"surface": "dir"}),
        ({"control": "loess.control(cell = 0.05)"}, {"cell": 0.05}),
        ({"parametric": "hp"}, {"parametric": np.array([False, True])}),
        ({"drop_square": True}, {"drop_square": {"hp", "wt"}}),
        ({"enp_target": 8}, {"span": 0.9}),
        ({"family": "symmetric", "iterations": 1, "degree": 1.0}, {"method": "loess", "degree": 1}),
    ],
)
def test_two_spellings_agree(one, other):
    default, *fits = (rp.loess("mpg ~ wt + hp", MTCARS, **each) for each in ({}, one, other))
    assert fits[0].s == pytest.approx(fits[1].s, rel=1e-12)
    assert fits[0].s != default.s


def test_span_wins_over_enp_target_as_in_r():
    with pytest.warns(rp.RparityWarning, match="span is used"):
        assert rp.loess("mpg ~ wt", MTCARS, span=0.5, enp_target=3).span == 0.5


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"spam": 0.3}, TypeError, "no argument 'spam'. Did you mean 'span'?"),
        ({"enp.target": 5}, TypeError, "Write enp_target="),
        ({"na_action": "na.exclude"}, TypeError, "always left out"),
        ({"qqq": 1}, TypeError, "It takes formula, data, weights, subset, span"),
        ({"span": 0}, ValueError, "span must be positive; got 0"),
        ({"span": np.nan}, ValueError, "span must be finite"),
        ({"span": [0.3, 0.5]}, TypeError, "span must be a number; got [0.3, 0.5]"),
        ({"enp_target": -1}, ValueError, "enp_target must be positive"),
        ({"degree": 3}, ValueError, "degree must be 0, 1 or 2; got 3"),
        ({"degree": True}, TypeError, "degree must be a number"),
        ({"cell": 0}, ValueError, "cell must be positive"),
        ({"iterations": 0}, ValueError, "iterations must be a whole number of at least 1"),
        ({"normalize": "FALSE"}, TypeError, "normalize must be True or False"),
        ({"family": "binomial"}, ValueError, "family must be one of 'gaussian', 'symmetric'"),
        ({"surface": ""}, ValueError, "surface must be one of"),
        ({"method": "model.frame"}, ValueError, "fit.rows, fit.x and fit.y hold it"),
        ({"control": {"surfase": "direct"}}, ValueError, "Did you mean 'surface'?"),
        ({"control": "glm.control(maxit = 5)"}, ValueError, "Did you mean 'loess.control'?"),
        ({"control": 5}, TypeError, "control must be a dict"),
        ({"control": {"trace.hat": "e", "trace_hat": "a"}}, ValueError, "at most once"),
        ({"control": {"cell": 0.1}, "surface": "direct"}, ValueError, "not both"),
        ({"parametric": "hpp"}, ValueError, "Did you mean 'hp'?"),
        ({"parametric": 2}, TypeError, "Positions are refused"),
        ({"parametric": True}, ValueError, "parametric names every predictor"),
        ({"drop_square": [True] * 3}, ValueError, "3 flags, but the predictors are wt, hp"),
        ({"drop_square": "hp", "degree": 1}, ValueError, "drop_square needs degree=2"),
        ({"weights": "0 * wt"}, ValueError, "All weights are 0"),
        ({"weights": "-wt"}, ValueError, "weights must not be negative"),
        ({"subset": [0, 1, 2]}, ValueError, "takes at least 4 rows"),
        ({"subset": [0, 1, 2, 3], "normalize": False}, ValueError, "has 6 terms here"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=re.escape(message)) as caught:
        rp.loess("mpg ~ wt + hp", MTCARS, **options)
    assert isinstance(caught.value, rp.RparityError)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("mpg ~ wt + hp + disp + drat + qsec", "1 to 4 predictors; the formula has 5"),
        ("mpg ~ 1", "the formula has 0"),
        ("mpg ~ factor(cyl)", "factor(cyl) is a factor"),
        ("factor(cyl) ~ wt", "factor(cyl) holds labels"),
        ("cbind(mpg, hp) ~ wt", "has several columns"),
        ("mpg ~ wt + offset(hp)", "loess has no offset"),
        ("mpg ~ wt + I(carb > 5)", "'I(carb > 5)' cannot be normalised"),
        ("mpg ~ log(am)", "log(am) is infinite"),
        ("mpg ~ I(0 * wt)", "No span works"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(rp.InputError, match=re.escape(message)):
        rp.loess(formula, MTCARS)


def test_no_rows():
    with pytest.raises(rp.InputError, match="no rows"):
        rp.loess("mpg ~ wt", MTCARS[:0])


@pytest.mark.filterwarnings("ignore:.*too few distinct points")
@pytest.mark.parametrize("surface", ["interpolate", "direct"])
@pytest.mark.parametrize(
    ("formula", "data", "span", "options", "cause"),
    [
        ("y ~ x", TRIPLES, 0.2, {}, "no width, with 10 rows at its centre"),
        ("y ~ x + z", TRIPLES, 0.2, {"parametric": "z"}, "no width, with 10 rows at its centre"),
        ("mpg ~ wt", MTCARS, 0.001, {}, "fewer than the 3 terms"),
        ("mpg ~ wt + hp", MTCARS, 0.001, {}, "fewer than the 6 terms"),
        ("y ~ x", LINE, 0.1, {"weights": "x > 60"}, "no row has any weight"),
        ("y ~ x + z", LINE, 0.05, {"weights": "x > 90"}, "no row has any weight"),
    ],
)
def test_a_narrow_span_is_told_the_smallest_that_works(
    formula, data, span, options, cause, surface
):
    def fitted(span):
        return rp.loess(formula, data, span=span, surface=surface, **options).fitted

    with pytest.raises(rp.FitError, match=cause) as caught:
        fitted(span)
    smallest = float(re.search(r"smallest workable span is (\S+)\.$", str(caught.value))[1])
    values = fitted(smallest)
    assert np.isfinite(values).all()
    with pytest.raises(rp.FitError):
        fitted(smallest - 1 / len(values))


@pytest.mark.parametrize("options", [{"iterations": 10**9}, {"control": "list(iterations = 1e9)"}])
def test_iterations_have_a_limit(options):
    with pytest.raises(rp.InputError, match="iterations is past the limit of 1,000"):
        rp.loess("mpg ~ wt", MTCARS, family="symmetric", **options)


def test_exact_statistics_in_cubic_time_have_a_limit():
    x = np.arange(50_001.0)
    fit = rp.loess("y ~ x", {"x": x, "y": np.sin(x)}, span=0.002, statistics="exact")
    with pytest.raises(rp.InputError, match="at most 50,000 rows; the data has 50,001"):
        fit.summary()


@pytest.mark.parametrize("name", ["cell", "iterations", "surface", "statistics", "trace_hat"])
@pytest.mark.parametrize("control", [None, {"surface": "direct"}])
def test_an_array_for_a_control(name, control):
    with pytest.raises(rp.InputTypeError, match=f"{name} must be"):
        rp.loess("mpg ~ wt", MTCARS, control=control, **{name: np.array([1, 2])})
