"""Answering a keyword in R's spelling with ours."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

from rparity.errors import InputTypeError, did_you_mean

_Function = TypeVar("_Function", bound=Callable[..., Any])

#: R's names that differ from ours by more than case and punctuation, each with ours.
_RENAMED = {
    "glmfit": "formula",
    "object": "fit",
    "mod": "fit",
    "se_fit": "se",
    "newx": "newdata",
    "lambda": "lambda_",
    "nfolds": "k",
    "n_splits": "k",
    "v": "k",
    "na_strings": "na_values",
    "sheet": "name",
    "cv": "plan",
    "random_state": "seed",
    "ncpus": "n_jobs",
    "parallel": "n_jobs",
}
_ADVICE = {
    "na_action": " Rows with a missing value are always left out.",
    "bw": " To repeat a choice of terms in each resample, pass the result of rp.step.",
    "exposure": ' Write offset="log(exposure)", with the name of your column.',
}


def checks_keywords(function: _Function) -> _Function:
    """Make an unknown keyword, such as R's `K=`, an error that names the one to use."""
    every = inspect.signature(function).parameters
    parameters = {name: each for name, each in every.items() if each.kind is not each.VAR_KEYWORD}
    known, takes_any_keyword = frozenset(parameters), len(parameters) < len(every)
    by_position = [name for name, each in parameters.items() if each.kind is not each.KEYWORD_ONLY]
    takes_any_number = any(each.kind is each.VAR_POSITIONAL for each in parameters.values())

    @functools.wraps(function)
    def checked(*args: Any, **keywords: Any) -> Any:
        if not (takes_any_keyword or known.issuperset(keywords)):
            name = next(name for name in keywords if name not in known)
            ours = [each for each in parameters if each != "self"]
            raise InputTypeError(
                f"{function.__name__} has no argument {name!r}.{keyword_advice(name, ours)}"
            )
        if len(args) > len(by_position) and not takes_any_number:
            first = ", ".join(name for name in by_position if name != "self") or "nothing"
            rest = ", ".join(f"{name}=" for name in parameters if name not in by_position)
            raise InputTypeError(
                f"{function.__name__} takes only {first} by position."
                + (f" Name the others: {rest}." if rest else "")
            )
        return function(*args, **keywords)

    return cast(_Function, checked)


def keyword_advice(name: str, ours: list[str]) -> str:
    """A sentence, with a leading space, on what to write in place of an unknown keyword."""
    plain = re.sub(r"(?<=[a-z])(?=[A-Z])|\.", "_", name).lower()
    for candidate in (plain, _RENAMED.get(plain)):
        if candidate in ours:
            return f" Write {candidate}=."
    return _ADVICE.get(plain) or did_you_mean(plain, ours) or f" It takes {', '.join(ours)}."
