"""Standard errors for rows that come in clusters, such as the visits of one patient."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, IntArray
from rparity.data.frames import Table, as_factor
from rparity.errors import InputError, InputTypeError, one_of
from rparity.formula.column_lookup import FormulaTable, unknown_column
from rparity.formula.parser import parse
from rparity.formula.syntax import Name, walk
from rparity.keywords import checks_keywords
from rparity.models.glm.results import GLMFit, LMFit, require_glm
from rparity.typing import Data

#: Each further way of clustering doubles the work.
_MOST_WAYS = 8


@checks_keywords
def vcov_cl(
    fit: GLMFit,
    cluster: str | ArrayLike | Data,
    type: Literal["HC0", "HC1"] | None = None,
    *,
    cadjust: bool = True,
    fix: bool = False,
) -> pd.DataFrame:
    """The covariance of the coefficients when rows come in clusters, as sandwich's `vcovCL`.

    Parameters
    ----------
    fit
        From `lm`, `glm` or `glm_nb`. Rows of weight 0 do not count.
    cluster
        A column of the fit's data, as `"~ id"` or `"id"`; or one label for each row of the data,
        or for each row that the fit used. `"~ firm + year"`, or a frame, clusters in up to 8 ways.
    type
        "HC1" multiplies "HC0" by (n - 1) / (n - rank). As in R, it is the default only for an `lm`.
    cadjust
        Whether to multiply by G / (G - 1), for the G clusters that have rows.
    fix
        Whether to set negative eigenvalues to 0. Only clustering in several ways can give them.

    Returns
    -------
    pandas.DataFrame
        A row and a column for each coefficient that is not aliased.

    See Also
    --------
    coeftest, coefci : Tests and intervals from this matrix.
    vcov_hc : For independent rows.

    References
    ----------
    Cameron, A. C., Gelbach, J. B. and Miller, D. L. (2011). Robust inference with multiway
    clustering. Journal of Business and Economic Statistics 29, 238-249.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    >>> rp.coeftest(fit, rp.vcov_cl(fit, "~ year")).table["Std. Error"].round(4).tolist()
    [2.6298, 0.0196]
    """
    require_glm("vcov_cl", fit)
    if type is None:
        type = "HC1" if isinstance(fit, LMFit) else "HC0"
    one_of("type", type, ["HC0", "HC1"])
    counted = fit.prior_weights > 0
    ways = [_codes(name, labels, fit) for name, labels in _columns(cluster, fit).items()]
    root, names = fit._unscaled_root, fit._names[fit._kept]
    # The bread is root @ root.T, and half of each slice is taken into the scores.
    residuals = fit.residuals("working") * fit.working_weights
    scores = (fit._whiten(fit._solver.x) * residuals[:, None])[counted]
    # Inclusion and exclusion counts each pair of rows once, however many clusters it shares.
    meat = np.zeros((fit.rank, fit.rank))
    for size in range(1, len(ways) + 1):
        for crossed in combinations(ways, size):
            meat -= (-1) ** size * _meat(scores, crossed, cadjust)
    if type == "HC1":
        meat *= (len(scores) - 1) / (fit.df_residual or np.nan)
    covariance = root @ meat @ root.T
    if fix and len(ways) > 1 and np.isfinite(covariance).all():
        values, vectors = np.linalg.eigh(covariance)
        if (values < 0).any():
            covariance = vectors * values.clip(0) @ vectors.T
    return pd.DataFrame((covariance + covariance.T) / 2, names, names.copy())


def _meat(scores: FloatArray, ways: tuple[IntArray, ...], cadjust: bool) -> FloatArray:
    """The cross-products of the scores' sums over the rows that agree in all of `ways`."""
    sums: FloatArray = pd.DataFrame(scores).groupby(list(ways), sort=False).sum().to_numpy()
    return sums.T @ sums * (len(sums) / (len(sums) - 1) if cadjust else 1)


def _columns(cluster: object, fit: GLMFit) -> dict[str, object]:
    """The labels of each way of clustering, by the name that an error gives it."""
    if isinstance(cluster, str):
        table: Table = FormulaTable(fit._call.arguments["data"])
        names = [cluster] if cluster in table else _names_in(cluster, table)
    elif isinstance(cluster, Mapping) or hasattr(cluster, "columns"):
        table = Table(cluster, "cluster")
        names = list(table)
    elif np.iterable(cluster):
        return {"cluster": cluster}
    else:
        raise InputTypeError(
            f'cluster must be a formula such as "~ id", or one label a row; got {cluster!r:.60}.'
        )
    if not 0 < len(names) <= _MOST_WAYS:
        raise InputError(f"cluster must have 1 to {_MOST_WAYS} columns; it has {len(names)}.")
    return {f"cluster {name!r}": table[name] for name in names}


def _names_in(formula: str, table: Table) -> list[str]:
    tree = parse(formula)
    nodes = [node for node in walk(tree) if isinstance(node, Name)]
    if tree.text.removeprefix("~").strip() != " + ".join(node.text for node in nodes):
        raise InputError(
            f'cluster must list columns, as in "~ id" or "~ firm + year"; got {formula!r:.60}. '
            "For anything else, pass the labels themselves."
        )
    for node in nodes:
        if node.name not in table:
            raise unknown_column(node, table, "The fit's data")
    return list(dict.fromkeys(node.name for node in nodes))


def _codes(name: str, labels: object, fit: GLMFit) -> IntArray:
    """The cluster of each of the fit's rows that has a weight."""
    codes, in_data = as_factor(labels, name).codes, fit._model.n_given
    if len(codes) == in_data:
        codes = codes[fit.rows]
    elif len(codes) != fit.n:
        used = f", of which the fit used {fit.n}" if fit.n != in_data else ""
        raise InputError(f"{name} has {len(codes)} values, but the data has {in_data} rows{used}.")
    codes = codes[fit.prior_weights > 0]
    if missing := np.count_nonzero(codes < 0):
        raise InputError(
            f"{name} is missing for {missing} of the fit's rows. Label them, or fit without them."
        )
    if codes.min() == codes.max():
        raise InputError(f"{name} puts all of the fit's rows in one cluster; it needs two or more.")
    return codes
