"""Running R code in a fresh Rscript process."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rparity.errors import InputError, InputTypeError, RparityError
from rparity.testing import serialization
from rparity.testing.from_r import from_r
from rparity.testing.robject import MAX_DEPTH, RObject
from rparity.testing.to_r import to_r

_DRIVER = Path(__file__).with_name("runner.R")
_UTF8 = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
_LOCALE = {"LC_ALL": _UTF8, "LANGUAGE": "en", "TZ": "UTC"}
# These would change which packages are attached, or run a file at start-up.
_START_UP_VARIABLES = ("R_DEFAULT_PACKAGES", "R_SCRIPT_DEFAULT_PACKAGES", "R_TESTS")
_OUTPUT_SHOWN = 2000  # About a screenful of characters.


class RError(RparityError, RuntimeError):
    """R is missing, or the code failed in R."""


@dataclass(frozen=True)
class Reply:
    """A value, and the R that computed it."""

    value: RObject
    version: str
    packages: dict[str, str]
    collation: str


def run_r(code: str | Path, /, **inputs: object) -> Any:
    """Run R code and return the value of its last expression.

    Each call starts a fresh `Rscript` that reads no profile, works in UTF-8 and UTC, and sorts
    text in English order (a A b B).

    Parameters
    ----------
    code : str or Path
        R code, or a file of it. Its common indentation is removed, and what it prints is discarded.
    **inputs
        R variables: frames, arrays, Series, numbers, text, paths, and lists and dicts of them.
        They reach R as data and are never parsed.

    Returns
    -------
    object
        A dict for a named list, a list for an unnamed one, a DataFrame for a data frame or a
        matrix with dimnames, a Categorical for a factor, a Series for a named vector, a scalar
        for a vector of length 1, an array for any other, and None for NULL. A numeric NA is NaN.

    Raises
    ------
    RError
        If `Rscript` is not on the PATH, or the code fails or quits.

    See Also
    --------
    assert_matches_r : Compare a Python value with the one returned here.

    Examples
    --------
    With R installed, ``run_r("sum(x)", x=[1, 2, 3])`` returns 6.
    """
    return from_r(execute(tidy_code(code), inputs).value)


def tidy_code(code: str | Path) -> str:
    """The code as it is run and hashed, without its line endings' style or its indentation."""
    if isinstance(code, Path):
        code = code.read_text(encoding="utf-8-sig")
    if not isinstance(code, str):
        raise InputTypeError(
            f"code must be R code as text, or a Path; got a {type(code).__name__}."
        )
    if not code.strip():
        raise InputError("code is empty; give R code whose last expression is the value.")
    return textwrap.dedent(code.replace("\r\n", "\n")).strip()


def execute(code: str, inputs: Mapping[str, Any], cwd: Path | None = None) -> Reply:
    variables = [to_r(value, name) for name, value in inputs.items()]
    parts = {
        "code": to_r(code, "code"),
        "inputs": RObject("list", variables, {"names": list(inputs)}),
        "max_depth": to_r(MAX_DEPTH, "max_depth"),
    }
    reply = _exchange(RObject("list", list(parts.values()), {"names": list(parts)}), cwd)
    fields = dict(zip(reply.attributes["names"], reply.values, strict=True))
    version, packages, collation = (from_r(fields[k]) for k in ("version", "packages", "collation"))
    return Reply(fields["value"], version, dict(packages), collation)


def _exchange(request: RObject, cwd: Path | None) -> RObject:
    rscript = shutil.which("Rscript")
    if rscript is None:
        raise RError("Rscript is not on the PATH. Install R, or add its bin folder to the PATH.")
    with tempfile.TemporaryDirectory(prefix="rparity-") as folder:
        request_file, reply_file = Path(folder, "request.rds"), Path(folder, "reply.rds")
        request_file.write_bytes(serialization.serialize(request))
        process = subprocess.run(
            [os.path.abspath(rscript), "--vanilla", _DRIVER, request_file, reply_file],
            cwd=cwd,
            env={k: v for k, v in os.environ.items() if k not in _START_UP_VARIABLES} | _LOCALE,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        if process.returncode == 0 and reply_file.exists():
            reply = serialization.unserialize(reply_file.read_bytes())
            if reply.attributes["names"] != ["error"]:
                return reply
            problem = f"The R code failed.\n{from_r(reply)['error']}"
        else:
            problem = (
                f"R exited with status {process.returncode} before it gave a value. If the code "
                "calls quit(), remove the call: the last expression is the value."
            )
    output = process.stdout.decode(errors="replace").strip()[-_OUTPUT_SHOWN:]
    raise RError(problem + (f"\nR's last output:\n{output}" if output else ""))
