"""R's formula language: from text and a frame to R's design matrix."""

from rparity.formula.building import model_frame
from rparity.formula.family import parse_family
from rparity.formula.frame import ModelFrame
from rparity.formula.registered import register_function
from rparity.formula.terms import Terms
from rparity.formula.update import update_formula

__all__ = [
    "ModelFrame",
    "Terms",
    "model_frame",
    "parse_family",
    "register_function",
    "update_formula",
]
