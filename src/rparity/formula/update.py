"""R's `update.formula`: changes a formula, in which a dot stands for what was there."""

from __future__ import annotations

from rparity.errors import InputTypeError
from rparity.formula.column_lookup import pasted_names
from rparity.formula.parser import parse, precedence, substituted
from rparity.formula.syntax import Chain, names_in, spelled, walk
from rparity.formula.terms import Terms, expand, sides


def update_formula(old: Terms, new: str) -> str:
    """The text of R's `update(old, new)`: its terms one by one, then its offsets."""
    if not isinstance(new, str):
        raise InputTypeError(
            f"The new formula must be text such as '. ~ . + x'; got {type(new).__name__}."
        )
    left, right = sides(parse(new))
    whole = parse(old.expanded)
    # A pasted volatile.acidity must cancel the term `volatile acidity` that a dot brought in.
    subtracts = any(isinstance(node, Chain) and "-" in node.operators for node in walk(right))
    known = old.dot_columns or (names_in(whole) if subtracts else ())
    names = {pasted: parse(spelled(name)) for pasted, name in pasted_names(known).items()}
    response = substituted(left, names | {".": old.response}) if left else old.response.text
    changed = substituted(right, names | {".": sides(whole)[1]})
    terms = expand(f"{response} ~ {changed}", (), simplifying=True)

    def written(variable: str) -> str:
        loose = precedence(terms.variables[variable]) <= precedence(parse("a:b"))
        return f"({variable})" if loose and variable != terms.response.text else variable

    parts = [":".join(map(written, term)) for term in terms.terms] + list(terms.offsets)
    return f"{terms.response.text} ~ {' + '.join(parts) or 1}{'' if terms.intercept else ' - 1'}"
