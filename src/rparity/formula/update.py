"""R's `update.formula`: changes a formula, in which a dot stands for what was there."""

from __future__ import annotations

from rparity.errors import InputTypeError
from rparity.formula.parser import parse, precedence, with_dot_as
from rparity.formula.terms import Terms, expand, sides


def update_formula(old: Terms, new: str) -> str:
    """The text of R's `update(old, new)`: its terms one by one, then its offsets."""
    if not isinstance(new, str):
        raise InputTypeError(
            f"The new formula must be text such as '. ~ . + x'; got {type(new).__name__}."
        )
    left, right = sides(parse(new))
    old_right = sides(parse(old.expanded))[1]
    response = old.response.text if left is None else with_dot_as(left, old.response)
    terms = expand(f"{response} ~ {with_dot_as(right, old_right)}", (), simplifying=True)

    def written(variable: str) -> str:
        loose = precedence(terms.variables[variable]) <= precedence(parse("a:b"))
        return f"({variable})" if loose and variable != terms.response.text else variable

    parts = [":".join(map(written, term)) for term in terms.terms] + list(terms.offsets)
    return f"{terms.response.text} ~ {' + '.join(parts) or 1}{'' if terms.intercept else ' - 1'}"
