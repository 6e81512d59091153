"""joblib's workers, and a Dask cluster on loopback."""

import os
import signal

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.tree import ExtraTreeRegressor
from threadpoolctl import threadpool_info

import rparity as rp


def tree(data):
    return lambda depth: rp.learner(ExtraTreeRegressor(max_depth=depth), "mpg ~ wt + hp", data)


def everything(data, n_jobs):
    options = {"seed": 1, "n_jobs": n_jobs}
    logistic = rp.glm("vs ~ mpg", data, family="binomial")
    x, y = data["wt"], data["mpg"]

    def line(fit, x):
        return fit.coef[0] + fit.coef[1] * x

    return [
        rp.cv_glm(logistic, k=4, cost=lambda y, p: np.abs(y - p).mean(), **options).delta,
        rp.tune(tree(data), [1, 3], rp.kfold(3), **options).table.to_dict(),
        rp.assess(rp.loess("mpg ~ wt", data), rp.kfold(4, repeats=2), **options).error,
        rp.crossval(x, y, rp.lsfit, line, ngroup=4, **options).cv_fit.tolist(),
        tuple(rp.bootpred(x, y, 30, rp.lsfit, line, "squared", **options)),
        rp.assess(rp.lm("mpg ~ wt", data), rp.kfold(4), seed=1).interval(n_jobs=n_jobs),
    ]


def test_results_do_not_depend_on_the_workers(mtcars):
    assert everything(mtcars, 2) == everything(mtcars, 1)


def test_the_multiprocessing_backend(mtcars):
    want = everything(mtcars, 1)
    with joblib.parallel_config(backend="multiprocessing"):
        assert everything(mtcars, 2) == want


def test_random_callbacks_get_a_stream_for_each_split():
    def draws(n_jobs):
        rows = np.arange(6)
        fit = lambda x, y: rp.runif(1)  # noqa: E731
        return rp.crossval(rows, rows, fit, lambda u, x: u, seed=1, n_jobs=n_jobs).cv_fit.tolist()

    assert draws(2) == draws(3)
    assert len(set(draws(2))) == 6


def test_workers_are_other_processes_that_share_out_the_blas_threads():
    def probe(x, y):
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return os.getpid() * 10_000 + max(blas, default=1)

    rows = np.arange(4)
    seen = rp.crossval(rows, rows, probe, lambda value, x: value, n_jobs=2).cv_fit
    assert os.getpid() not in seen // 10_000
    assert (seen % 10_000).max() <= max(1, joblib.cpu_count() // 2)


def test_a_worker_s_error_names_its_fold():
    with pytest.raises(ZeroDivisionError, match="theta_fit on fold"):
        rp.crossval([1, 2, 3], [1, 2, 3], lambda x, y: 1 / 0, lambda fit, x: x, n_jobs=2)


@pytest.fixture(scope="module")
def cluster():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield lambda: joblib.parallel_config(backend="dask", client=client)


def test_dask(cluster, mtcars):
    want = everything(mtcars, 1)
    with cluster():
        assert everything(mtcars, -1) == want


def test_a_dask_worker_dies_mid_run(cluster, mtcars, tmp_path):
    parent, marker = os.getpid(), tmp_path / "died"

    def fragile(x, y):
        # Only the fit without the heaviest car dies, and only once.
        if os.getpid() != parent and x.max() < 5.4 and not marker.exists():
            marker.touch()
            os._exit(1)
        return rp.lsfit(x, y)

    fit = rp.learner((fragile, lambda fit, x: fit.coef[0] + x @ fit.coef[1:]), "mpg ~ wt", mtcars)
    want = rp.assess(fit, rp.loo()).predictions
    with cluster():
        got = rp.assess(fit, rp.loo(), n_jobs=-1).predictions
    assert marker.exists()
    assert got.tolist() == want.tolist()


def test_the_blas_thread_limit_is_lifted_after_overlapping_calls(auto):
    def run():
        return rp.cv_glm("I(mpg > 25) ~ weight + year", auto, family="binomial", seed=1).delta

    want, before = run(), threadpool_info()
    assert joblib.Parallel(3, prefer="threads")([joblib.delayed(run)()] * 6) == [want] * 6
    assert threadpool_info() == before


@pytest.mark.usefixtures("hearing_ctrl_c")
def test_ctrl_c_stops_a_quadratic_run():
    x, threads, calls = np.random.default_rng(1).normal(size=50_000), threadpool_info(), []

    def interrupting(y, yhat):
        calls.append(len(y))
        if len(calls) == 5:
            signal.raise_signal(signal.SIGINT)
        return np.median(np.abs(y - yhat))

    with pytest.raises(KeyboardInterrupt):
        rp.cv_glm("y ~ x", {"x": x, "y": x**2}, cost=interrupting)
    assert len(calls) == 5
    assert all(pool in threadpool_info() for pool in threads)
