"""boot and boot_ci against R's stored results, and what they do where R gives no usable number."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.special import digamma
from support import reference

import rparity as rp
from rparity.errors import InputError, InputTypeError, RparityWarning
from rparity.r_packages.boot import resamples
from rparity.r_packages.boot.influence import influence_values
from rparity.testing import assert_matches_r

R = reference("boot")
AUTO = rp.datasets.load("Auto")
HOURS = np.asarray(R["hours"], float)
FIELDS = ("normal", "basic", "student", "percent", "bca")


def outline(b):
    parts = {"t0": b.t0, "first": b.t[:3], "bias": b.bias, "std_error": b.std_error}
    return parts | {"next_uniform": rp.runif(1)}


def limits(ci):
    return {name: np.array(getattr(ci, name)) for name in FIELDS if getattr(ci, name)}


def assert_prints_as_r(result, want):
    """Ours has the numbers of rows and resamples where R has the call."""
    lines = [line for line in str(result).split("\n") if line and "resamples of" not in line]
    assert lines == [
        line.replace("on  Tr", "on Tr").replace(";  I", "; I") for line in want if line
    ]


def mean(x, rows):
    return x[rows].mean()


def mean_and_variance(x, rows):
    return x[rows].mean(), x[rows].var() / len(rows)


def test_a_ratio_by_weights():
    rp.set_seed(1)
    b = rp.boot(R["city"], lambda d, w: (d.x @ w) / (d.u @ w), 999, stype="w")
    assert_matches_r(outline(b), R["ratio"]["boot"])
    ci = rp.boot_ci(b, conf=[0.9, 0.95], type=["norm", "basic", "perc", "bca"])
    assert_matches_r(limits(ci), R["ratio"]["ci"])
    assert_prints_as_r(ci, R["ratio"]["printed_ci"])
    assert ci.table.loc["bca"].to_numpy().tolist() == [[0.9, *ci.bca[0]], [0.95, *ci.bca[1]]]


def test_a_stratified_difference_by_frequencies():
    gravity = R["gravity"]
    second = (gravity.series == "8").to_numpy().astype(int)

    def difference(g, f):
        means = np.bincount(second, g * f) / np.bincount(second, f)
        return means[0] - means[1], f @ (g - means[second]) ** 2 / (f.sum() - 2)

    rp.set_seed(2)
    b = rp.boot(gravity.g.to_numpy(), difference, 999, stype="f", strata=gravity.series)
    assert_matches_r(outline(b), R["difference"]["boot"])
    assert_matches_r(limits(rp.boot_ci(b)), R["difference"]["ci"])
    assert_prints_as_r(b, R["difference"]["printed"])
    assert_prints_as_r(rp.boot_ci(b), R["difference"]["printed_ci"])


def test_weights_sum_to_one_in_strata_of_unequal_sizes():
    """R's do not: it divides by the size of another row's stratum."""
    strata = np.array([0] * 3 + [1] * 9)
    b = rp.boot(HOURS, lambda _, w: np.bincount(strata, w), 20, stype="w", strata=strata, seed=1)
    assert_allclose(b.t, 1)


def test_intervals_on_other_scales():
    want = R["failures"]
    rp.set_seed(3)
    b = rp.boot(HOURS, mean_and_variance, 999)
    (t0, v0), (t, v), logs = b.t0, b.t.T, {"h": np.log, "hdot": lambda x: 1 / x}
    got = {
        "plain": rp.boot_ci(b),
        "log": rp.boot_ci(b, **logs),
        "back": rp.boot_ci(b, **logs, hinv=np.exp),
        "by_hand": rp.boot_ci(b, t0=np.log(t0), t=np.log(t), var_t0=v0 / t0**2, var_t=v / t**2),
        "influence": rp.boot_ci(b, type="bca", influence=HOURS - HOURS.mean()),
    }
    assert_matches_r({k: limits(ci) for k, ci in got.items()}, {k: want[k] for k in got})
    assert_prints_as_r(got["back"], want["printed_ci"])
    with pytest.warns(RparityWarning, match=r"extreme replicates .*\(basic, percentile\)"):
        assert_prints_as_r(rp.boot_ci(b, 0.999, ["basic", "perc"]), want["extreme"])
    assert_array_equal(b.array(indices=True)[:3] + 1, want["rows"])
    assert_array_equal(b.array()[:3], want["frequencies"])
    assert_matches_r(outline(b), want["boot"])  # None of the above moved the stream.


def test_prediction_errors_with_extra_rows():
    formula = "log(cost) ~ date + log(cap) + ne + ct + log(cum.n) + pt"
    fit = rp.glm(formula, R["prediction"]["data"])
    x, target = fit._model.design.matrix, np.array([1, 73, np.log(886), 0, 0, np.log(11), 1])
    errors = fit.response_residuals / np.sqrt(1 - np.diag(x @ np.linalg.pinv(x)))

    def refit(e, rows, new_rows, x):
        beta = np.linalg.lstsq(x, fit.fitted + e[rows])[0]
        return beta, target @ (beta - fit.coefficients) - e[new_rows]

    rp.set_seed(4)
    b = rp.boot(errors - errors.mean(), refit, 999, m=1, x=x)
    assert_matches_r(outline(b), R["prediction"]["boot"])
    assert_matches_r(np.sort(b.t[:, 7])[[24, 974]], R["prediction"]["limits"])


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_parametric_bootstrap(n_jobs):
    def gamma_fit(d):
        hours = d["hours"].to_numpy()
        gap = np.log(hours.mean()) - np.log(hours).mean()
        return hours.mean(), brentq(lambda k: np.log(k) - digamma(k) - gap, 0.01, 100)

    def simulate(d, mle):
        d["hours"] = rp.rexp(len(d), 1 / mle)
        return d

    data, options = pd.DataFrame({"hours": HOURS}), {"ran_gen": simulate, "mle": HOURS.mean()}
    rp.set_seed(5)
    with parallel_config("threading"):
        b = rp.boot(data, gamma_fit, 999, sim="parametric", n_jobs=n_jobs, **options)
    assert_matches_r(outline(b), R["parametric"]["boot"])
    assert_matches_r(limits(ci := rp.boot_ci(b, index=0)), R["parametric"]["ci"])
    assert "No BCa interval: a parametric bootstrap has no influence values" in str(ci)
    assert_prints_as_r(b, R["parametric"]["printed"])
    assert_array_equal(data.hours, HOURS)


def test_replicates_that_tie_with_the_original_are_not_below_it():
    b = rp.boot(R["ties"]["x"], mean, 2000, seed=1)
    assert_matches_r(limits(rp.boot_ci(b, type="bca")), R["ties"]["ci"])


def test_a_statistic_that_draws_shares_the_stream_as_in_r():
    def noisy(x, rows=slice(None)):
        return x[rows].mean() + rp.rnorm(1)

    rp.set_seed(6)
    assert_matches_r(outline(shared := rp.boot(HOURS, noisy, 50)), R["noisy"])
    assert_array_equal(rp.boot(HOURS, noisy, 50, seed=6).t, shared.t)
    rp.set_seed(6)
    b = rp.boot(HOURS, noisy, 50, sim="parametric", ran_gen=lambda x, _: rp.rpois(12, x))
    assert_matches_r(outline(b), R["noisy_parametric"])


@pytest.mark.parametrize("name", R["fits"])
def test_a_fit_s_coefficients_match_r_s_idiom(name):
    want = R["fits"][name]
    fit = rp.glm(want["formula"], AUTO, family=want["family"])
    rp.set_seed(7)
    b = rp.boot(fit, want["r"])
    assert_matches_r(outline(b), want["boot"])
    assert_matches_r(limits(rp.boot_ci(b, 0.8, index=b.names[1])), want["ci"])
    assert b.names == tuple(fit.coefficients.index)
    assert rp.boot_ci(b, 0.8).student is None


@pytest.mark.parametrize(
    "formula", ["y ~ x + g", "y ~ x * g", "y ~ x + twice + g", "y ~ poly(x, 2) + g"]
)
def test_a_lacking_level_gives_nan_for_all_that_would_change_meaning(formula):
    draw = np.random.default_rng(0)
    d = pd.DataFrame({"x": draw.normal(size=60), "y": draw.normal(size=60)})
    d = d.assign(g=["a"] * 3 + ["b"] * 3 + ["c"] * 54, twice=2 * d.x)
    with pytest.warns(RparityWarning, match=r"some are missing: \d+ for \(Intercept\).*strata="):
        b = rp.boot(rp.lm(formula, d), r=120, seed=1)
    met = set()
    for t, rows in zip(b.t, b.array(indices=True), strict=True):
        levels, got = "".join(sorted(set(d.g[rows]))), pd.Series(t, b.names)
        if "*" in formula and 1 in d.iloc[np.unique(rows)].g.value_counts().to_numpy():
            continue  # One row gives its level no slope.
        met.add(levels)
        if levels != "c":
            want = rp.lm(formula, d.iloc[rows]).coefficients.reindex(got.index)
            if "a" not in levels:
                want[want.index.str.contains("g|Intercept") | ("*" in formula)] = np.nan
            assert_allclose(got, want, rtol=1e-8)
    assert {"abc", "ac", "bc"} <= met
    assert_allclose(b.std_error, pd.DataFrame(b.t).std())
    assert f"{b.n_missing[0]} for (Intercept)" in str(b)


def test_a_fit_resamples_the_rows_that_it_used():
    holed = AUTO.assign(mpg=AUTO.mpg.mask(AUTO.year == 70))
    b = rp.boot(rp.lm("mpg ~ weight", holed), r=20, strata=holed.origin, seed=1)
    whole = holed.dropna()
    assert_allclose(b.t, rp.boot(rp.lm("mpg ~ weight", whole), r=20, strata=whole.origin, seed=1).t)
    assert "20 resamples of 363 rows (29 left out)" in str(b)


@pytest.mark.parametrize("sim", ["ordinary", "balanced", "permutation"])
@pytest.mark.parametrize("strata", [None, [2, 1, 1, 3] + [1, 2] * 4])
def test_small_tiles_on_disk_give_the_same_resamples(sim, strata, monkeypatch):
    def run():
        b = rp.boot(
            HOURS,
            lambda x, i: np.sin(x[i] @ np.sqrt(np.arange(len(i)))),
            99,
            sim=sim,
            strata=strata,
            seed=1,
        )
        return b.t, b.array(indices=True), influence_values(b, 0)

    want = run()
    monkeypatch.setattr(resamples, "BLOCK_ELEMENTS", 200)
    monkeypatch.setattr(resamples, "_BYTES_IN_MEMORY", 100)
    for got, expected in zip(run(), want, strict=True):
        assert_allclose(got, expected, rtol=1e-9)


def test_workers_give_the_same_replicates_and_repeat_a_statistic_s_draws():
    def statistic(x, rows):
        return x[rows].mean(), rp.runif(1)

    alone, fit = rp.boot(HOURS, statistic, 40, seed=1), rp.lm("mpg ~ weight", AUTO)
    processes = rp.boot(HOURS, statistic, 40, seed=1, n_jobs=2)
    with parallel_config("threading"):
        assert_array_equal(rp.boot(HOURS, statistic, 40, seed=1, n_jobs=3).t, processes.t)
        assert_array_equal(rp.boot(fit, r=9, seed=1, n_jobs=2).t, rp.boot(fit, r=9, seed=1).t)
    assert_array_equal(processes.t[:, 0], alone.t[:, 0])
    assert len(set(processes.t[:, 1])) == 40


def test_dask_gives_r_s_replicates():
    fit = rp.lm("mpg ~ weight", AUTO)
    simulation = {"sim": "parametric", "ran_gen": lambda x, _: rp.rpois(12, x)}

    def everything(n_jobs):
        ties = rp.boot(R["ties"]["x"], lambda x, i: x[i].mean(), 2000, seed=1, n_jobs=n_jobs)
        assert_matches_r(limits(rp.boot_ci(ties, type="bca")), R["ties"]["ci"])
        refits = rp.boot(fit, r=50, seed=1, n_jobs=n_jobs)
        simulated = rp.boot(HOURS, np.mean, 20, **simulation, seed=1, n_jobs=n_jobs)
        return refits.t.tolist(), rp.boot_ci(refits, 0.5).bca, simulated.t.tolist()

    want = everything(1)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as local,
        Client(local, set_as_default=False) as client,
        parallel_config(backend="dask", client=client),
    ):
        assert everything(-1) == want


def test_a_result_pickles_with_its_lambda():
    b = rp.boot(HOURS, lambda x, weights: x @ weights, 200, stype="w", seed=1)
    assert rp.boot_ci(pickle.loads(pickle.dumps(b)), 0.8).bca == rp.boot_ci(b, 0.8).bca


def test_a_statistic_without_rows_is_shown_the_way():
    with pytest.raises(TypeError, match=r"boot calls statistic\(data, rows\)"):
        rp.boot(HOURS, np.mean, 10)


def test_a_fit_of_glm_nb_is_refitted_as_by_a_new_call():
    r = reference("inference")
    fit = rp.glm_nb("Days ~ Sex + Age + Eth", r["quine"])
    assert_matches_r(rp.boot(fit, r=12, seed=7).t, r["glm_nb"]["boot"])


@pytest.mark.parametrize(
    ("data", "statistic"),
    [
        (HOURS.tolist(), mean),
        (pd.Series(HOURS, index=range(11, -1, -1)), mean),
        (pd.DataFrame({"x": HOURS}, index=range(11, -1, -1)), lambda d, rows: d.x[rows].mean()),
        ({"x": HOURS}, lambda d, rows: d.iloc[rows].mean()),
        (np.c_[HOURS, HOURS], mean),
        ([[x] * (1 + i) for i, x in enumerate(HOURS)], lambda d, i: np.mean([c[0] for c in d[i]])),
    ],
)
def test_any_data_are_indexed_by_position(data, statistic):
    assert_allclose(rp.boot(data, statistic, 9, seed=1).t, rp.boot(HOURS, mean, 9, seed=1).t)


def test_what_a_statistic_assigns_is_lost_as_in_r():
    def shuffling(d, rows):
        d.loc[:, "x"] = d.x.to_numpy()[rows]
        return d.x.mean()

    data = pd.DataFrame({"x": HOURS})
    assert_allclose(rp.boot(data, shuffling, 9, seed=1).t, rp.boot(HOURS, mean, 9, seed=1).t)
    assert_array_equal(data.x, HOURS)


def test_named_values_go_by_name():
    labels = pd.Series(["a"] * 20 + ["b"] * 21)
    b = rp.boot(labels, lambda x, rows: x[rows].value_counts(), 30, seed=1)
    assert b.names == ("b", "a")
    assert_array_equal(b.t[:, 1], b.array()[:, :20].sum(axis=1))


def test_missing_replicates_and_warnings_are_counted():
    def fragile(x, rows):
        if 0 in rows:
            return x[rows].mean()
        rp.errors.warn("no first row")
        return np.nan

    with pytest.warns(RparityWarning) as caught:
        b = rp.boot(HOURS, fragile, 400, seed=1)
    count = (b.array()[:, 0] == 0).sum()
    assert str(caught[0].message) == f"In {count} of 400 resamples: no first row."
    assert f"missing: {count} for t1*" in str(caught[1].message)
    ci = rp.boot_ci(b, 0.5)
    assert (b.n_missing[0], ci.r) == (count, 400 - count)
    assert f"{count} replicates that are not finite were left out" in str(ci)


def test_too_few_usable_replicates_for_the_regression_take_the_jackknife():
    b = rp.boot(np.arange(40.0) ** 2, mean, 45, seed=1)
    holed = copy.copy(b)
    object.__setattr__(holed, "t", np.where(np.arange(45)[:, None] < 10, np.nan, b.t))
    exact = rp.boot_ci(holed, 0.5, "bca", influence=np.arange(40.0) ** 2 - b.t0)
    assert_allclose(rp.boot_ci(holed, 0.5, "bca").bca, exact.bca)


def test_an_undefined_interval_is_explained_or_if_asked_for_refused():
    b = rp.boot(HOURS, lambda x, rows: (x[rows].min(), -1.0), 200, seed=1)
    ci = rp.boot_ci(b)
    assert ci.student is ci.bca is None
    assert "No BCa interval: none of the replicates lie below" in str(ci)
    with pytest.raises(InputError, match=r"no studentized interval: its variance.* is -1"):
        rp.boot_ci(b, type="stud")
    with pytest.raises(InputError, match="needs its derivative, hdot"):
        rp.boot_ci(rp.boot(HOURS, mean_and_variance, 99, seed=1), type="stud", h=np.log)


def test_a_failure_names_the_resample():
    first = np.flatnonzero(rp.boot(HOURS, mean, 30, seed=1).array()[:, 0] == 0)[0]
    with pytest.raises(ZeroDivisionError, match=f"statistic on resample {first}\\."):
        rp.boot(HOURS, lambda x, rows: 1 / rows.tolist().count(0), 30, seed=1)
    with pytest.raises(InputError, match=r"returned \d+ values, but 12 .*resample 0"):
        rp.boot(HOURS, lambda x, rows: np.unique(rows), 30, seed=1)
    with pytest.raises(InputError, match=r"returned None.*ran_gen on resample 0"):
        rp.boot(HOURS, np.mean, 3, sim="parametric", ran_gen=lambda d, mle: None)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"r": 10**12}, InputError, "limit of 1,000,000"),
        ({"data": np.zeros(10**5), "r": 10**6}, InputError, "Rows x r is past the limit"),
        ({"r": None}, InputTypeError, "r must be a number"),
        ({"r": None, "R": 10}, InputTypeError, "Write r="),
        ({"weights": HOURS}, InputTypeError, "Importance resampling"),
        ({"data": []}, InputError, "no rows"),
        ({"data": "hours"}, InputTypeError, "data must be a vector"),
        ({"statistic": "mean"}, InputTypeError, "statistic must be a function"),
        ({"strata": [1, 2]}, InputError, "strata has 2 values"),
        ({"strata": [1, None] * 6}, InputError, "strata is missing"),
        ({"stype": "index"}, InputError, "stype must be one of"),
        ({"sim": "parametric"}, InputTypeError, "ran_gen must be a function"),
        ({"ran_gen": print}, InputError, "only with sim"),
        ({"data": rp.lm("mpg ~ weight", AUTO)}, InputTypeError, "pass the data and a statistic"),
        ({"data": rp.loess("mpg ~ weight", AUTO), "statistic": None}, InputTypeError, "no coeff"),
    ],
)
def test_boot_refuses_bad_input_before_it_draws(arguments, error, message):
    rng = rp.RNG(1)
    with pytest.raises(error, match=message):
        rp.boot(**{"data": HOURS, "statistic": mean, "r": 10, "seed": rng} | arguments)
    assert rng.runif(1) == rp.RNG(1).runif(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"conf": 95}, "conf must be between 0 and 1"),
        ({"type": "percent"}, "Did you mean 'perc'"),
        ({"type": []}, "at least one"),
        ({"index": 2}, "index counts from 0"),
        ({"index": (0, 1, 1)}, "one and its variance"),
        ({"index": 1}, "All replicates of t2\\* equal 1"),
        ({"t0": 1.0}, "both t0 and t"),
        ({"var_t": [1, 2]}, "must have 99 values"),
        ({"h": lambda t: np.log(t - 100)}, "h must be finite"),
    ],
)
def test_boot_ci_refuses_bad_input(arguments, message):
    b = rp.boot(HOURS, lambda x, rows: (x[rows].mean(), 1), 99, seed=1)
    with pytest.raises(InputError, match=message):
        rp.boot_ci(b, **arguments)


def test_the_plots_show_the_replicates_and_the_intervals():
    from matplotlib.figure import Figure

    b = rp.boot(HOURS, mean_and_variance, 999, seed=3)
    ci = rp.boot_ci(b)
    for result, want in ((b, [ci.percent]), (ci, [getattr(ci, name) for name in FIELDS[::-1]])):
        left, right = result.plot(ax=Figure().subplots(1, 2))
        assert_allclose([line.get_xdata() for line in left.lines], want)
        assert_allclose(right.collections[0].get_offsets()[:, 1], np.sort(b.t[:, 0]))
    with pytest.raises(InputTypeError, match="two axes"):
        b.plot(ax=left)
