"""Threads: the same bits on any number of them, the user's limits, and no surprises."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
import warnings
from contextvars import ContextVar

import joblib
import numpy as np
import pandas as pd
import pytest
from statsmodels.genmod import families
from threadpoolctl import threadpool_info, threadpool_limits

import rparity as rp
from rparity import threads
from rparity.blas import one_thread, row_products

MAIN = threading.main_thread()


@pytest.fixture
def cores(monkeypatch):
    """Four cores and no limits, whatever the machine. Lists the threads that rparity starts."""
    started, start = [], threading.Thread.start

    def noting(thread):
        started.extend([thread] * (thread.name == "rparity"))
        start(thread)

    for name in threads._LIMITS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.setattr(threading.Thread, "start", noting)
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: None)
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded for the limit to reach it.

    with threadpool_limits(4):
        yield started
    assert not any(thread.is_alive() for thread in started)


def regression(n, p, binary=False):
    rng = np.random.default_rng(n + p)
    x = rng.normal(size=(n, p))
    # Not x @ slopes, whose bits depend on the threads of BLAS.
    y = np.einsum("ij,j", x, rng.normal(size=p)) / p**0.5 + rng.logistic(size=n)
    return pd.DataFrame(x).add_prefix("x").assign(y=(y > 0) * 1.0 if binary else y)


def cross_validated(formula, data, **options):
    result = rp.cv_glm(formula, data, seed=1, **options)
    return [result.delta, result.predictions]


def assessed(fit, plan=None):
    result = rp.assess(fit, plan or rp.kfold(5), seed=1)
    return [result.error, result.split_errors]


def fitted(fit):
    return [fit.coefficients, fit.fitted, fit.deviance, fit.aic, fit.cooks_distance]


def logistic(n, p):
    return rp.glm("y ~ .", regression(n, p, True), family="binomial")


def counts():
    data = regression(70_000, 5)
    return data.assign(y=np.random.default_rng(1).negative_binomial(3, 1 / (1 + np.exp(data.x0))))


def penalised():
    result = rp.cv_glmnet("y ~ .", regression(12_000, 20), nfolds=5, seed=1)
    return [result.cvm, result.cvsd]


JOBS = {
    "lm": lambda: fitted(rp.lm("y ~ .", regression(70_000, 20))),
    "glm": lambda: fitted(logistic(70_000, 20)),
    "aliased": lambda: fitted(rp.lm("y ~ . + I(x0 + x1)", regression(40_000, 20))),
    "boot of an lm": lambda: [rp.boot(rp.lm("y ~ .", regression(20_000, 5)), r=30, seed=1).t],
    "wide": lambda: cross_validated("y ~ .", regression(1200, 520), k=3),
    "downdates": lambda: cross_validated("y ~ . + poly(x0, 3) - x0", regression(70_000, 20), k=10),
    "tiles": lambda: cross_validated("y ~ .", regression(30_000, 8, True), family="binomial", k=10),
    "runs": lambda: cross_validated("y ~ .", regression(700, 6, True), family="binomial"),
    "boot": lambda: [rp.boot(logistic(3000, 2), r=150, seed=1).t],
    "glm_nb": lambda: assessed(rp.glm_nb("y ~ .", counts())),
    "cv_glmnet": penalised,
    "step": lambda: assessed(rp.step(logistic(24_000, 8))),
    "regsubsets": lambda: assessed(rp.regsubsets("y ~ .", regression(12_000, 16)).of_size(3)),
    "loess": lambda: assessed(rp.loess("y ~ x0", regression(70_000, 1))),
}


@pytest.mark.parametrize("job", JOBS)
def test_the_bits_do_not_depend_on_the_threads(job, cores):
    def bits(limit):
        with threadpool_limits(limit):
            return [np.asarray(each, float).tobytes() for each in JOBS[job]()]

    alone = bits(1)
    assert not cores
    for limit in (2, 3):
        cores.clear()
        assert bits(limit) == alone
        assert cores


@pytest.mark.parametrize("family", ["gaussian", "poisson", "Gamma(log)", "Gamma(identity)"])
@pytest.mark.parametrize("formula", ["y ~ x0 + x1", "y ~ x0 + x1 + x2 + I(x0 - x2)"])
def test_stretches_add_up_to_the_whole(family, formula, cores, monkeypatch):
    rng, data = np.random.default_rng(1), regression(2101, 5)
    data = data.assign(y=1 + rng.poisson(np.exp(2 + data.x0 / 9)), w=rng.integers(3, size=2101))

    def numbers():
        fit = rp.glm(formula, data, family=family, weights="w", offset="x3 / 50")
        resampled = assessed(fit, rp.bootstrap(140))
        return np.hstack([*fitted(fit), *assessed(fit), *resampled])

    monkeypatch.setattr(threads, "_SHORTEST_PIECE", np.inf)
    whole = numbers()
    assert not cores
    monkeypatch.setattr(threads, "_SHORTEST_PIECE", 100)
    np.testing.assert_allclose(numbers(), whole, rtol=1e-9)
    assert cores


@pytest.mark.parametrize("shape", [(1, 300_001, 1), (21, 5003, 21), (40, 900, 40), (3, 4, 9001, 2)])
def test_row_products_are_the_matrix_product(shape):
    rng, (*stack, m, n, q) = np.random.default_rng(1), shape
    left, right = (rng.integers(9, size=(*stack, n, width)) * 1.0 for width in (m, q))
    assert np.array_equal(row_products(left.mT, right), left.mT @ right)


def test_pieces_overlap_and_come_back_in_order(cores):
    meeting = threading.Barrier(4, timeout=20)

    def meet(piece):
        meeting.wait()
        return piece

    assert list(threads.spread(meet, range(40))) == list(range(40))
    assert len(cores) == 3


@pytest.mark.parametrize("name", threads._LIMITS)
def test_a_variable_limits_the_threads(name, cores, monkeypatch):
    for setting, count in {"1": 1, "2": 2, "3,1": 3, "64": 4, "": 4, "0": 4, "many": 4}.items():
        monkeypatch.setenv(name, setting)
        assert threads.available() == count


def test_threadpoolctl_limits_the_threads_also_inside_our_own_limit(cores):
    with threadpool_limits(2), one_thread():
        assert threads.available() == 2
        assert {
            pool["num_threads"] for pool in threadpool_info() if "blas" in pool["user_api"]
        } == {1}
    assert threads.available() == 4


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="affinity is Linux's")
def test_affinity_limits_the_threads(cores, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", joblib.parallel.cpu_count)
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(before)])
    try:
        assert threads.available() == 1
    finally:
        os.sched_setaffinity(0, before)


def test_one_job_starts_no_thread(cores):
    data = regression(70_000, 20)
    rp.cv_glm("y ~ .", data, k=5, n_jobs=1)
    rp.cv_glmnet("y ~ .", data, nfolds=3, n_jobs=1)
    tuned = rp.tune(lambda f: rp.lm(f, data), ["y ~ .", "y ~ . - x1"], rp.kfold(3), n_jobs=1)
    rp.assess(tuned, rp.kfold(2), n_jobs=1)
    assert not cores
    rp.assess(tuned, rp.kfold(2))
    assert cores


def test_threads_do_not_multiply(cores):
    assert set(threads.spread(lambda _: threads.available(), range(8))) == {1}
    asking = [joblib.delayed(threads.available)()] * 2
    assert joblib.Parallel(2, prefer="threads")(asking) == [1, 1]


def test_worker_processes_keep_to_their_share(monkeypatch):
    for name in threads._LIMITS:
        monkeypatch.delenv(name, raising=False)
    shares = joblib.Parallel(2)([joblib.delayed(threads.available)()] * 2)
    assert max(shares) <= max(1, joblib.cpu_count() // 2)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(threads.available) == 1


def test_the_first_error_in_order_is_raised(cores):
    later_has_failed = threading.Event()

    def failing(piece):
        if piece == 1:
            later_has_failed.wait(20)
        if piece:
            later_has_failed.set()
            raise ValueError(piece)

    before = threadpool_info()
    with pytest.raises(ValueError, match="1"):
        threads.for_each(failing, range(100))
    assert threadpool_info() == before
    assert threads.available() == 4


def test_an_error_names_the_same_fold(cores):
    x = regression(12_000, 20).to_numpy()
    y, folds = np.zeros(len(x)), np.arange(len(x)) % 5 + 1
    y[np.flatnonzero(folds == 4)[:9]] = 1.0
    with pytest.raises(rp.RparityError, match=r"y is constant.*fold 4"):
        rp.cv_glmnet(x, y, foldid=folds)
    assert cores


def test_pieces_see_the_caller_s_context(cores):
    variable, meeting = ContextVar("variable"), threading.Barrier(2, timeout=20)

    def dividing(_):
        meeting.wait()
        return variable.get(), np.ones(1) / 0 if threading.current_thread() is not MAIN else 0

    variable.set("set")
    with np.errstate(divide="ignore"), warnings.catch_warnings(action="error"):
        assert [seen for seen, _ in threads.spread(dividing, range(2))] == ["set", "set"]
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        threads.for_each(dividing, range(2))
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        threads.for_each(dividing, range(2))


def test_users_code_stays_on_the_calling_thread(cores):
    seen, data = set(), regression(70_000, 8, True)

    def noting(value):
        seen.add(threading.current_thread())
        return value

    class Link(families.links.Logit):
        def inverse(self, z):
            return noting(super().inverse(z))

    rp.cv_glm("y ~ .", data, family=families.Binomial(Link(), check_link=False), k=4)
    smooth = rp.loess("x1 ~ x0", data)
    learner = rp.learner(
        (lambda x, y: noting(0.0), lambda fit, x: noting(x[:, 0])), "x1 ~ x0", data
    )
    rp.compare({"smooth": smooth, "learner": learner}, rp.kfold(4))
    cores.clear()
    rp.assess(smooth, rp.kfold(4), loss=lambda y, yhat: noting(y - yhat) ** 2)
    assert cores
    assert seen == {MAIN}


def test_a_loss_that_draws_sees_the_same_stream(cores):
    fit = rp.loess("y ~ x0", regression(70_000, 1))

    def error(limit):
        rp.set_seed(1)
        with threadpool_limits(limit):
            plan = rp.kfold(3, repeats=7)
            return rp.assess(fit, plan, loss=lambda y, yhat: y * 0 + rp.runif(1)).error

    assert error(1) == error(3)


@pytest.mark.usefixtures("hearing_ctrl_c")
def test_ctrl_c_stops_the_pieces_that_are_running(cores):
    begun, meeting = [], threading.Barrier(4, timeout=20)

    def endless(piece):
        begun.append(piece)
        if meeting.wait() == 0:
            signal.pthread_kill(MAIN.ident, signal.SIGINT)
        while True:
            threads.stop_if_abandoned()
            time.sleep(0.001)

    before = threadpool_info()
    with pytest.raises(KeyboardInterrupt):
        threads.for_each(endless, range(100))
    assert len(begun) == 4
    assert threadpool_info() == before


def test_the_caller_does_it_all_where_no_thread_can_start(cores, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert list(threads.spread(abs, range(40))) == list(range(40))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_threads_and_its_blas_back(cores):
    want, before = JOBS["runs"]()[0], threadpool_info()
    with one_thread():
        if not (child := os.fork()):
            is_right = False
            try:
                cores.clear()
                is_right = threadpool_info() == before and JOBS["runs"]()[0] == want and cores
            finally:
                os._exit(not is_right)
    assert os.waitpid(child, 0)[1] == 0


def test_small_calls_start_and_load_nothing():
    code = """if True:
        import sys, threading, rparity as rp
        threading.Thread.start = None
        auto = rp.datasets.load("Auto")
        rp.cv_glm("mpg ~ weight", auto, k=8)
        rp.tune(lambda s: rp.loess("mpg ~ weight", auto, span=s), [0.5, 1], rp.kfold(10))
        rp.boot(rp.lm("mpg ~ weight", auto), r=1000)
        assert "joblib" not in sys.modules"""
    unlimited = {name: value for name, value in os.environ.items() if name not in threads._LIMITS}
    subprocess.run([sys.executable, "-c", code], check=True, env=unlimited)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_million_rows_take_under_four_design_matrices(family, cores, monkeypatch):
    monkeypatch.setattr(threads, "available", lambda: threads.MOST_THREADS)
    data = regression(1_000_000, 20, family == "binomial")
    tracemalloc.start()
    try:
        rp.cv_glm("y ~ .", data, family=family, k=10)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert cores
    assert peak < 4 * 8 * data.size
