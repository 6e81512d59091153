"""R's random numbers, in many small calls and in one large one."""

from typing import Any

import numpy as np

import rparity as rp
from benchmarks.measure import Case, Run, print_table

_FEW, _MANY, _CALLS = 100, 1_000_000, 100
#: A million draws may take twice R's time.
_GOAL = 0.5
_SIGMA = 0.5 ** np.abs(np.subtract.outer(range(3), range(3))) + np.diag([0.0, 1, 2])

#: R's call, and ours. `p` has a probability for each draw.
_DRAWS = {
    "sample(n)": lambda n, p: rp.sample(n),
    "sample(n, replace = TRUE)": lambda n, p: rp.sample(n, replace=True),
    "sample(n, replace = TRUE, prob = p)": lambda n, p: rp.sample(n, replace=True, prob=p),
    "runif(n)": lambda n, p: rp.runif(n),
    "rnorm(n)": lambda n, p: rp.rnorm(n),
    "rbinom(n, 10, 0.3)": lambda n, p: rp.rbinom(n, 10, 0.3),
    "rbinom(n, 1000, 0.3)": lambda n, p: rp.rbinom(n, 1000, 0.3),
    "rbinom(n, 1, p)": lambda n, p: rp.rbinom(n, 1, p),
    "rbinom(n, 1000, p)": lambda n, p: rp.rbinom(n, 1000, p),
    "rexp(n)": lambda n, p: rp.rexp(n),
    "rgamma(n, 5)": lambda n, p: rp.rgamma(n, 5),
    "rgamma(n, 0.5)": lambda n, p: rp.rgamma(n, 0.5),
    "rchisq(n, 3)": lambda n, p: rp.rchisq(n, 3),
    "rt(n, 5)": lambda n, p: rp.rt(n, 5),
    "rbeta(n, 2, 3)": lambda n, p: rp.rbeta(n, 2, 3),
    "rlnorm(n)": lambda n, p: rp.rlnorm(n),
    "rweibull(n, 2)": lambda n, p: rp.rweibull(n, 2),
    "rpois(n, 0.5)": lambda n, p: rp.rpois(n, 0.5),
    "rpois(n, 10)": lambda n, p: rp.rpois(n, 10),
    "rnbinom(n, 2, mu = 20)": lambda n, p: rp.rnbinom(n, 2, mu=20),
    "rmultinom(n / 5, 100, p[1:5])": lambda n, p: rp.rmultinom(n // 5, 100, p[:5]).T,
    "MASS::mvrnorm(n, 1:3, sigma)": lambda n, p: np.transpose(rp.mvrnorm(n, [1, 2, 3], _SIGMA)),
}


def _case(code: str) -> Case:
    def ours(data: dict[str, Any]) -> Any:
        return [_DRAWS[code](len(data["p"]), data["p"]) for _ in range(data["calls"])][-1]

    def make(rng: np.random.Generator, n: int) -> dict[str, Any]:
        return {"p": rng.uniform(size=n), "sigma": _SIGMA, "calls": _CALLS if n == _FEW else 1}

    in_r = f"p <- d$p; n <- length(p); sigma <- d$sigma; for (i in 1:d$calls) x <- {code}; x"
    return Case(f"`{code}`", make, (_FEW, _MANY), ours, in_r, _GOAL)


def table(run: Run) -> str:
    cases = [_case(code) for code in _DRAWS if run.wants(code)]
    # All small calls come first, because they use the compiled code once a large one has loaded it.
    small = [run.compare(case, _FEW)[0] for case in cases]
    large = (run.compare(case, _MANY)[0] for case in cases)
    rows = (
        [case.name, few.ours, few.ratio, many.ours, many.ratio]
        for case, few, many in zip(cases, small, large, strict=True)
    )
    header = ["R's call", f"{_CALLS} calls, n = {_FEW}", "x R", f"n = {_MANY:,}", "x R"]
    return print_table(header, rows)
