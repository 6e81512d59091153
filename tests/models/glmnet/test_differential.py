"""glmnet and cv_glmnet against R on random designs, families and options."""

from pathlib import Path

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r, run_r

GENERATOR = Path(__file__).parents[3] / "reference_outputs" / "_glmnet_cases.R"
# A coefficient that has just entered is a difference of nearly equal numbers, and the deviance
# ratio of a null fit is rounding noise. Neither has relative accuracy.
NEAR_ZERO = 1e-10

pytestmark = pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")


def in_python(options):
    options = {name.replace(".", "_"): value for name, value in options.items()}
    if "lambda" in options:
        options["lambda_"] = options.pop("lambda")
    if "exclude" in options:
        options["exclude"] = options["exclude"] - 1
    return options


def check_path(case):
    want, x, options = case["path"], case["x"], in_python(case["options"])
    fit = rp.glmnet(x, case["y"], **options)
    assert_matches_r(fit.lambda_, np.atleast_1d(want["lambda"]))
    scale = np.abs(want["coefficients"]).max()
    coefficients = np.vstack([fit.a0, fit.beta])
    assert_matches_r(coefficients, want["coefficients"], atol=NEAR_ZERO * max(scale, 1e-3))
    assert_matches_r(fit.dev_ratio, np.atleast_1d(want["dev.ratio"]), atol=NEAR_ZERO)
    assert_matches_r([fit.df, fit.nulldev], [np.atleast_1d(want["df"]), want["nulldev"]])
    if want["jerr"] == 0:
        assert fit.npasses == want["npasses"]
    offset = options["offset"][:3] if "offset" in options else None
    response = fit.predict(x[:3], want["s"], "response", newoffset=offset)
    assert_matches_r(response, want["response"], atol=NEAR_ZERO)


def check_curve(case):
    want = dict(case["cv"])
    rp.set_seed(case["seed"])
    cv = rp.cv_glmnet(case["x"], case["y"], **in_python(case["options"] | case["folds"]))
    assert rp.runif(1)[0] == want.pop("next_draw")
    for name in ("cvm", "cvsd", "nzero"):
        want[name] = np.atleast_1d(want[name])
    assert_matches_r(cv, want, atol=1e-14)


def mismatches(cases):
    found = []
    for case in cases:
        try:
            check_path(case)
            if case["cv"]:
                check_curve(case)
        except (AssertionError, rp.RparityError) as error:
            found.append(f"seed {case['seed']}: {error}")
    return found


def test_stored_sample():
    cases = reference("glmnet_sample")
    assert len(cases) == 30
    assert not mismatches(cases)


@pytest.mark.live_r
@pytest.mark.parametrize("first", [1000, 2000])
def test_against_live_r(first):
    code = "source(script); lapply(first + 1:60, glmnet_case, c(40, 75, 150), c(2, 5, 12, 60))"
    cases = run_r(code, script=str(GENERATOR), first=first)
    sound = [case for case in cases if case["path"] and case["stable"]]
    assert len(sound) >= 55
    assert not mismatches(sound)
