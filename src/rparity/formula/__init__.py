"""R's formula language: from text and a frame to R's design matrix."""

from rparity.formula.family_text import parse_family
from rparity.formula.frame import ModelFrame
from rparity.formula.from_data import model_frame, model_matrix
from rparity.formula.lacking_levels import check_levels
from rparity.formula.registered import register_function
from rparity.formula.terms import Terms
from rparity.formula.update import update_formula

__all__ = [
    "ModelFrame",
    "Terms",
    "check_levels",
    "model_frame",
    "model_matrix",
    "parse_family",
    "register_function",
    "update_formula",
]
