"""Generated data. Each run draws it afresh, unless it is given a seed."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measure import Maker


def regression(p: int, family: str = "gaussian", active: int | None = None) -> Maker:
    """A response `y` and p correlated predictors `x1`, `x2`, ... on different scales.

    With `active`, only so many of them matter, which leaves a choice of variables work to do.
    """
    return partial(_regression, p=p, family=family, active=active or p)


def _regression(rng: np.random.Generator, n: int, p: int, family: str, active: int) -> pd.DataFrame:
    x = rng.standard_normal((p, n))
    x += 0.5 * rng.standard_normal(n)
    signal = rng.standard_normal(active) @ x[rng.permutation(p)[:active]] / np.sqrt(active)
    if family == "binomial":
        y = rng.binomial(1, 1 / (1 + np.exp(-signal)))
    elif family == "poisson":
        y = rng.poisson(np.exp(1 + signal / 3))
    elif family == "negative binomial":
        y = rng.negative_binomial(2, 2 / (2 + np.exp(1 + signal / 3)))
    elif family == "Gamma":
        y = rng.gamma(5, np.exp(signal / 4))
    else:
        y = signal + rng.standard_normal(n)
    x *= rng.uniform(0.5, 5, (p, 1))
    x += rng.uniform(-3, 3, (p, 1))
    return pd.DataFrame({"y": y.astype(float)} | {f"x{j + 1}": x[j] for j in range(p)})


def surface(rng: np.random.Generator, n: int, d: int = 1, outliers: bool = False) -> pd.DataFrame:
    """A smooth response `y` over d uniform predictors."""
    x = rng.uniform(0, 10, (d, n))
    noise = rng.standard_t(3, n) if outliers else rng.standard_normal(n)
    y = 5 + np.sin(x).sum(axis=0) + noise / 2
    return pd.DataFrame({"y": y} | {f"x{j + 1}": x[j] for j in range(d)})


def wave(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """A series whose period is about 60 rows, which calls for a spline with a knot at every row.

    Such a spline of a slow curve is so ill-conditioned that R's own digits depend on rounding.
    """
    rows = rng.permutation(n) + rng.uniform(0, 0.5, n)
    return pd.DataFrame({"y": 5 + np.sin(rows / 10) + rng.standard_normal(n) / 2, "x1": rows})


def arrays(maker: Maker) -> Maker:
    """The same data as a matrix `x` and a vector `y`, for functions that take no formula."""

    def make(rng: np.random.Generator, n: int) -> dict[str, np.ndarray]:
        frame = maker(rng, n)
        return {"x": frame.drop(columns="y").to_numpy().squeeze(), "y": frame["y"].to_numpy()}

    return make


def with_labels(maker: Maker) -> Maker:
    """The same data with the 0 and 1 of `y` as a factor, which caret needs to classify."""
    return lambda rng, n: maker(rng, n).assign(
        y=lambda d: pd.Categorical.from_codes(d["y"].astype(int), ["no", "yes"])
    )
