"""Every shortcut against plain refits, on designs that strain it; and such designs against R."""

import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.formula import model_frame
from rparity.models.contract import Wanted
from rparity.models.glm import solver as solver_module
from rparity.models.glm.downdates import Downdater
from rparity.models.glm.fitting import specify
from rparity.models.glm.irls_batch import FitBatch
from rparity.models.glm.irls_steps import QRSteps
from rparity.testing import assert_matches_r

pytestmark = pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")
R = reference("glm_edges")
FAMILIES = ["gaussian", "binomial", "poisson", "binomial(probit)", "Gamma(log)"]
PLANS = [rp.kfold(5), rp.loo(), rp.holdout(0.6, repeats=3), rp.bootstrap(4)]


def response(rng, family, signal):
    if family.startswith("binomial"):
        return 1.0 * (rng.logistic(size=len(signal)) < signal)
    if family.startswith("gaussian"):
        return 40 + signal + rng.normal(size=len(signal))
    mean = np.exp(signal.clip(-4, 4))
    return 1.0 * rng.poisson(mean) if family.startswith("poisson") else rng.gamma(5, mean / 5)


def hostile(kind, family, rng):
    """A formula and its data. The column w holds the prior weights."""
    n, p = {"wide": (14, 16), "large": (1100, 7)}.get(kind, (int(rng.integers(30, 70)), 3))
    x = rng.normal(size=(n, p))
    y = response(rng, family, x[:, :2].sum(axis=1) * (6 if kind == "separated" else 0.4))
    weights = rng.integers(0, 4, n) * 1.0 if rng.random() < 0.3 else np.ones(n)
    terms = " + ".join(f"x{j}" for j in range(p))
    match kind:
        case "far x":
            x[0, 0] = 10 ** rng.uniform(2, 8)
            terms = (
                rng.choice(["x0", "poly(x0, 3)", "poly(x0, 3, raw = TRUE)", "ns(x0, 2)"]) + "+x1"
            )
        case "far y" if not family.startswith("binomial"):
            y[0] = np.round(10 ** rng.uniform(3, 14))
        case "wide" | "tiny spread":
            x = 100 + x * 10.0 ** -rng.integers(0, 5, p)
            y += 1e6 * (family == "gaussian")
        case "rare":
            x[:, 1:] = np.arange(n)[:, None] < [1, 3]
        case "nearly aliased":
            x[0, :2] *= 10 ** rng.uniform(0, 3)
            x[:, 2] = x[:, 0] + rng.normal(size=n) * 10 ** rng.uniform(-13, -8)
        case "large":
            x[:, 6] = x[:, 5] + x[:, 6] * 10 ** rng.uniform(-3, 0)
            x[0, 4] *= 10 ** rng.uniform(0, 3)
    return f"y ~ {terms}", pd.DataFrame(x).add_prefix("x").assign(y=y, w=weights)


def plain_refit(formula, data, train, **arguments):
    """Every row's mean, from the formula learned on the training rows and R's steps by QR."""
    frame = model_frame(formula, data.iloc[train], weights="w")
    solver = specify(frame, **arguments).solver(frame)
    found = solver.by_qr(FitBatch(solver.observations, np.ones((1, len(train))))).solution(0)
    if np.count_nonzero(~np.isnan(found.coefficients)) > len(set(train[frame.weights > 0])):
        raise rp.FitError("Rounding has told the copies of a row apart, as it may in R.")
    predictor = frame.new_matrix(data)[0] @ np.nan_to_num(found.coefficients)
    with np.errstate(all="ignore"):
        return solver.observations.family.link.mean(predictor)


def misses(kind, family, plan, seed, **arguments):
    """How many splits were compared, and how far each one that differs is from its plain refit."""
    rng = np.random.default_rng(seed)
    (formula, data), arguments = hostile(kind, family, rng), {"family": family, **arguments}
    rp.set_seed(seed)
    trains, tests = zip(*itertools.islice(plan.split(data), 12), strict=True)
    partition = all(len(a) + len(b) == len(data) for a, b in zip(trains, tests, strict=True))
    splits = Splits.of(len(data), tests, None if partition else trains)
    try:
        model = rp.glm(formula, data, weights="w", **arguments)._model
        want = [plain_refit(formula, data, train, **arguments) for train in trains[:4]]
    except rp.FitError:
        return 0, []
    answer, compared, found = model.predict_splits(splits, Wanted.EVERYWHERE), 0, []
    for j, means in enumerate(want):
        np.testing.assert_allclose(
            answer.held_out[splits.test_slice(j)], answer.everywhere[j, tests[j]], rtol=1e-6
        )
        with np.errstate(all="ignore"):
            scale = np.abs(means) + np.median(np.abs(means))
            error = np.nanmax(np.abs(answer.everywhere[j] - means) / scale)
            if error > 1e-7:
                # A refit that moves with the last bit of its data cannot be matched more closely.
                noise = max(
                    np.nanmax(
                        np.abs(jittered(formula, data, trains[j], rng, arguments) - means) / scale
                    )
                    for _ in range(3)
                )
                if error < 30 * noise:
                    continue
                found.append((kind, family, str(plan), seed, formula[:30], j, error, noise))
        compared += 1
    return compared, found


