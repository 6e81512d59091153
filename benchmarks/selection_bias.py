"""A seeded simulation on pure noise: validating a chosen model, and validating the choice."""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
from scipy import stats

import rparity as rp
from benchmarks.coverage import frame, simulate
from benchmarks.measure import print_table

ROWS, COLUMNS, SIZE = 100, 20, 5


def estimates(search: object, chosen: rp.GLMFit, seed: int) -> list[float]:
    """The chosen model's true error, and by leave-one-out its own and the search's."""
    # The response and the predictors are independent standard normals, so every coefficient that
    # is not 0 adds its square to the noise's variance.
    truth = 1 + np.sum(chosen.coefficients**2)
    # Ten folds would train on a tenth fewer rows, which raises either estimate on its own.
    return [truth, rp.cv_glm(chosen, seed=seed).delta[0], rp.assess(search, rp.loo()).error]


def trial(rng: np.random.Generator, seed: int) -> list[float]:
    data = frame(rng.standard_normal((ROWS, COLUMNS)), rng.standard_normal(ROWS))
    stepwise, best = rp.step(rp.lm("y ~ .", data)), rp.regsubsets("y ~ .", data).of_size(SIZE)
    subset = rp.lm(f"y ~ {' + '.join(best.coefficients.index[1:])}", data)
    return estimates(stepwise, stepwise.best_fit, seed) + estimates(best, subset, seed)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.selection_bias", description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options, kept = parser.parse_args(), []
    found = simulate(trial, options.runs, options.seed).reshape(options.runs, 2, 3)

    def rows() -> Iterator[list[str]]:
        for j, name in enumerate(["`step`", f"`regsubsets`, best {SIZE}"]):
            biases = found[:, j, 1:] - found[:, j, :1]
            (naive, honest), errors = biases.mean(axis=0), stats.sem(biases)
            kept.extend([naive < -3 * errors[0], abs(honest) < 3 * errors[1]])
            yield [
                name,
                *(f"{mean:.3f}" for mean in found[:, j].mean(axis=0)),
                f"{errors.max():.3f}",
            ]

    header = ["True error", "`cv_glm` of the winner", "`assess` of the search", "Standard error"]
    print_table([f"Pure noise, {ROWS} x {COLUMNS}", *header], rows())
    return int(not all(kept))


if __name__ == "__main__":
    sys.exit(main())
