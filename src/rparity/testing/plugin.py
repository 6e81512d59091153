"""The pytest plugin. Every suite on the machine loads it, so it imports nothing heavy."""

# pytest 6 lacks some of the classes that the annotations name.
from __future__ import annotations

import hashlib
import itertools
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

FOLDER = "r_records"
_PROPERTY = "r_record"
_LONGEST_NAME = 80  # Leaves room for the folders within the 260 characters of a Windows path.


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("rparity").addoption(
        "--r-record",
        action="store_true",
        help="run the code given to the r_reference fixture in R, and store its values",
    )


@pytest.fixture
def r_reference(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """R's value for some code and inputs: `r_reference("mean(x)", x=[1, 2])`.

    Under `--r-record` it runs R and stores the value beside the test. Otherwise it replays the
    stored value without R, and fails if there is none or the code or an input has changed.
    """
    from rparity.testing import records
    from rparity.testing.from_r import from_r
    from rparity.testing.runner import RError

    test, calls = request.node, itertools.count(1)
    here = request.config.invocation_params.dir
    file = _file(test)
    file = file.relative_to(here) if file.is_relative_to(here) else file
    test_id = shlex.quote("::".join([file.as_posix(), *_names(test)]))
    remedy = f"Record it where R is installed, and commit the file:\n  pytest --r-record {test_id}"

    def reference(code: str | Path, /, **inputs: Any) -> Any:
        __tracebackhide__ = True
        path = record_path(test, next(calls))
        try:
            if request.config.getoption("r_record"):
                record = records.record(code, inputs)
                records.write(path, record)
                test.user_properties.append((_PROPERTY, str(path)))
            else:
                record = records.replay(path, records.Question.of(code, inputs), remedy)
        except (RError, records.RecordError) as error:
            # A failure, unlike an error, is not swallowed by a test's own `except Exception`.
            raise pytest.fail.Exception(str(error)) from None
        return from_r(record.reply.value)

    return reference


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if not config.getoption("r_record"):
        return
    # Reports carry the paths because, under pytest-xdist, other processes write the records.
    paths = {
        value
        for report in itertools.chain(*terminalreporter.stats.values())
        for name, value in getattr(report, "user_properties", ())
        if name == _PROPERTY
    }
    terminalreporter.write_line(f"R records written: {len(paths)}")


def record_path(test: pytest.Item, call: int) -> Path:
    """Where a test's first, second, ... value is stored. Users' records depend on this rule."""
    name = file_name(".".join(_names(test)))
    file = _file(test)
    return file.parent / FOLDER / file.stem / f"{name}{f'.{call}' * (call > 1)}.json"


def _file(test: Any) -> Path:
    return Path(test.path if hasattr(test, "path") else test.fspath)  # pytest 6 has no `path`.


def _names(test: pytest.Item) -> list[str]:
    """The test's classes and its own name. Its node id will not do: pytest-xdist adds to that."""
    return [*(node.name for node in test.listchain() if isinstance(node, pytest.Class)), test.name]


def file_name(test_name: str) -> str:
    """A name that is legal, and unlike any other test's, also where case is ignored."""
    if re.fullmatch(r"[a-z0-9_]+", test_name) and len(test_name) <= _LONGEST_NAME:
        return test_name
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", test_name)[:_LONGEST_NAME].strip("-")
    digest = hashlib.sha256(test_name.encode(errors="backslashreplace")).hexdigest()
    return f"{readable}-{digest[:10]}"
