"""`rparity lecture`: run the examples, and set our numbers beside the lecture's and R's."""

import runpy
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from rparity import lectures
from rparity.cli.arguments import EXAMPLES
from rparity.data.files.reading import read_data
from rparity.display import aligned, number
from rparity.errors import InputError, one_of
from rparity.testing import assert_matches_printed, assert_matches_r, records
from rparity.testing.from_r import from_r

Results = Mapping[str, Any]
#: A label, our numbers, and the digits on the lecture's slide.
Printed = tuple[str, Any, str]

_FOLDER = Path(lectures.__file__).parent
_BOSTON = {
    "null_deviance": ("Null deviance", "8224.8"),
    "deviance": ("Residual deviance", "1943.847"),
    "aic": ("AIC", "610.51"),
    "training_mse": ("Training MSE", "19.43847"),
    "test_mse": ("Test MSE", "26.6657"),
    "delta": ("delta", "29.67401 29.04337"),
}
_CHOLOSTYRAMINE = {
    1: "474 477 476 458 475 468 474",
    2: "481 482 464 469 463 479 467",
    19: "519 472 466 460 462 471 484",
    20: "467 478 475 475 468 464 475",
}
#: For the examples whose numbers the lectures do not print: the label of a row, and the columns.
_CURVES = {
    "polynomial": ("order", {"10-fold": "errors", "leave-one-out": "loo_errors"}),
    "validation_set": (
        "degree",
        {"halves": "errors", "10-fold": "tenfold_errors", "leave-one-out": "loo_errors"},
    ),
    "logistic": (
        "degree",
        {"training": "training_errors", "test": "test_errors", "10-fold": "tenfold_errors"},
    ),
}


def run(options: Namespace) -> int:
    names = [one_of("EXAMPLE", name, EXAMPLES) for name in options.examples] or [*EXAMPLES[:-1]]
    if options.phoneme_data:
        _check_phoneme_data(options.phoneme_data)
        names.append("phoneme")
    elif "phoneme" in names:
        raise InputError("The phoneme example needs its data: pass --phoneme-data FILE.")
    if options.plot_dir:
        options.plot_dir.mkdir(parents=True, exist_ok=True)
    failed = []
    for position, name in enumerate(dict.fromkeys(names)):
        results = run_example(name, options.phoneme_data)
        text, agrees = _report(name, results)
        print("\n" * bool(position) + text, flush=True)
        failed += [name] * (not agrees)
        if options.plot and name == (names[0] if options.examples else "cholostyramine"):
            results["figure"].savefig(options.plot, dpi=150)
        if options.plot_dir:
            results["figure"].savefig(options.plot_dir / f"{name}.png", dpi=100)
    if failed:
        print(f"rparity: error: mismatch in {', '.join(failed)}.", file=sys.stderr)
    return int(bool(failed))


def _check_phoneme_data(path: str) -> None:
    data = read_data(path)
    spectra = [f"x.{frequency}" for frequency in range(1, 257)]
    lacking = [name for name in spectra if name not in data or data[name].dtype.kind not in "if"]
    if lacking or "g" not in data or set(data["g"]) != {"aa", "ao"} or len(data) <= 1000:
        raise InputError(
            f"--phoneme-data {path} is not the phoneme data. That has over 1,000 rows, numbers in "
            'the columns x.1 to x.256, and only "aa" and "ao" in the column g.'
        )


def run_example(name: str, data: str | None = None) -> Results:
    """The variables that an example's script leaves."""
    with patch.object(sys, "argv", [name, data]):
        return runpy.run_path(str(_FOLDER / f"{name}.py"))


def stored_output(name: str) -> Results:
    """What R gave for an example, under the names of the script's variables."""
    path = _FOLDER / ("phoneme.json" if name == "phoneme" else "lectures.json")
    value = from_r(records.read(path).reply.value)
    return value if name == "phoneme" else value[name]


def _report(name: str, results: Results) -> tuple[str, bool]:
    want = stored_output(name)
    differences = _complaint(assert_matches_r, {key: results[key] for key in want}, want)
    count = sum(np.size(value) for value in want.values())
    verdict = f"All {count} numbers agree with R's stored output to a relative 1e-7."
    lines = [results["__doc__"], f"MISMATCH: {differences}" if differences else verdict]
    rows = [["", "lecture", "rparity", ""]]
    for label, ours, printed in _printed(name, results):
        decimals = len(printed.split()[0].partition(".")[2])
        shown = " ".join(f"{value:.{decimals}f}" for value in np.atleast_1d(ours))
        wrong = _complaint(assert_matches_printed, ours, f"[1] {printed}")
        rows.append([label, printed, shown, "MISMATCH" * bool(wrong)])
    lines.append(aligned(rows if len(rows) > 1 else _curves(name, results)))
    return "\n".join(lines), not differences and not any(row[-1] for row in rows)


def _printed(name: str, results: Results) -> Iterator[Printed]:
    if name == "boston":
        yield from ((label, results[key], printed) for key, (label, printed) in _BOSTON.items())
    if name == "cholostyramine":
        for seed, printed in _CHOLOSTYRAMINE.items():
            yield f"Seed {seed}, spans 0.2 to 0.8", results["errors"][seed - 1], printed
        yield "Best span", results["best_span"], "0.5"


def _curves(name: str, results: Results) -> list[list[str]]:
    if name == "phoneme":
        label, steps = "basis", results["sizes"]
        names = ["training", "test", "AIC", "0-1 training", "0-1 test", "0-1 AIC"]
        table = np.hstack([results["log_likelihood"], results["zero_one"]])
    else:
        label, columns = _CURVES[name]
        means = [np.atleast_2d(results[key]).mean(axis=0) for key in columns.values()]
        names, table, steps = list(columns), np.transpose(means), range(1, len(means[0]) + 1)
    rows = ([str(step), *map(number, row)] for step, row in zip(steps, table, strict=True))
    return [[label, *names], *rows]


def _complaint(check: Callable[[Any, Any], None], got: Any, want: Any) -> str:
    try:
        check(got, want)
    except AssertionError as error:
        return str(error)
    return ""
