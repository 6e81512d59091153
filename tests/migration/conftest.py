"""Lets a test check the very code that a tutorial shows."""

import doctest
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def run_page():
    """A function that runs the examples of a page in docs/, and returns their variables."""

    def run(name):
        text, variables = (Path(__file__).parents[2] / "docs" / name).read_text("utf-8"), {}
        for example in doctest.DocTestParser().get_examples(text):
            exec(example.source, variables)  # noqa: S102
        return SimpleNamespace(**variables)

    return run
