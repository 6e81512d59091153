"""The `rparity` command."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from rparity.cli.arguments import READING, make_parser
from rparity.errors import RparityError, RparityWarning

_KEYWORD = re.compile(rf"(?<![-'\w])({'|'.join(READING)})=(True|False|\[(['\"].*?['\"])\])?")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Warnings and errors go to standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a name's letters.
    options = make_parser().parse_args(arguments)
    os.environ["MPLBACKEND"] = "Agg"
    with warnings.catch_warnings(action="always", category=RparityWarning):
        warnings.showwarning = lambda message, *_, **__: _report("warning", message)
        try:
            # Imported late, so that --help and a mistyped option answer at once.
            return int(import_module(f"rparity.cli.{options.command}").run(options))
        except BrokenPipeError:
            # Whoever was reading has seen enough. Keep Python from flushing into the pipe at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141  # A shell reports 128 plus the signal: 13 for a closed pipe, 2 for Ctrl-C.
        except (RparityError, OSError, MemoryError) as error:
            _report("error", error)
            return 1
        except KeyboardInterrupt:
            return 130


def _report(kind: str, message: object) -> None:
    text = _KEYWORD.sub(_as_option, str(message))
    print(f"rparity: {kind}: {text}", file=sys.stderr)


def _as_option(keyword: re.Match[str]) -> str:
    """A remedy's `skip=`, `header=False` or `na_values=['?']`, as it is typed here."""
    name, switch = keyword[1].replace("_", "-"), keyword[2]
    if listed := keyword[3]:
        # After a space, a value such as -999 or -- would be taken for an option.
        return f"--{name}{'=' if listed[1] == '-' else ' '}{listed}"
    return f"--{'no-' * (switch == 'False')}{name}{'' if switch else ' '}"
