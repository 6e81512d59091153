"""The exhaustive search against the fit of every subset, on designs made to defeat it."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from rparity.selection.partialling import scaled_triangle
from rparity.selection.subsets import branch_and_bound


def hostile_triangle(rng, p):
    n = rng.choice([p - 2, 3 * p])
    x = rng.normal(size=(n, p))
    match rng.integers(6):
        case 0:
            x[:, 4] = x[:, 1] - x[:, 2] + 10.0 ** -rng.integers(1, 7) * x[:, 4]
        case 1:
            x[:, :6] = rng.uniform(50, 230, (n, 1)) ** np.arange(6)
        case 2:
            x += 10.0 ** rng.integers(0, 4) * rng.normal(size=(n, 1))
        case 3:
            x[:, 3], x[:, 7], x[:, 5] = 0, x[:, 0], x[:, 1] + x[:, 2]
    # The last two columns explain much together and nothing alone, which greedy searches miss.
    x[:, -1] = x[:, -2] + 0.05 * x[:, -1]
    signal = (x[:, -1] - x[:, -2]) * 20 + x[:, 0] / np.abs(x[:, 0]).max()
    y = rng.integers(2) * signal + 10.0 ** -rng.integers(0, 6) * rng.normal(size=n)
    return scaled_triangle(x, y, None)[0]


def rss_of(triangle, subsets):
    """Infinite for a dependent subset."""
    columns = np.column_stack([subsets, np.full(len(subsets), -1)])
    pivots = np.abs(np.linalg.qr(triangle.T[columns].mT, mode="r").diagonal(0, 1, 2))
    return np.where(pivots[:, :-1].min(axis=1) > 1e-11, pivots[:, -1] ** 2, np.inf)


def assert_finds_the_best(rng, p, largest):
    triangle, nbest = hostile_triangle(rng, p), rng.choice([1, 1, 3, 12])
    ranking = branch_and_bound.exhaustive(triangle, p, largest, nbest)
    for size, subsets in enumerate(ranking, 1):
        want = np.sort(rss_of(triangle, list(combinations(range(p), size))))[:nbest]
        assert len(set(subsets)) == len(subsets)
        # Subsets with the same span tie, but the worse conditioned fit has fewer digits.
        np.testing.assert_allclose(rss_of(triangle, subsets), want[want < np.inf], rtol=1e-7)


@pytest.mark.parametrize(("p", "largest"), [(9, 1), (9, 3), (10, 5), (11, 7), (14, 5)])
def test_compiled_search(p, largest):
    rng = np.random.default_rng(p + largest)
    for _ in range(25):
        assert_finds_the_best(rng, p, largest)


def test_the_screen_both_cuts_and_hands_over_and_the_search_resumes(monkeypatch):
    verdicts, screen = Counter(), branch_and_bound._useless_columns

    def counting(triangle, k, m, *others):
        useless = screen(triangle, k, m, *others)
        verdicts["all" if useless == m - k else "some" if useless else "none"] += 1
        return useless

    monkeypatch.setattr(branch_and_bound, "compiled", lambda function: function)
    monkeypatch.setattr(branch_and_bound, "_useless_columns", counting)
    monkeypatch.setattr(branch_and_bound, "_WORK_AT_ONCE", 5_000)
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for _ in range(10):
            assert_finds_the_best(rng, 10, 5)
    assert min(verdicts["all"], verdicts["some"], verdicts["none"]) > 20
