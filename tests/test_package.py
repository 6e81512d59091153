"""The package as a whole: its names, its start-up cost and its layers."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import rparity as rp

SOURCE = Path(rp.__file__).parent
LAYERS = [
    "rng",
    "data",
    "formula",
    "models",
    "inference",
    "validation",
    "selection",
    "r_packages",
    "testing",
    "cli",
]


def test_every_public_name_resolves():
    assert [name for name in rp.__all__ if getattr(rp, name) is None] == []


def test_every_public_function_answers_an_unknown_keyword_and_has_help():
    for name in rp.__all__:
        if inspect.isroutine(function := getattr(rp, name)):
            kinds = {each.kind for each in inspect.signature(function).parameters.values()}
            assert "See Also" in function.__doc__, name
            if inspect.Parameter.VAR_KEYWORD not in kinds:
                with pytest.raises(rp.InputTypeError, match="no argument 'unheard_of'"):
                    function(unheard_of=1)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import rparity, rparity.cli, rparity.testing.plugin", {"numpy", "pandas"}),
        (
            "import rparity as rp; rp.cv_glm('mpg ~ weight', rp.datasets.load('Auto'))",
            {"statsmodels", "matplotlib", "joblib", "tqdm", "rdata", "sklearn", "numba"},
        ),
    ],
)
def test_libraries_load_when_first_needed(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not unwanted & set(loaded)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_from_those_above_it(layer):
    below = tuple(f"rparity.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :])
    for path in (SOURCE / layer).rglob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                # A result's method may load inference when it is called.
                if node not in tree.body and node.module.startswith("rparity.inference"):
                    continue
                assert not node.module.startswith(below), f"{path.name} imports {node.module}"
