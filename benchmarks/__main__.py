"""Time rparity beside R and its Python peers, and check that its numbers are R's."""

import argparse
import platform
import re
import secrets
import sys
import time
from importlib.metadata import version
from pathlib import Path

import joblib
import threadpoolctl

from benchmarks import draws, features, growth, headline, processes
from benchmarks.measure import Run
from rparity.testing import run_r

_PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
_PARTS = {
    "headline": headline.table,
    "features": features.table,
    "draws": draws.table,
    "growth": growth.table,
    "start-up": processes.start_up,
    "compiling": processes.compiling,
    "workers": processes.workers,
}
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "scikit-misc", "fastloess")


def describe(run: Run) -> str:
    """The machine and the software, as found: the choice of BLAS moves R's times."""
    r_version, r_blas, r_threads = run_r(
        """c(format(getRversion()), basename(extSoftVersion()[["BLAS"]]),
        Sys.getenv("OPENBLAS_NUM_THREADS", "no limit"))"""
    )
    blas = next(each for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas")
    cpu = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else []
    return (
        f"- Machine: {joblib.cpu_count()} cores, {models[0] if models else platform.machine()}, "
        f"{platform.system()}.\n"
        f"- R {r_version}, with the BLAS `{r_blas}` (threads: {r_threads}).\n"
        f"- Python {platform.python_version()}, with the BLAS `{blas['internal_api']}` "
        f"(threads: {blas['num_threads']}), "
        f"{', '.join(f'{name} {version(name)}' for name in _LIBRARIES)}.\n"
        f"- Data: `--seed {run.seed}`."
    )


def publish(blocks: dict[str, str]) -> None:
    """Replace what stands between each block's two markers on the page."""
    page = _PAGE.read_text(encoding="utf-8")
    for name, text in blocks.items():
        opening, closing = f"<!-- {name} -->", f"<!-- end {name} -->"
        before, rest = page.split(opening)
        page = f"{before}{opening}\n\n{text}\n\n{rest[rest.index(closing) :]}"
    _PAGE.write_text(page, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--part", action="append", choices=_PARTS, help="default: all")
    parser.add_argument("--match", action="append", help="only cases whose name holds this text")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="of the data")
    parser.add_argument("--quick", action="store_true", help="few calls, by CPU time")
    parser.add_argument("--write", action="store_true", help=f"put the tables in {_PAGE.name}")
    options = parser.parse_args()
    if options.write and (options.part or options.match or options.quick):
        parser.error("--write publishes one whole run, so it takes no --part, --match or --quick")
    run, started = Run(options.seed, options.match or [""], options.quick), time.perf_counter()
    blocks = {"machine": describe(run)}
    print(blocks["machine"], end="\n\n")
    blocks |= {part: _PARTS[part](run) for part in options.part or _PARTS}
    if options.write:
        publish(blocks)
    print(*(f"Falls short: {line}" for line in run.shortfalls), sep="\n")
    print(f"The run took {time.perf_counter() - started:.0f} s.")
    if run.disagreements:
        sys.exit("\n\n".join(["These numbers are not R's:", *run.disagreements]))


if __name__ == "__main__":
    main()
