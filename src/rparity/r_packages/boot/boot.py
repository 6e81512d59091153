"""R's `boot`: a statistic on R's own resamples."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from rparity.arrays import read_only
from rparity.errors import InputError, InputTypeError, one_of, warn, whole_number
from rparity.models.contract import Model
from rparity.models.fits import Assessable
from rparity.models.glm.negative_binomial import NegativeBinomialFit
from rparity.r_packages.boot.resamples import MOST_INDICES, ResamplingScheme
from rparity.r_packages.boot.results import SIMS, BootResult
from rparity.r_packages.boot.statistic import (
    SimulatedStatistic,
    Statistic,
    as_splits,
    evaluated,
    own_data,
)
from rparity.rng import RNG, drawn_seed, standing_in, stream
from rparity.rng.arguments import MOST_DRAWS
from rparity.typing import Data, Vector
from rparity.user_code import require_callable
from rparity.validation.engine import uses_workers
from rparity.validation.fit_arguments import FitLike, as_model
from rparity.validation.plans.base import MOST_REPEATS, Seed
from rparity.validation.row_arguments import label_codes, on_rows_used, own_copy

# R's boot takes these keywords itself, so they must not slip through to the statistic.
_R_KEYWORDS = {
    "R": "Write r=.",
    "ran.gen": "Write ran_gen=.",
    "weights": "Importance resampling is not available. For the statistic, use another name.",
    "L": "Pass influence values to boot_ci, as influence=.",
    "simple": "Leave it out: memory is bounded anyway. The draws are those of simple = FALSE.",
    **dict.fromkeys(("parallel", "ncpus", "cl"), "Write n_jobs=."),
}


def boot(
    data: Data | Vector | FitLike,
    statistic: Callable[..., Any] | int | None = None,
    r: int | None = None,
    *,
    sim: str = "ordinary",
    stype: str = "i",
    strata: Vector | None = None,
    m: int = 0,
    ran_gen: Callable[[Any, Any], Any] | None = None,
    mle: object = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    **passed_to_statistic: Any,
) -> BootResult:
    """Bootstrap a statistic, or a fit's coefficients, on the resamples that R's `boot` draws.

    Parameters
    ----------
    data
        A vector, matrix or frame, whose rows are resampled. A pandas object is numbered afresh
        from 0. Or a fit: its rows are resampled, and the statistics are its coefficients.
    statistic
        `statistic(data, rows)` returns one number or several. The rows count from 0. A fit needs
        none, so `boot(fit, 1000)` means `r=1000`.
    r
        The number of resamples, at most 1,000,000.
    sim : {"ordinary", "balanced", "permutation", "parametric"}
        How to resample. For "parametric", the statistic is `statistic(ran_gen(data, mle))`.
    stype : {"i", "f", "w"}
        Whether the statistic takes the rows drawn, each row's frequency, or each row's weight.
        Weights sum to 1 in each stratum.
    strata
        A label for each row. Each stratum is resampled within itself.
    m
        How many more rows to draw for predictions. The statistic gets them as a third argument.
    ran_gen, mle
        `ran_gen(data, mle)` simulates a data set, with draws such as `rp.rnorm`.
    seed
        None draws from the shared stream. A number or an `RNG` is a private stream, which also
        stands in for the shared one inside `statistic` and `ran_gen`.
    n_jobs
        The number of joblib workers. The results are the same, unless the statistic itself draws.
    **passed_to_statistic
        Further arguments of `statistic`.

    Returns
    -------
    BootResult
        The original statistics `t0`, the replicates `t`, and their `bias` and `std_error`.

    See Also
    --------
    boot_ci : Confidence intervals from the result.
    bootpred : Bootstrap estimates of prediction error.

    References
    ----------
    Davison, A. C. and Hinkley, D. V. (1997). Bootstrap Methods and their Application. Cambridge
    University Press.

    Examples
    --------
    >>> import numpy as np
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> rp.boot(auto.mpg.to_numpy(), lambda mpg, rows: np.median(mpg[rows]), 1000, seed=1).t0
    array([22.75])
    >>> rp.boot(rp.lm("mpg ~ horsepower", auto), r=1000, seed=1).std_error.round(4)
    array([0.8439, 0.0074])
    """
    for name in _R_KEYWORDS.keys() & passed_to_statistic:
        raise InputTypeError(f"boot has no argument {name!r}. {_R_KEYWORDS[name]}")
    from_statsmodels = type(data).__module__.startswith("statsmodels.")
    is_fit = from_statsmodels or isinstance(data, Assessable | Model)
    if is_fit and r is None and isinstance(statistic, numbers.Real):
        statistic, r = None, statistic
    r, m = whole_number("r", r, 1, MOST_REPEATS), whole_number("m", m, 0, MOST_REPEATS)
    sim, stype = one_of("sim", sim, SIMS), one_of("stype", stype, ("i", "f", "w"))
    if sim == "parametric":
        require_callable('With sim="parametric", ran_gen', ran_gen)
    elif ran_gen is not None or mle is not None:
        raise InputError('ran_gen and mle are used only with sim="parametric". Add that.')
    if m and sim != "ordinary":
        raise InputError(f'm is used only with sim="ordinary"; got sim={sim!r}.')

    model: Model
    if is_fit:
        if statistic is not None or passed_to_statistic or m or stype != "i" or sim not in SIMS[:2]:
            raise InputTypeError(
                "With a fit, boot resamples its rows and gives its coefficients. It takes only r, "
                'strata, sim="balanced", seed and n_jobs. For more, pass the data and a statistic.'
            )
        model = _with_coefficients(data)
        labels = None if strata is None else on_rows_used("strata", strata, model)
        resampling = _resampling(sim, r, model.n, labels, m)
    else:
        require_callable("statistic", statistic)
        assert callable(statistic)
        data = own_data(data)
        labels = None if strata is None else own_copy("strata", strata)
        resampling = _resampling(sim, r, len(data), labels, m)
        if ran_gen is None:
            model = Statistic(statistic, data, passed_to_statistic, stype, resampling)
        else:
            model = SimulatedStatistic(statistic, data, passed_to_statistic, stype, resampling)
            model.ran_gen, model.mle = ran_gen, mle

    rng = stream(seed)
    if uses_workers(n_jobs) and isinstance(model, Statistic):
        model.worker_seed = drawn_seed(copy.copy(rng))
    with standing_in(rng):
        result = _replicated(model, resampling, rng, n_jobs)
    if (result.n_missing.astype(bool) & ~(is_fit & np.isnan(result.t0))).any():
        warn(
            f"Of {r:,} replicates, some are missing: {result._missing_counts()}. The bias, "
            "standard error and intervals use the others. If a rare level is the cause, pass it "
            "as strata=."
        )
    return result


def _with_coefficients(fit: Any) -> Model:
    model = fit._model_of_new_calls if isinstance(fit, NegativeBinomialFit) else as_model(fit)
    if not model.coefficient_names:
        hint = " Or, to ignore that the model was chosen, pass its best_fit."
        raise InputTypeError(
            "This fit has no coefficients to bootstrap. Pass the data, and a statistic(data, rows) "
            f"that fits the model and returns numbers.{hint if model.choices else ''}"
        )
    for caveat in model.caveats:
        warn(caveat)
    return model


def _resampling(sim: str, r: int, n: int, labels: Any, m: int) -> ResamplingScheme:
    if labels is not None and len(labels) != n:
        raise InputError(f"strata has {len(labels)} values, but the data has {n} rows.")
    # A balanced bootstrap is one permutation of r copies of the rows, which must fit in memory.
    whole_number("Rows x r", (n + m) * r, 0, MOST_DRAWS if sim == "balanced" else MOST_INDICES)
    strata = np.zeros(n, np.intp) if labels is None else label_codes("strata", labels)[0]
    return ResamplingScheme(sim, r, strata, m)


def _replicated(
    model: Model, resampling: ResamplingScheme, rng: RNG, n_jobs: int | None
) -> BootResult:
    """In R's order at the stream: all indices, the original statistic, and the replicates."""
    start, n, r = copy.copy(rng), resampling.n, resampling.r
    with resampling.drawn(rng) as bands:
        if isinstance(model, Statistic):
            t0, names = model.original(), model.names
        else:
            whole = as_splits(n, [[np.arange(n)]], "the original data, split")
            t0, names = evaluated(model, whole, 1, 1)[0], model.coefficient_names
        whole_number("The number of statistics x r", len(t0) * r, 0, MOST_DRAWS)
        if isinstance(model, SimulatedStatistic):
            blocks = model.blocks(rng)
        else:
            # A statistic widens each resample as it takes it, while that is in the cache.
            is_fit = not isinstance(model, Statistic)
            blocks = (list(band.astype(np.intp) if is_fit else band) for band in bands)
        t = evaluated(model, as_splits(n, blocks), r, n_jobs)
    return BootResult(read_only(t0), read_only(t), names, model, resampling, start, n_jobs)
