"""step against R on random formulas, scopes, directions, families, weights and penalties."""

import contextlib
import io
import re
from pathlib import Path

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r, run_r

GENERATOR = Path(__file__).parents[2] / "reference_outputs" / "_step_cases.R"


def first_fit(case):
    arguments = case["formula"], case["data"]
    if case["family"] in ("lm", "nb"):
        return (rp.lm if case["family"] == "lm" else rp.glm_nb)(*arguments, weights=case["weights"])
    return rp.glm(*arguments, family=case["family"], weights=case["weights"])


def words(trace):
    """R folds a long formula. Rounding orders moves that tie, and signs a sum of squares of 0."""
    return sorted(re.sub(r"-(0\.0+\s)", r"\1", trace).split())


def check(case):
    want, printed = case["r"], io.StringIO()
    scope = {name: case[name] for name in ("lower", "upper") if case.get(name)} or None
    options = {name: case[name] for name in ("direction", "k", "steps", "scale")}
    with contextlib.redirect_stdout(printed):
        rp.step(first_fit(case), scope, **options, trace=True)
    # Without a trace, the moves that are sure to lose are not fitted.
    found = rp.step(first_fit(case), scope, **options)
    assert list(found.table["Step"]) == np.atleast_1d(want["moves"]).tolist()
    assert found.best_fit.formula == want["formula"]
    if len(found.table) > 1:  # R calls the criterion Cp only once it has taken a step.
        assert list(found.table.columns) == list(want["columns"])
    # A step that drops an aliased term changes the deviance by rounding noise alone. With theta
    # estimated it is a small difference of deviances, each of which has R's tolerance.
    noise = want["path"][0, 3] * (1e-8 if case["family"] == "nb" else 1e-12)
    assert_matches_r(found.table.iloc[:, 1:].to_numpy(), want["path"], atol=noise)
    coefficients = found.best_fit.coefficients
    assert list(coefficients.index) == np.atleast_1d(want["names"]).tolist()
    if len(coefficients):
        assert_matches_r(coefficients.to_numpy(), np.atleast_1d(want["coefficients"]), atol=1e-12)
    assert words(printed.getvalue()) == words(want["trace"])


def failures(cases):
    found = []
    for case in cases:
        try:
            check(case)
        except (AssertionError, rp.RparityError, rp.RparityWarning) as error:
            call = {name: value for name, value in case.items() if name not in ("data", "r")}
            found.append(f"{call}\n{error}")
    return found


def test_stored_sample():
    cases = reference("step_sample")
    assert len(cases) == 36
    assert not failures(cases)


@pytest.mark.live_r
def test_against_live_r():
    cases = run_r("source(script); step_cases(100, 2024)", script=str(GENERATOR))
    answered = [case for case in cases if case.get("r")]
    assert len(answered) >= 80
    assert not failures(answered)
