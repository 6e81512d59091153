"""Generated bootstraps, run here and in R."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rparity as rp
from rparity.errors import RparityWarning
from rparity.testing import assert_matches_r, run_r

pytestmark = pytest.mark.live_r

HELPER = Path(__file__).parents[2] / "reference_outputs" / "_boot.R"
FIELDS = ("normal", "basic", "student", "percent", "bca")

# A weighted covariance with fixed scores, so that a permutation changes it too, and a variance.
STATISTICS = """
source(helper); library(boot)
lapply(cases, function(case) with(case, {
  suppressWarnings(set.seed(seed, sample.kind = kind))
  statistic <- function(x, s) {
    if (stype == "i") { x <- x[s]; s <- 1 + sqrt(seq_along(s)) }
    centre <- sum(s * x) / sum(s)
    c(log(centre), sum(s * (x - centre)^2) / sum(s) / centre^2)
  }
  b <- boot(x, statistic, r, sim, stype, strata)
  # Where no replicate, or every one, is below the original, there is no BCa interval.
  type <- c("norm", "basic", "stud", "perc", if (var(b$t[, 1] < b$t0[1]) > 0) "bca")
  ci <- suppressWarnings(boot.ci(b, conf, type))
  # R gives NaN for the largest replicate, once the adjusted level rounds to 1.
  if (anyNA(ci$bca)) ci$bca[5] <- max(b$t[, 1])
  list(t0 = b$t0, t = b$t, next_uniform = runif(1), ci = limits_of(ci))
}))
"""
FITS = """
source(helper); library(boot); library(splines)
lapply(cases, function(case) with(case, {
  set.seed(seed)
  family <- eval(str2lang(family))
  refit <- function(d, i) coef(glm(as.formula(formula), family, d[i, ], weights = w))
  b <- boot(data, refit, r, strata = data$g)
  ci <- suppressWarnings(boot.ci(b, 0.8, c("norm", "basic", "perc", "bca"), 2))
  list(t0 = unname(b$t0), t = b$t, next_uniform = runif(1), ci = limits_of(ci))
}))
"""


def outcome(b, rng, *arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RparityWarning)  # of extreme quantiles, as in R
        ci = rp.boot_ci(b, *arguments)
    limits = {name: np.array(getattr(ci, name)) for name in FIELDS if getattr(ci, name)}
    return {"t0": b.t0, "t": b.t, "next_uniform": rng.runif(1), "ci": limits}


def statistic(x, s, by_rows):
    if by_rows:
        x, s = x[s], 1 + np.sqrt(np.arange(1, len(s) + 1))
    centre = s @ x / s.sum()
    return np.log(centre), s @ (x - centre) ** 2 / s.sum() / centre**2


def test_generated_statistics_match_r():
    draw, cases = np.random.default_rng(14), []
    for _ in range(90):
        n = int(draw.choice([9, 16, 40, 130, 257]))
        sim = str(draw.choice(["ordinary", "ordinary", "balanced", "permutation"]))
        strata = draw.integers(draw.choice([1, 2, 4]), size=n) * -1.5
        strata[0] += draw.random() < 0.3  # a stratum of one row
        stype = "i" if sim == "permutation" else str(draw.choice(["i", "f", "w"]))
        if stype == "w":  # R's weights are right only in strata of one size.
            strata = draw.permutation(n) % (3 if n % 3 == 0 else 2 - n % 2)
        cases.append(
            {
                "x": draw.gamma(2, size=n),
                "r": int(draw.choice([130, 199, 400])),
                "sim": sim,
                "stype": stype,
                "strata": strata,
                "conf": float(draw.choice([0.5, 0.9, 0.95, 0.99])),
                "seed": int(draw.integers(10**6)),
                "kind": str(draw.choice(["Rejection", "Rounding"])),
            }
        )
    for case, want in zip(cases, run_r(STATISTICS, cases=cases, helper=HELPER), strict=True):
        rng, options = rp.RNG(case["seed"], case["kind"]), ("r", "sim", "stype", "strata")
        chosen = {name: case[name] for name in options}
        b = rp.boot(case["x"], statistic, **chosen, seed=rng, by_rows=case["stype"] == "i")
        assert_matches_r(outcome(b, rng, case["conf"]), want)


def test_generated_fits_match_r_s_idiom():
    draw, cases = np.random.default_rng(15), []
    responses = {
        "gaussian()": lambda mean: mean + draw.normal(size=len(mean)),
        "poisson()": lambda mean: draw.poisson(3 * mean),
        "Gamma(link = 'log')": lambda mean: draw.gamma(4, mean),
        "binomial(link = 'probit')": lambda mean: draw.binomial(1, mean / (1 + mean)),
    }
    for family, response in responses.items():
        for terms in ("x + g", "x * g + offset(z / 4)", "ns(x, 2) + poly(z, 2)"):
            n = int(draw.choice([110, 160]))
            d = pd.DataFrame(draw.normal(size=(n, 2)), columns=["x", "z"])
            d["g"], d["w"] = pd.Categorical(draw.choice(["b", "a"], n)), draw.integers(1, 4, n)
            d["y"] = response(np.exp(0.3 * d.x.to_numpy()))
            case = {"formula": f"y ~ {terms}", "family": family, "data": d, "r": 140}
            cases.append(case | {"seed": int(draw.integers(10**6))})
    for case, want in zip(cases, run_r(FITS, cases=cases, helper=HELPER), strict=True):
        rng, d = rp.RNG(case["seed"]), case["data"]
        fit = rp.glm(case["formula"], d, family=case["family"], weights="w")
        b = rp.boot(fit, r=case["r"], strata=d.g, seed=rng)
        assert_matches_r(outcome(b, rng, 0.8, "all", 1), want)
