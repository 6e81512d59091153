"""Kernels: plain until asked, cached on disk, and never stale."""

import os
import subprocess
import sys

import pytest

CALLEE = """
from rparity.compiled import kernel

@kernel
def scaled(x):
    return {factor} * x
"""
CALLER = """
from callee import scaled
from rparity.compiled import kernel

@kernel
def shifted(x):
    return scaled(x) + 1
"""
PROGRAM = """
import sys
from caller import shifted
from rparity.compiled import compiled

print(shifted(10), "numba" in sys.modules, compiled(shifted)(10))
print(len(compiled(shifted).stats.cache_hits))
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(factor=2))
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def run(folder, **variables):
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", PROGRAM]
    return subprocess.check_output(command, cwd=folder, env=env | variables, text=True).split()


def test_the_cache_is_used_until_a_callee_in_another_file_changes(folder):
    assert run(folder) == ["21", "False", "21", "0"]
    assert run(folder) == ["21", "False", "21", "1"]
    (folder / "callee.py").write_text(CALLEE.format(factor=3))
    assert run(folder) == ["31", "False", "31", "0"]


def test_kernels_compile_where_no_cache_can_be_written(folder):
    # A file in a folder's place stops even a user who may write anywhere.
    blocked = folder / "__pycache__"
    blocked.touch()
    assert run(folder, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["21", "False", "21", "0"]
    assert not list(folder.rglob("*.nbi"))
