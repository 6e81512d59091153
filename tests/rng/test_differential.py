"""Generated scripts of random calls, run here and in R. Each call starts where the last ended."""

from pathlib import Path

import numpy as np
import pytest

import rparity as rp
from rparity.testing import assert_matches_r, run_r

pytestmark = pytest.mark.live_r

HELPER = Path(__file__).parents[2] / "reference_outputs" / "_rng.R"
SCRIPTS, CALLS_A_SCRIPT = 150, 10


def any_size(draw, largest):
    """A whole number from 1 up: of any magnitude, and often beside a power of two."""
    size = int(np.exp(draw.uniform(0, np.log(largest))))
    if draw.random() < 0.25:
        size = 2 ** (size.bit_length() - 1) + int(draw.integers(-1, 2))
    return max(size, 1)


def one_or_several(draw, values):
    return values if draw.random() < 0.5 else values[0].item()


def plain_sample(draw):
    n = any_size(draw, draw.choice([3e3, 1e5, 3e7, 4e15]))
    replace = bool(draw.random() < 0.4)
    size = any_size(draw, 2e4) - 1 if draw.random() < 0.7 or n > 1e5 else n
    return "sample", {"x": n, "size": size if replace else min(size, n), "replace": replace}


def weighted_sample(draw):
    n = any_size(draw, 3000) + 1
    prob = [
        draw.random(n),
        draw.integers(0, 4, n).astype(float),
        np.ones(n),
        draw.random(n) ** 20,
        draw.random(n).round(1),
        1 / np.arange(1, n + 1),
    ][draw.integers(6)]
    prob[draw.integers(n)] = 1.0
    replace = bool(draw.random() < 0.5)
    size = any_size(draw, 2e4) - 1
    size = size if replace else min(size, int(np.count_nonzero(prob)))
    return "sample", {"x": n, "size": size, "replace": replace, "prob": prob}


def uniform(draw):
    low = one_or_several(draw, draw.integers(-3, 1, 5).astype(float))
    high = one_or_several(draw, draw.integers(0, 3, 3) * 1.7)
    return "runif", {"n": any_size(draw, 4e4) - 1, "min": low, "max": high}


def normal(draw):
    mean = one_or_several(draw, draw.normal(size=4))
    sd = one_or_several(draw, draw.integers(0, 4, 7) * 0.3)
    return "rnorm", {"n": any_size(draw, 4e4) - 1, "mean": mean, "sd": sd}


def binomial(draw):
    largest = draw.choice([2, 20, 300, 1e4, 1e8])
    sizes = np.array([any_size(draw, largest) for _ in range(23)], float)
    probs = draw.random(31) ** draw.choice([1, 1, 8])
    probs = np.where(draw.random(31) < draw.choice([0, 0.5]), 1 - probs, probs)
    if draw.random() < 0.3:
        probs[draw.integers(31, size=4)] = [0, 1, 0.5, 1e-12]
        sizes[draw.integers(23)] = 0
    size, prob = one_or_several(draw, sizes), one_or_several(draw, probs)
    return "rbinom", {"n": any_size(draw, 2e4) - 1, "size": size, "prob": prob}


def other_distribution(draw):
    def positive():
        return one_or_several(
            draw, np.exp(draw.normal(1, draw.choice([1, 2.5]), draw.integers(2, 9)))
        )

    def maybe(name):
        return {name: positive()} if draw.random() < 0.4 else {}

    laws = [
        ("rexp", maybe("rate")),
        ("rgamma", {"shape": positive(), **maybe(str(draw.choice(["rate", "scale"])))}),
        ("rchisq", {"df": positive(), **maybe("ncp")}),
        ("rt", {"df": positive()}),
        # With ncp, R returns a value for each df even if n is less.
        ("rt", {"df": np.max(positive()), "ncp": positive()}),
        ("rbeta", {"shape1": positive(), "shape2": positive(), **maybe("ncp")}),
        ("rlnorm", {"meanlog": np.log(positive()), "sdlog": np.log1p(positive())}),
        ("rweibull", {"shape": positive(), **maybe("scale")}),
        ("rpois", {"lambda": positive() * draw.choice([1, 10])}),
        ("rnbinom", {"size": positive(), "mu": positive()}),
        ("rnbinom", {"size": positive(), "prob": 1 / (1 + positive())}),
        ("rmultinom", {"size": any_size(draw, 1e5), "prob": np.atleast_1d(positive())}),
    ]
    name, arguments = laws[draw.integers(len(laws))]
    return name, {"n": any_size(draw, 6e3), **arguments}


MAKERS = [plain_sample, plain_sample, weighted_sample, uniform, normal, binomial, binomial]
MAKERS += [other_distribution] * 7


@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
@pytest.mark.parametrize("batch", range(2))
def test_generated_scripts_match_r(kind, batch):
    draw = np.random.default_rng([batch, len(kind)])
    scripts = []
    for _ in range(SCRIPTS):
        calls = [MAKERS[at](draw) for at in draw.integers(len(MAKERS), size=CALLS_A_SCRIPT)]
        seed = int(draw.integers(-(2**31) + 1, 2**31))
        scripts.append({"seed": seed, "calls": [{"fun": f, "args": args} for f, args in calls]})
    answers = run_r(
        "source(helper); lapply(scripts, function(s) draws_after_seed(s$seed, kind, s$calls))",
        helper=HELPER,
        scripts=scripts,
        kind=kind,
    )
    for script, answer in zip(scripts, answers, strict=True):
        rng = rp.RNG(script["seed"], kind)
        for call, want in zip(script["calls"], answer["draws"], strict=True):
            arguments = {name.replace("lambda", "lambda_"): v for name, v in call["args"].items()}
            got = np.ravel(getattr(rng, call["fun"])(**arguments), order="F")
            # NumPy's and C's logarithms can differ in the last bit, and a CPU may fuse a + b x.
            slack = 1e-14 if got.dtype.kind == "f" else 0
            np.testing.assert_allclose(
                got,
                np.atleast_1d(want),
                rtol=10 * slack,
                atol=slack,
                err_msg=f"{script['seed']}: {call}",
            )
        assert_matches_r(rng.runif(1), answer["next_uniform"], rtol=0)
