"""Time and memory as the rows grow tenfold."""

import warnings
from functools import partial

from benchmarks import features, headline
from benchmarks.measure import Case, Run, duration, peak_bytes, print_table

#: Ten times the rows may cost this much more. A quadratic job shows as 100. A linear one can pass
#: 10 when its arrays outgrow the processor's cache, or when it takes another route for large data.
_MOST_TIME, _MOST_MEMORY = 20, 15


def table(run: Run) -> str:
    cases = (case for case in headline.CASES + features.CASES if run.wants(case.name))
    rows = (_row(run, case, case.grows_from) for case in cases if case.grows_from)
    header = ["Work", "Rows", "Time", "x a tenth", "Peak memory", "x a tenth", "x the data"]
    with warnings.catch_warnings(action="ignore"):
        return print_table(header, rows)


def _row(run: Run, case: Case, n: int) -> list[str]:
    times, peaks = [], []
    for rows in (n, 10 * n):
        data = run.data(case.data, rows)
        if rows == n:
            case.ours(data)  # A first call may load modules or compiled code.
        peaks.append(peak_bytes(partial(case.ours, data)))
        times.append(run.best_time(partial(case.ours, data), is_warm=True))
    copies = peaks[1] / sum(8 * data[name].size for name in data)
    slower, larger = times[1] / times[0], peaks[1] / peaks[0]
    limits = [
        ("the time of a tenth", slower, _MOST_TIME),
        ("the memory of a tenth", larger, _MOST_MEMORY),
        ("the data in memory", copies, case.most_copies),
    ]
    run.shortfalls += [
        f"{case.name} (n = {10 * n:,}): {found:.1f} x {what}, limit {most}"
        for what, found, most in limits
        if most and found > most
    ]
    memory = [f"{peaks[1] / 1e6:,.0f} MB", f"{larger:.1f}", f"{copies:.1f}"]
    return [case.name, f"{10 * n:,}", duration(times[1]), f"{slower:.1f}", *memory]
