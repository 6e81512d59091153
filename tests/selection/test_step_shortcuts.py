"""The shortcuts that score a step, against plain refits, on designs made to defeat them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import rparity as rp
from rparity.selection.stepwise.bounds import change_bounds
from rparity.selection.stepwise.neighbours import IteratedNeighbours, LeastSquaresNeighbours


def hostile_columns(rng, n):
    x = rng.normal(size=(n, 9))
    match rng.integers(6):
        case 0:
            x[:, 4] = x[:, 1] - x[:, 2] + 10.0 ** -rng.integers(2, 14) * x[:, 4]
        case 1:
            x[:, :6] = rng.uniform(50, 230, (n, 1)) ** np.arange(1, 7)
        case 2:
            x += 10.0 ** rng.integers(0, 7, 9)
        case 3:
            x[:, 3], x[:, 7], x[:, 5] = 0, x[:, 0], np.arange(n) == 0
        case 4:
            x *= 10.0 ** rng.integers(-100, 100, 9)
    return x


def test_updates_agree_with_plain_refits(monkeypatch):
    rng, refits, scored = np.random.default_rng(1), [], 0
    plain = LeastSquaresNeighbours._refit
    monkeypatch.setattr(
        LeastSquaresNeighbours, "_refit", lambda self, c: refits.append(c) or plain(self, c)
    )
    for _ in range(120):
        n = rng.choice([8, 12, 40])
        x = hostile_columns(rng, n)
        y = x[:, 8] / np.abs(x[:, 8]).max() + 10.0 ** -rng.integers(0, 5) * rng.normal(size=n)
        weights = rng.choice([0, 1e-3, 1, 50], n) + (np.arange(n) < 7)
        data = pd.DataFrame(x).add_prefix("x").assign(y=y)
        solver = rp.lm("y ~ .", data, weights=weights)._solver
        neighbours, order = LeastSquaresNeighbours(solver), list(range(10))
        groups = [[1], [2, 3], [4], [5], [6, 7], [8], [9]]
        inside = rng.random(7) < 0.6
        own = [group for group, has in zip(groups, inside, strict=True) if has]
        others = [group for group in groups if group not in own]
        columns = [0, *(column for group in own for column in group)]
        pairs = [
            (neighbours.dropping(columns, own), [set(columns) - set(g) for g in own]),
            (neighbours.adding(columns, others, order), [set(columns + g) for g in others]),
        ]
        for scores, models in pairs:
            for deviance, rank, model in zip(*scores[:2], [columns, *models], strict=True):
                terms = " + ".join(f"x{j - 1}" if j else "1" for j in sorted(model))
                fit, scored = rp.lm(f"y ~ {terms}", data, weights=weights), scored + 1
                assert rank == fit.rank
                # A column that is all but aliased leaves either route only about seven digits.
                assert deviance == pytest.approx(fit.deviance, rel=1e-6, abs=1e-16)
    assert 0.15 * scored < len(refits) < 0.75 * scored


@pytest.mark.filterwarnings("ignore::rparity.RparityWarning")
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_skipping_hopeless_moves_never_changes_the_path(family, monkeypatch, capsys):
    rng, fitted = np.random.default_rng(2), Counter()
    batch = IteratedNeighbours._batch

    def counting(self, solver, models):
        fitted[trace] += len(models)
        return batch(self, solver, models)

    monkeypatch.setattr(IteratedNeighbours, "_batch", counting)
    for _ in range(9):
        n = rng.choice([25, 120])
        x = hostile_columns(rng, n)
        mean = np.tanh(rng.choice([0.5, 3]) * np.sign(x - np.median(x, axis=0))[:, :3].sum(axis=1))
        y = rng.binomial(1, 0.5 + mean / 2.1) if family == "binomial" else rng.poisson(2 + mean)
        fit = rp.glm("y ~ .", pd.DataFrame(x).add_prefix("x").assign(y=y), family=family)
        paths, direction = [], rng.choice(["both", "backward", "forward"])
        first = fit.update("~ x8") if direction == "forward" else fit
        for trace in (True, False):
            paths.append(rp.step(first, fit, direction=direction, trace=trace).table)
        pd.testing.assert_frame_equal(*paths, atol=1e-7)
    assert fitted[False] < 0.8 * fitted[True]


@pytest.mark.filterwarnings("ignore::rparity.RparityWarning")
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_bounds_hold_each_fitted_change(family):
    rng, bounded, moves = np.random.default_rng(3), 0, 0
    for _ in range(60):
        n = rng.choice([20, 60, 400])
        x = hostile_columns(rng, n)
        x[0, 8] *= rng.choice([1, 30])
        signs = np.sign(x - np.median(x, axis=0))
        mean = np.tanh(signs @ rng.choice([0, 0, 0.1, 2], 9) + rng.choice([0, -2]))
        y = rng.binomial(1, 0.5 + mean / 2.01) if family == "binomial" else rng.poisson(1.1 + mean)
        options = {"weights": rng.choice([0, 1, 1, 5], n), "offset": rng.normal(size=n) / 3}
        data = pd.DataFrame(x).add_prefix("x").assign(y=y)
        solver = rp.glm("y ~ .", data, family=family, **options)._solver
        groups, inside = [[1], [2, 3], [4], [5], [6, 7], [8], [9]], rng.permutation(7) < 3
        own = [group for group, has in zip(groups, inside, strict=True) if has]
        columns = [0, *(column for group in own for column in group)]
        for adds, moved in [(False, own), (True, [group for group in groups if group not in own])]:
            masks = [np.isin(range(10), columns) ^ np.isin(range(10), g) for g in [[], *moved]]
            fits = solver.fit_many(columns=np.array(masks))
            fit = fits.means[0], fits.coefficients[0, columns], columns
            least, most = change_bounds(solver, *fit, moved, adds)
            changes = (fits.deviance[1:] - fits.deviance[0]) * (-1 if adds else 1)
            assert (changes <= most if adds else least <= changes).all()
            # A fit whose steps run wild can end anywhere above its least deviance.
            assert ((least <= changes) & (changes <= most))[fits.iterations[1:] < 8].all()
            bounded, moves = bounded + np.isfinite(most).sum(), moves + len(moved)
    assert 50 < bounded < moves - 50
