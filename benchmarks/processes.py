"""What a new process costs: starting, compiling, and serving as a worker."""

import os
import subprocess
import sys
import tempfile
import time

import joblib

import rparity as rp
from benchmarks.data import regression
from benchmarks.measure import Run, duration, print_table

_CV_IN_R = "d <- ISLR::Auto; boot::cv.glm(d, glm({}, data = d), K = {})$delta"
#: Python's arguments, and R's code.
_COMMANDS = {
    "`import rparity`": (["-c", "import rparity"], "library(boot)"),
    "`rparity cv`, Auto, 10 folds": (
        ["-m", "rparity", "cv", "mpg ~ weight", "Auto", "-k", "10"],
        _CV_IN_R.format("mpg ~ weight", 10),
    ),
    "`rparity cv`, Auto, leave-one-out": (
        ["-m", "rparity", "cv", "mpg ~ weight", "Auto"],
        _CV_IN_R.format("mpg ~ weight", 392),
    ),
    "`rparity cv`, logistic, leave-one-out": (
        ["-m", "rparity", "cv", "I(mpg > 25) ~ weight", "Auto", "--family", "binomial"],
        _CV_IN_R.format("I(mpg > 25) ~ weight, binomial", 392),
    ),
    "`rparity loess`, cholostyramine": (
        ["-m", "rparity", "loess", "y ~ z", "cholost"],
        "summary(loess(y ~ z, bootstrap::cholost))",
    ),
}

#: A call that reaches each compiled kernel.
_KERNELS = {
    "`glmnet`, `cv_glmnet`": "glmnet('mpg ~ . - name', rp.datasets.load('Auto'))",
    "`regsubsets`": "regsubsets('mpg ~ . - name', rp.datasets.load('Auto'))",
    "`rbinom`": "rbinom(50_000, 1000, 0.3)",
    "`rexp`": "rexp(50_000)",
    "`rgamma`, `rchisq`": "rgamma(50_000, 5)",
    "`rchisq` with `ncp`": "rchisq(50_000, 3, ncp=1)",
    "`rt`": "rt(50_000, 5)",
    "`rbeta`": "rbeta(50_000, 2, 3)",
    "`rpois`, small mean": "rpois(50_000, 0.5)",
    "`rpois`": "rpois(50_000, 20)",
    "`rnbinom`": "rnbinom(50_000, 2, mu=20)",
    "`rmultinom`": "rmultinom(50_000, 100, [0.2, 0.3, 0.5])",
}
_LONGEST_COMPILE = 10


def _seconds(*command: str, **variables: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - started


def start_up(run: Run) -> str:
    def best(*command: str) -> str:
        return duration(min(_seconds(*command) for _ in range(1 if run.quick else 3)))

    rows = (
        [name, best(sys.executable, *ours), best("Rscript", "-e", theirs)]
        for name, (ours, theirs) in _COMMANDS.items()
        if run.wants(name)
    )
    return print_table(["A new process", "rparity", "Rscript"], rows)


def compiling(run: Run) -> str:
    def row(name: str) -> list[str]:
        command = sys.executable, "-c", f"import rparity as rp; rp.{_KERNELS[name]}"
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (_seconds(*command, NUMBA_CACHE_DIR=cache) for _ in range(2))
        if cold - warm > _LONGEST_COMPILE:
            run.shortfalls.append(f"{name}: compiles in {duration(cold - warm)}")
        return [name, duration(cold - warm), duration(warm)]

    rows = map(row, filter(run.wants, _KERNELS))
    return print_table(["Compiled code", "Compiling, once", "A later process"], rows)


def workers(run: Run) -> str:
    from distributed import Client, LocalCluster
    from sklearn.ensemble import GradientBoostingRegressor

    if not run.wants(title := "Gradient boosting, 10 folds"):
        return ""
    fit = rp.learner(GradientBoostingRegressor(), "y ~ .", run.data(regression(10), 2000))
    cores, errors = joblib.cpu_count(), set()

    def timed(n_jobs: int) -> float:
        # The first call starts the workers. CPU time would miss their work, so it is never used.
        def once() -> float:
            started = time.perf_counter()
            errors.add(rp.assess(fit, rp.kfold(10, seed=1), n_jobs=n_jobs).error)
            return time.perf_counter() - started

        return min(once() for _ in range(1 if n_jobs == 1 else 3))

    times = {"one process": timed(1), f"{cores} joblib workers": timed(cores)}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=cores, threads_per_worker=1, **loopback) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        times[f"{cores} Dask workers"] = timed(-1)
    if len(errors) > 1:
        run.disagreements.append(f"{title}: the error depends on the workers: {errors}")
    rows = ([name, duration(t), f"{times['one process'] / t:.2f}"] for name, t in times.items())
    return print_table([title, "Time", "Speed-up"], rows)
