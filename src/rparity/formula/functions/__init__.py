"""The functions that a formula can call. Importing each module enters its functions."""

from rparity.formula.functions import bases, categories, dates, maths, positions, summaries, vectors  # noqa: F401
from rparity.formula.functions.registry import FUNCTIONS, Function, Kind, Transform

__all__ = ["FUNCTIONS", "Function", "Kind", "Transform"]
