"""`crossval` and `bootpred`, from R's bootstrap package (Efron and Tibshirani)."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, IntArray
from rparity.data.splits import Splits
from rparity.display import Printable, aligned, counted, number
from rparity.errors import InputError, real_number, warn, whole_number
from rparity.models.contract import Wanted
from rparity.models.learners.callbacks import CallbackModel
from rparity.rng import RNG, drawn_seed, stream
from rparity.typing import Data, Vector
from rparity.validation.assess import score, warn_of_rows_never_held_out
from rparity.validation.engine import run, uses_workers
from rparity.validation.losses import Custom, LossLike, as_loss, zero_one
from rparity.validation.plans.base import MOST_REPEATS, Seed
from rparity.validation.plans.bootstrap import Bootstrap


@dataclass(frozen=True, eq=False, repr=False)
class CrossvalResult(Printable):
    """What `crossval` returns."""

    #: Each row's prediction from the fit without its group.
    cv_fit: AnyArray
    #: The number of groups.
    ngroup: int
    #: The size of every group but the last, which takes the rest.
    leave_out: int
    #: The 0-based rows of each group; None, as in R, if `leave_out` is 1.
    groups: list[IntArray] | None

    def __str__(self) -> str:
        shown = np.array2string(self.cv_fit, threshold=8, precision=7)
        return (
            f"crossval: {self.ngroup} groups of {counted(self.leave_out, 'row')}\ncv_fit: {shown}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class BootpredResult(Printable, Sequence[float]):
    """What `bootpred` returns. It also unpacks, in R's order."""

    #: The error of the fit to all rows, on those rows.
    apparent: float
    #: The bootstrap's estimate of how much too low that is.
    optimism: float
    #: The .632 estimate of prediction error.
    err632: float

    def __iter__(self) -> Iterator[float]:
        return iter(vars(self).values())

    def __len__(self) -> int:
        return 3

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __str__(self) -> str:
        return aligned([["", *vars(self)], ["bootpred", *map(number, self)]])


def crossval(
    x: Data | Vector,
    y: Vector,
    theta_fit: Callable[..., Any],
    theta_predict: Callable[[Any, Any], Any],
    *,
    ngroup: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    **passed_to_theta_fit: Any,
) -> CrossvalResult:
    """Cross-validate any pair of callbacks as R's `bootstrap::crossval` does, with R's groups.

    Parameters
    ----------
    x
        A vector, a matrix or a frame. The callbacks get its rows in the same form.
    y
        The response, n or n x 1.
    theta_fit
        `theta_fit(x, y, **passed_to_theta_fit)` returns a fit.
    theta_predict
        `theta_predict(fit, x)` returns one prediction a row.
    ngroup
        The number of groups; by default one a row.
    seed, n_jobs
        As for `cv_glm`.

    Returns
    -------
    CrossvalResult
        Each row's held-out prediction as `cv_fit`, and the groups.

    See Also
    --------
    assess : Any plan and loss, for a fit or a learner.

    References
    ----------
    Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 17.

    Examples
    --------
    >>> import rparity as rp
    >>> cholost = rp.datasets.load("cholost")
    >>> def line(fit, x):
    ...     return fit.coef[0] + fit.coef[1] * x
    >>> rp.crossval(cholost.z, cholost.y, rp.lsfit, line, ngroup=10, seed=1).leave_out
    16
    """
    model = CallbackModel(x, y, theta_fit, theta_predict, passed_to_theta_fit)
    n, rng = model.n, stream(seed)
    count = n if ngroup is None else int(real_number("ngroup", ngroup))
    if not 2 <= count <= n:
        raise InputError(f"ngroup must be from 2 to the number of rows, {n}; got {count}.")
    order = np.arange(n) if count == n else rng.sample_rows(n)
    bounds = np.arange(count + 1) * (n // count)
    bounds[-1] = n
    splits = Splits(n, order, bounds, np.arange(count))
    _prepare_for_workers(model, rng, n_jobs)
    outcome = run(
        [model], [splits], count, Wanted.HELD_OUT, lambda _, __, got: got.held_out, n_jobs=n_jobs
    )
    outcome.announce([model])
    cv_fit = np.concatenate(outcome.scores[0])[np.argsort(order)]
    if missing := int(pd.isna(cv_fit).sum()):
        warn(
            f"cv_fit is missing for {counted(missing, 'row')}, so its mean error will be too. A "
            "loess predicts NaN outside its training range: fit it with surface='direct', or use "
            "rp.assess or rp.tune, which handle such rows."
        )
    groups = [splits.test(j) for j in range(count)] if n // count > 1 else None
    return CrossvalResult(cv_fit, count, n // count, groups)


def bootpred(
    x: Data | Vector,
    y: Vector,
    nboot: int,
    theta_fit: Callable[..., Any],
    theta_predict: Callable[[Any, Any], Any],
    err_meas: LossLike,
    *,
    seed: Seed = None,
    n_jobs: int | None = None,
    **passed_to_theta_fit: Any,
) -> BootpredResult:
    """Bootstrap estimates of prediction error as R's `bootstrap::bootpred`, with R's resamples.

    Parameters
    ----------
    x, y, theta_fit, theta_predict, seed, n_jobs
        As for `crossval`.
    nboot
        The number of resamples.
    err_meas
        `err_meas(y, yhat)` returns one error a row. A loss or its name also serves.

    Returns
    -------
    BootpredResult
        The apparent error, its optimism and the .632 estimate.

    See Also
    --------
    bootstrap : The same resamples as a plan for `assess`.

    References
    ----------
    Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 17.

    Examples
    --------
    >>> import rparity as rp
    >>> cholost = rp.datasets.load("cholost")
    >>> def line(fit, x):
    ...     return fit.coef[0] + fit.coef[1] * x
    >>> apparent, optimism, err632 = rp.bootpred(
    ...     cholost.z, cholost.y, 50, rp.lsfit, line, "squared", seed=1
    ... )
    >>> apparent < err632
    True
    """
    model = CallbackModel(x, y, theta_fit, theta_predict, passed_to_theta_fit)
    plan, rng = Bootstrap(repeats=whole_number("nboot", nboot, 1, MOST_REPEATS)), stream(seed)
    loss = as_loss(err_meas, "err_meas")
    is_numeric = model.y.dtype.kind in "biuf"
    if loss == zero_one and not (is_numeric and 0 <= model.y.min() <= model.y.max() <= 1):
        loss = as_loss(operator.ne)
    elif not (is_numeric or isinstance(loss, Custom)):
        raise InputError(f"The {loss.name} loss needs a numeric y. For labels, use 'zero_one'.")
    model.fitted  # noqa: B018  R fits all rows before it draws, which a random callback would notice.
    _prepare_for_workers(model, rng, n_jobs)
    pieces = plan.draw(model.n, rng)
    (result,), outcome = score([model], plan, pieces, plan.repeats, {"": loss}, None, n_jobs)
    outcome.announce([model])
    warn_of_rows_never_held_out(outcome.splits)
    assert result.optimism is not None
    assert result.err632 is not None
    return BootpredResult(result.training_error, result.optimism, result.err632)


def _prepare_for_workers(model: CallbackModel, rng: RNG, n_jobs: int | None) -> None:
    """Workers cannot share a stream, so give each split's callbacks one that follows from `rng`."""
    if uses_workers(n_jobs):
        model.worker_seed = drawn_seed(copy.deepcopy(rng))
