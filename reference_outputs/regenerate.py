"""Run the R scripts in this folder and store their values, or check the stored ones."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

from rparity.data.files.r_files import is_na
from rparity.errors import RparityError, did_you_mean
from rparity.testing import assert_matches_r, records
from rparity.testing.from_r import from_r
from rparity.testing.robject import RObject

FOLDER = Path(__file__).resolve().parent
# The package carries a copy of the records that `rparity lecture` compares with.
SHIPPED = "src/rparity/lectures"
# Builds of R and of its maths libraries differ in the last digits.
DRIFT = 1e-9


def read_script(name: str, folder: Path = FOLDER) -> tuple[str, dict[str, Path]]:
    """A script's code, and the helpers it uses, as inputs: editing one makes the record stale."""
    code = (folder / f"{name}.R").read_text(encoding="utf-8")
    helpers: dict[str, Path] = {}
    unread = [code]
    while unread:
        for helper in re.findall(r"""["'/](_[\w.-]+\.R)["']""", unread.pop()):
            if helper not in helpers and (folder / helper).exists():
                helpers[helper] = folder / helper
                unread.append(helpers[helper].read_text(encoding="utf-8"))
    return code, helpers


def stored(name: str, folder: Path = FOLDER) -> records.Record:
    """A script's record, which must not be stale."""
    question = records.Question.of(*read_script(name, folder))
    remedy = f"Run: python reference_outputs/regenerate.py {name}"
    return records.replay(folder / f"{name}.json", question, remedy)


def unmet_needs(code: str) -> list[str]:
    """The environment variables that a `# needs: NAME` comment declares and that are not set."""
    declared = " ".join(re.findall(r"^# needs:(.*)$", code, flags=re.MULTILINE))
    return [name for name in re.findall(r"\w+", declared) if not os.environ.get(name)]


def check_structure(new: RObject, old: RObject, path: str = "value") -> None:
    """Compare what the Python values no longer show: R's types, attributes and NA against NaN."""

    def outline(value: RObject) -> Any:
        missing = np.flatnonzero(is_na(value.values)).tolist() if value.type == "double" else None
        return value.type, len(value.values), value.attributes, missing

    if outline(new) != outline(old):
        raise AssertionError(f"{path}: its type, length, attributes or NAs have changed")
    if new.type == "list":
        labels = new.attributes.get("names", range(len(new.values)))
        for label, *items in zip(labels, new.values, old.values, strict=True):
            check_structure(*items, f"{path}[{label!r}]")


def process(name: str, folder: Path, check: bool) -> None:
    old = stored(name, folder) if check else None
    new = records.record(*read_script(name, folder), cwd=folder)
    if old is None:
        records.write(folder / f"{name}.json", new)
        if (shipped := folder.parent / SHIPPED / f"{name}.json").exists():
            records.write(shipped, new)
    else:
        assert_matches_r(from_r(new.reply.value), from_r(old.reply.value), rtol=DRIFT)
        check_structure(new.reply.value, old.reply.value)


def main(arguments: list[str] | None = None, folder: Path = FOLDER) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="the scripts to run (default: all)"
    )
    parser.add_argument("--check", action="store_true", help="fail on drift, and write nothing")
    options = parser.parse_intermixed_args(arguments)
    scripts = sorted(path.stem for path in folder.glob("[!_]*.R"))
    names = [re.sub(r"\.(R|json)$", "", Path(name).name) for name in options.names]
    for name in names:
        if name not in scripts:
            parser.error(f"there is no script {name}.R.{did_you_mean(name, scripts)}")

    failures = []

    def fail(name: str, reason: object) -> None:
        failures.append(name)
        print(f"{name}: FAILED: {reason}", flush=True)

    if options.check and not names:
        for orphan in sorted({path.stem for path in folder.glob("*.json")} - set(scripts)):
            fail(orphan, f"{orphan}.json has no script. Restore {orphan}.R or delete the record.")
    for name in names or scripts:
        needs = " and ".join(unmet_needs(read_script(name, folder)[0]))
        if needs and (options.check or names):
            fail(name, f"it needs {needs}, which is not set.")
        elif needs:
            print(f"{name}: LEFT OUT: it needs {needs}, which is not set.", flush=True)
        else:
            try:
                process(name, folder, options.check)
            except (RparityError, AssertionError) as error:
                fail(name, error)
            else:
                print(f"{name}: {'no drift' if options.check else 'written'}", flush=True)
    if failures:
        print(f"Failed: {', '.join(failures)}", file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
