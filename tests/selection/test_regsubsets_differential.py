"""regsubsets against leaps on random designs, methods, sizes, weights and forced columns."""

from pathlib import Path

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r, run_r

GENERATOR = Path(__file__).parents[2] / "reference_outputs" / "_subsets_cases.R"


def check(case):
    want = case["r"]
    found = rp.regsubsets(**{name: value for name, value in case.items() if name != "r"})
    assert list(found.which.columns) == list(want["names"])
    assert list(found.which.index) == list(want["sizes"])
    assert (found.which.to_numpy() == np.asarray(want["which"])).all()
    assert_matches_r(found.table.to_numpy(), np.asarray(want["table"]))
    row = int(want["id"]) - 1
    size = want["sizes"][row]
    place = row + 1 - list(want["sizes"]).index(size)
    coefficients = found.coefficients(size, place=place)
    assert list(coefficients.index) == list(want["coefficients"])
    assert_matches_r(coefficients.to_numpy(), np.array(list(want["coefficients"].values())))
    # The covariance of two levels' means is 0, which is rounding noise on both sides.
    vcov = np.atleast_2d(want["vcov"])
    noise = 1e-12 * vcov.diagonal().min()
    assert_matches_r(found.vcov(size, place=place).to_numpy(), vcov, atol=noise)


def failures(cases):
    found = []
    for case in cases:
        try:
            check(case)
        except (AssertionError, rp.RparityError) as error:
            call = {name: value for name, value in case.items() if name not in ("data", "r")}
            found.append(f"{call}\n{error}")
    return found


def test_stored_sample():
    cases = reference("subsets_sample")
    assert len(cases) == 36
    assert not failures(cases)


@pytest.mark.live_r
def test_against_live_r():
    cases = run_r("source(script); subsets_cases(300, 2024)", script=str(GENERATOR))
    answered = [case for case in cases if case.get("r")]
    assert len(answered) >= 270
    assert not failures(answered)
