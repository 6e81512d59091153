"""Model frames against R's: names, matrices, dropped rows, responses, offsets and new data."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.formula import model_frame
from rparity.testing import run_r

pytestmark = pytest.mark.filterwarnings("ignore:.*beyond its boundary knots")

GENERATOR = Path(__file__).parents[2] / "reference_outputs" / "_formula_cases.R"


def assert_probes_match(values, want):
    """R stores a weighted sum of each column. One that cancels to 0 is rounding noise."""
    columns = values[:, None] if values.ndim == 1 else values
    probe = 2 + np.sin(np.arange(1, len(columns) + 1))
    noise = 1e-12 * (1 + probe @ np.abs(columns))
    assert len(want) == columns.shape[1]
    assert (np.abs(probe @ columns - want) <= 1e-9 * np.abs(want) + noise).all()


def check(formula, want, data, new):
    with warnings.catch_warnings(action="ignore", category=rp.RparityWarning):
        frame = model_frame(formula, data)
    assert list(frame.column_names) == want["names"]
    assert (np.setdiff1d(np.arange(len(data)), frame.rows) + 1).tolist() == want["dropped"]
    assert_probes_match(frame.matrix, want["matrix"])
    response = frame.response
    assert_probes_match(getattr(response, "codes", response), want["response"])
    assert (frame.offset is None) == (want["offset"] is None)
    if frame.offset is not None:
        assert_probes_match(frame.offset, want["offset"])
    # The fit's own rows, given as new data, get the fit's columns, even if only a few are given.
    again, _ = frame.new_matrix(data.iloc[frame.rows[:3]])
    np.testing.assert_allclose(again, frame.matrix[:3], rtol=1e-9, atol=1e-12)
    # With a caveat, R computes the term afresh from the new rows, and we do not.
    if "new" in want and not frame.caveats:
        matrix, _ = frame.new_matrix(new)
        complete = ~np.isnan(matrix).any(axis=1)
        assert complete.tolist() == want["new"]["complete"]
        assert_probes_match(matrix[complete], want["new"]["matrix"])


def check_case(case, answers):
    formula, want = case["formula"], case["r"]
    if want is not None:
        check(formula, want, answers["data"], answers["new"])
        return
    with warnings.catch_warnings(action="ignore"), pytest.raises(rp.InputError):
        _ = model_frame(formula, answers["data"]).matrix


def check_generated(answers):
    failures, unchecked = [], 0
    for case in answers["cases"]:
        try:
            check_case(case, answers)
        except (AssertionError, rp.RparityError, pytest.fail.Exception) as error:
            # As in (a - a):b, where one side has no terms. R drops more than is written.
            if "joins terms" in str(error):
                unchecked += 1
            else:
                failures.append(f"{case['formula']}\n{error!r}")
    assert not failures
    assert unchecked < 0.05 * len(answers["cases"])


LISTED = reference("formula_listed")


@pytest.mark.parametrize("case", LISTED["cases"], ids=lambda case: case["formula"][:60])
def test_listed_formula(case):
    if case["formula"] in LISTED["refused"]:
        assert case["r"] is not None
        with pytest.raises(rp.FormulaError, match=r"\n +\^+$"):
            model_frame(case["formula"], LISTED["data"])
    else:
        check_case(case, LISTED)


def test_stored_sample():
    answers = reference("formula_sample")
    assert len(answers["cases"]) == 100
    check_generated(answers)


@pytest.mark.live_r
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_against_live_r(seed):
    code = "source(script); set.seed(seed); formula_answers(replicate(500, random_formula()), 60)"
    answers = run_r(code, script=str(GENERATOR), seed=seed)
    assert sum(case["r"] is not None for case in answers["cases"]) > 450
    check_generated(answers)