def jittered(formula, data, train, rng, arguments):
    columns = data.filter(like="x")
    moved = columns * (1 + 2e-16 * rng.choice([-1, 0, 1], columns.shape))
    try:
        return plain_refit(formula, data.assign(**moved), rng.permutation(train), **arguments)
    except rp.FitError:
        return np.full(len(data), np.inf)


@pytest.fixture
def routes(monkeypatch):
    """Counts, for each route, the fits that it vouched for (True) and those it handed on."""
    seen, results, iterate = Counter(), [], solver_module.iterate

    def spy_on(name):
        route = getattr(Downdater, name)

        def spied(self, splits):
            changes = route(self, splits)
            seen.update((name, bool(trusted)) for trusted in changes.trusted)
            return changes

        monkeypatch.setattr(Downdater, name, spied)

    def spied_iterate(batch, steps, control, start, bounds=None):
        result = iterate(batch, steps, control, start, bounds)
        name = "qr" if isinstance(steps, QRSteps) else steps.precision.__name__
        if len(batch) > 1:
            results.extend((each, result.failed) for each in (name, bounds and "bounds") if each)
        return result

    for name in ("_without_one_row", "_without_rows", "_from_counts"):
        spy_on(name)
    monkeypatch.setattr(solver_module, "iterate", spied_iterate)
    return lambda: seen + Counter((name, not f) for name, failed in results for f in failed)


KINDS = ["far x", "far y", "wide", "tiny spread", "rare", "separated", "nearly aliased", "large"]


def test_shortcuts_equal_plain_refits(routes):
    cases = enumerate(itertools.product(KINDS, FAMILIES, PLANS))
    compared, found = zip(*(misses(*case, seed) for seed, case in cases), strict=True)
    assert not list(filter(None, found))
    assert sum(compared) > 450
    shortcuts = [
        "_without_one_row",
        "_without_rows",
        "_from_counts",
        "float64",
        "float32",
        "bounds",
    ]
    assert set(routes()) >= {("qr", True), *itertools.product(shortcuts, [True, False])}


@pytest.mark.parametrize(("y", "family"), [("hit", "binomial"), ("count", "poisson")])
def test_single_precision_against_r(routes, y, family):
    rp.set_seed(5)
    x = rp.rnorm(1200 * 7).reshape(7, 1200).T
    signal = (x[:, 0] - x[:, 1] + x[:, 2]) / 3
    data = {"x": x, "hit": rp.rbinom(1200, 1, 1 / (1 + np.exp(-signal)))}
    data["count"] = rp.rbinom(1200, 20, 1 / (1 + np.exp(2 - signal)))
    result = rp.cv_glm(f"{y} ~ x", data, family=family, k=10, seed=1)
    assert_matches_r(result.delta, R["single"][family], rtol=1e-10)
    assert routes()["float32", True] == 10


def test_single_precision_gives_way_after_a_long_last_step(routes):
    assert misses("large", "poisson", PLANS[0], 4, control={"epsilon": 0.1}) == (4, [])
    assert (routes()["float32", False], routes()["float64", True]) == (5, 5)


def test_more_columns_than_training_rows():
    assert_matches_r(rp.cv_glm("y ~ .", R["wide"]["data"]).delta.raw, R["wide"]["delta"])
    rng = np.random.default_rng(2)
    x = 100 + rng.normal(size=(20, 22)) * 10.0 ** -rng.integers(0, 5, 22)
    delta = rp.cv_glm("y ~ x", {"x": x, "y": rng.normal(size=20)}).delta.raw
    assert f"{delta:.7g}" == "4.750497"  # as R's cv.glm prints it


def test_far_out_values(auto):
    def with_first(column, value):
        return auto.assign(**{column: auto[column].mask(auto.index == 0, value)})

    far = rp.cv_glm("mpg ~ poly(acceleration, 3)", with_first("acceleration", 999999), k=10, seed=1)
    assert_matches_r(far.delta.raw, R["far"])
    halves = [(np.arange(1, 392, 2), np.arange(0, 392, 2))]
    nearer = with_first("acceleration", 99999)
    fit = rp.glm("I(mpg > 23) ~ poly(acceleration, 5)", nearer, family="binomial")
    assert_matches_r(rp.assess(fit, halves).error, R["halves"])
    fit = rp.lm("mpg ~ weight", with_first("mpg", 1e13))
    for plan in (halves, np.arange(392) % 2):
        assert_matches_r(np.ravel(rp.assess(fit, plan).predictions)[::2], R["wild"])


def test_no_fit_to_all_rows_is_needed_under_a_fold_s_knots():
    formula, want = "WRIT ~ bs(DMNR, df = 5) - 1", R["judges"]
    result = rp.cv_glm(formula, want["data"], family="Gamma(log)", k=11, seed=125)
    assert_matches_r(result.delta, want["delta"])


def test_a_misfit_row_at_r_s_clamp():
    data = pd.DataFrame(reference("glm_fits")["outlier"]["data"]).assign(w=1.0)
    folds = np.arange(len(data)) % 4
    found = rp.cv_glm("y ~ x", data, family="binomial", folds=folds).predictions
    for fold in range(4):
        want = plain_refit("y ~ x", data, np.flatnonzero(folds != fold), family="binomial")
        assert_matches_r(found[folds == fold], want[folds == fold])
