"""caret and rsample against R on random data, options and seeds, under both of R's samplers."""

import re
import traceback
import warnings
from pathlib import Path

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r, run_r

GENERATOR = Path(__file__).parents[3] / "reference_outputs" / "_caret_cases.R"


def assert_same_rows(got, want):
    assert [list(rows) for rows in got] == [np.atleast_1d(rows).tolist() for rows in want]


def words(text):
    """R wraps long lines, and tells NaN from NA."""
    return text.replace("NaN", "NA").split()


def check_splitting(case, want, rng):
    y, k, times = case["data"]["y"], case["k"], case["times"]
    calls = {
        "partition": lambda: rp.caret.create_data_partition(
            y, case["p"], times, groups=case["groups"], seed=rng
        ),
        "folds": lambda: rp.caret.create_folds(y, k, seed=rng),
        "multi": lambda: rp.caret.create_multi_folds(y, k, times, seed=rng),
        "resample": lambda: rp.caret.create_resample(y, times, seed=rng),
    }
    assert_same_rows(calls[case["call"]](), want)


def check_rsample(case, want, rng):
    shared = {name: case[name] for name in ("data", "strata", "breaks", "pool")}
    if case["call"] == "initial":
        plan = rp.rsample.initial_split(**shared, prop=case["prop"], seed=rng)
    else:
        plan = rp.rsample.vfold_cv(**shared, v=case["v"], repeats=case["repeats"], seed=rng)
    trains, tests = zip(*plan.split(case["data"]), strict=True)
    assert_same_rows(trains, want["train"])
    assert_same_rows(tests, want["test"])


def check_confusion(case, want, rng):
    options = {name: case[name] for name in ("positive", "prevalence", "mode")}
    result = rp.caret.confusion_matrix(case["data"]["guess"], case["data"]["truth"], **options)
    assert result.table.to_numpy().tolist() == want["table"].tolist()
    # A kappa of 0 is the difference of two equal shares, and so rounding noise.
    assert_matches_r(result.overall, want["overall"], atol=1e-15)
    assert_matches_r(result.by_class, want["by_class"])
    # R breaks a table that is wider than its console.
    if want["text"].count("Detection Rate") == 1:
        assert words(str(result)) == words(want["text"])
    again = rp.caret.confusion_matrix(result.table, **options)
    assert str(again) == str(result)


def snake_case(arguments):
    return {re.sub("([A-Z])", r"_\1", name).lower(): value for name, value in arguments.items()}


def train_of(case, rng):
    control, options = snake_case(case["control"]), snake_case(case["options"])
    if isinstance(index := control.get("index"), dict):
        control["index"] = {name: rows - 1 for name, rows in index.items()}
    elif index is not None:
        control["index"] = [rows - 1 for rows in index]
    if case["by_roc"]:
        control["summary_function"] = rp.caret.two_class_summary
    return rp.caret.train(
        case["formula"],
        case["data"],
        method=case["method"],
        tr_control=rp.caret.train_control(**control),
        weights=case["weights"],
        seed=rng,
        **options,
    )


def assert_same_frame(got, want):
    """R's `merge` shuffles the rows and columns of these tables."""
    assert (got is None) == (want is None)
    if want is not None:
        assert set(got) == set(want)
        keys = [
            name for name in ("alpha", "lambda", "intercept", "Resample", "rowIndex") if name in got
        ]
        got, want = (t.sort_values(keys).reset_index(drop=True)[list(want)] for t in (got, want))
        assert_matches_r(got, want, atol=1e-12)


def rounding_decides(case, want):
    """Whether R's answer turns on a probability of one half, or on two settings with one model."""
    scores = want["results"][case["options"]["metric"]].to_numpy()
    if case["method"] == "lm":
        return len(scores) == 2 and scores[0] == pytest.approx(scores[1], rel=1e-12)
    if want["prob"] is None or not len(scores):
        return False
    control = case["control"] | {"classProbs": True, "savePredictions": "all"}
    fit = train_of(case | {"control": control}, rp.RNG(case["seed"], case["sampler"]))
    return (abs(fit.pred["yes"] - 0.5) < 1e-13).any()


def check_train(case, want, rng):
    fit = train_of(case, rng)
    if rounding_decides(case, want):
        return "only the stream was compared"
    assert list(fit.results) == list(want["results"])
    if len(want["results"]):
        # A kappa of 0, or the SD of equal scores, is rounding noise.
        assert_matches_r(fit.results, want["results"].reset_index(drop=True), atol=1e-12)
    assert_matches_r(fit.best_tune, want["best"])
    assert_same_frame(fit.resample, want["resample"])
    pred = want["pred"] if len(want["results"]) else None
    assert_same_frame(fit.pred, pred if pred is None else pred.assign(rowIndex=pred.rowIndex - 1))
    final, new = fit.final_model.coefficients, case["data"].iloc[:8]
    assert_matches_r(
        np.asarray(final() if callable(final) else final), want["coefficients"], atol=1e-12
    )
    assert_matches_r(fit.predict(new), want["raw"], atol=1e-12)
    if want["prob"] is not None:
        assert_matches_r(fit.predict(new, type="prob").to_numpy(), want["prob"])
    if not re.search(r"e-1\d", want["text"] + str(fit)):
        assert words(str(fit)) == words(want["text"])
    return None


CHECKS = {
    "splitting": check_splitting,
    "rsample": check_rsample,
    "confusion": check_confusion,
    "train": check_train,
}


def failures(kind, cases):
    answered, found = [case for case in cases if case.get("r") is not None], []
    compared = len(answered)
    for case in answered:
        rng = rp.RNG(case["seed"], sample_kind=case["sampler"])
        try:
            with warnings.catch_warnings(action="ignore", category=rp.RparityWarning):
                compared -= CHECKS[kind](case, case["r"], rng) is not None
            assert rng.runif(1)[0] == case["after"], "the stream is not where R left it"
        except (AssertionError, rp.RparityError, pytest.fail.Exception):
            shown = {k: v for k, v in case.items() if k not in ("data", "r", "weights")}
            found.append(f"{shown}\n{traceback.format_exc(-1)}")
    assert compared >= 0.8 * len(cases)
    return found


@pytest.mark.parametrize("kind", CHECKS)
def test_stored_sample(kind):
    assert not failures(kind, reference("caret_sample")[kind])


@pytest.mark.live_r
def test_against_live_r():
    code = """
        source(script)
        list(
          splitting = splitting_cases(300, 1000), rsample = rsample_cases(100, 1000),
          confusion = confusion_cases(100, 1000), train = train_cases(36, 1000)
        )
    """
    cases = run_r(code, script=str(GENERATOR))
    assert not [failure for kind in CHECKS for failure in failures(kind, cases[kind])]
