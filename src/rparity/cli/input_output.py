"""The data and the seed that `cv` and `loess` take, and the JSON and pictures that they write."""

import json
import math
import secrets
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rparity.cli.arguments import READING
from rparity.data import datasets
from rparity.data.files.reading import read_data
from rparity.errors import InputError, did_you_mean


def load_data(options: Namespace) -> pd.DataFrame:
    """The file of that name if there is one, else the bundled data set."""
    path, names = Path(options.data), datasets.names()
    if not (path.is_file() or path.suffix or len(path.parts) > 1):
        for name in names:
            if name.casefold() == options.data.casefold():
                return datasets.load(name)
        if not path.exists():
            raise InputError(
                f"{options.data!r} is neither a file nor a bundled data set ({', '.join(names)})."
                f"{did_you_mean(options.data, names)}"
            )
    given = {name: value for name in READING if (value := getattr(options, name)) is not None}
    return read_data(path, **given)


def seeding(options: Namespace) -> dict[str, Any]:
    """The seed and the sampler. Without --seed one is drawn, so that the run can be repeated."""
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    return {"seed": seed, "sample_kind": options.sampler}


def seed_line(seeded: Mapping[str, Any]) -> str:
    return f"Seed: {seeded['seed']} ({seeded['sample_kind']} sampler)"


def save_picture(ax: Any, path: Path) -> None:
    ax.figure.savefig(path, dpi=150)


def as_json(fields: Mapping[str, Any]) -> str:
    return json.dumps(_plain(fields), allow_nan=False)


def _plain(value: Any) -> Any:
    """Python's own types, with null for what JSON cannot hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
