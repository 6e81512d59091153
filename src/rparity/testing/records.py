"""Records: what R returned for some code and inputs, as reviewable text."""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rparity.errors import InputError, RparityError
from rparity.testing import record_json, serialization
from rparity.testing.runner import Reply, execute, tidy_code
from rparity.testing.to_r import to_r

# Users commit their records, so every later release must go on reading each earlier format.
FORMAT = 1


class RecordError(RparityError):
    """A record is missing, stale or unreadable."""


@dataclass(frozen=True)
class Question:
    """What R was asked: the code, and the hash of each input."""

    code: str
    inputs: dict[str, str]

    @classmethod
    def of(cls, code: str | Path, inputs: Mapping[str, Any]) -> "Question":
        return cls(tidy_code(code), {name: _hash(name, inputs[name]) for name in sorted(inputs)})

    @property
    def hash(self) -> str:
        return _digest(json.dumps([self.code, sorted(self.inputs.items())]).encode())

    def changes_since(self, old: "Question") -> list[str]:
        changes = ["the code has changed"] if self.code != old.code else []
        for name in sorted(self.inputs | old.inputs):
            if name not in old.inputs:
                changes.append(f"the input {name!r} is new")
            elif name not in self.inputs:
                changes.append(f"the input {name!r} is gone")
            elif self.inputs[name] != old.inputs[name]:
                changes.append(f"the input {name!r} has changed")
        return changes


@dataclass(frozen=True)
class Record:
    question: Question
    reply: Reply


def record(code: str | Path, inputs: Mapping[str, Any], cwd: Path | None = None) -> Record:
    """Ask R."""
    question = Question.of(code, inputs)
    return Record(question, execute(question.code, inputs, cwd))


def replay(path: Path, question: Question, remedy: str) -> Record:
    """The stored answer to `question`. `remedy` tells the user how to record one."""
    if not path.exists():
        raise RecordError(f"There is no record of R's value at {path}.\n{remedy}")
    stored = read(path, remedy)
    if changes := question.changes_since(stored.question):
        raise RecordError(f"The record {path} is stale: {', and '.join(changes)}.\n{remedy}")
    return stored


def read(path: Path, remedy: str = "Record it again.") -> Record:
    try:
        data = json.loads(path.read_bytes())
        if data["rparity_record"] > FORMAT:
            raise RecordError(
                f"The record {path} has format {data['rparity_record']}, and this rparity reads "
                f"formats up to {FORMAT}. Upgrade rparity."
            )
        question = Question("\n".join(data["code"]), dict(data["inputs"]))
        if question.hash != data["hash"]:
            raise ValueError("its code and inputs do not match its hash")
        value = record_json.decode(data["value"])
        return Record(question, Reply(value, data["r"], data["packages"], data["collation"]))
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise RecordError(f"The record {path} is damaged: {reason}.\n{remedy}") from None


def write(path: Path, new: Record) -> None:
    """Replace the file in one step, so that an interruption leaves the old record whole."""
    data = {
        "rparity_record": FORMAT,
        "r": new.reply.version,
        "packages": new.reply.packages,
        "collation": new.reply.collation,
        "hash": new.question.hash,
        "inputs": new.question.inputs,
        "code": new.question.code.split("\n"),
        "value": record_json.encode(new.reply.value),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(record_json.layout(data).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _hash(name: str, value: Any) -> str:
    return _digest(serialization.serialize(to_r(value, name, _contents)))


def _contents(path: Path, where: str) -> dict[str, str]:
    """A path stands for its file's contents, which stay the same when a checkout moves."""
    if not path.is_file():
        raise InputError(f"{where} must be the path of a file; got {str(path)!r}.")
    contents = path.read_bytes()
    # Git may change the line endings of a text file, which it knows by the lack of a NUL.
    return {"file": _digest(contents if b"\0" in contents else contents.replace(b"\r\n", b"\n"))}
