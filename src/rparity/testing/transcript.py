"""Reading what R's console printed. Each cell stays the text that was printed."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from rparity.errors import InputError
from rparity.testing.console import output_lines
from rparity.testing.printed_tables import TOKEN, Printout, is_value, read_layout
from rparity.testing.robject import MAX_DEPTH

_INDEX = re.compile(r"\s*\[(\d{1,9})\]")
_STEP = re.compile(r"\$`([^`]+)`|\$([\w.]+)|\[\[(\d{1,9})\]\]")
# The lines above a table that say which table and which models it is, and hold no result.
_CAPTION = re.compile(
    r"Analysis of (?:Variance|Deviance) Table(?: \(Type .*)?|Anova Table \(Type .*"
    r"|Single term (?:deletions|additions)"
    r"|Response: .*|Model(?: \d+)?:.*|Terms added sequentially.*|[tz] test of coefficients:"
    r"|Coefficients:(?: \(\d+ not defined because of singularities\))?"
)
# The parts of a fit's summary, under R's names: those below a heading, and those in a sentence.
_HEADINGS = {
    "Call:": "call",
    "Coefficients:": "coefficients",
    "Residuals:": "residual.quartiles",
    "Weighted Residuals:": "residual.quartiles",
}
_SENTENCES = {
    "Residual standard error: # on # degrees of freedom": ("sigma", "df.residual"),
    "Multiple R-squared: #, Adjusted R-squared: #": ("r.squared", "adj.r.squared"),
    "F-statistic: # on # and # DF, p-value: #": (*["fstatistic"] * 3, "F p-value"),
    r"\(Dispersion parameter for .* family taken to be #\)": ("dispersion",),
    "Null deviance: # on # degrees of freedom": ("null.deviance", "df.null"),
    "Residual deviance: # on # degrees of freedom": ("deviance", "df.residual"),
    "AIC: #": ("aic",),
    "Theta: #": ("theta",),
    r"Std\. Err\.: #": ("SE.theta",),
    "2 x log-likelihood: #": ("twologlik",),
    r"Degrees of Freedom: # Total \(i\.e\. Null\); # Residual": ("df.null", "df.residual"),
    "Null Deviance: #": ("null.deviance",),
    "Residual Deviance: # AIC: #": ("deviance", "aic"),
    "Number of Fisher Scoring iterations: #": ("iter",),
    r"\(\d+ observations? deleted due to missingness\)": (),
}


def read_transcript(text: str) -> Any:
    """One printed value, as a `Printout`, as None, or as a dict or list of them."""
    lines = output_lines(text)
    if not lines:
        raise InputError(f"printed holds no output of R; got {text!r:.200}.")
    return _value(lines, 0)


def _value(lines: list[str], depth: int) -> Any:
    if lines and len(_steps(lines[0])) > depth:
        return _list(lines, depth)
    if lines and lines[0].strip().startswith("Call:"):
        call = lines[0].strip().removeprefix("Call:")  # A printed glm has it on the same line.
        return _summary(["Call:", *filter(None, [call]), *lines[1:]])
    lines = _without_captions(lines)
    if not lines:
        raise InputError("printed has a name or a heading with no value below it; paste that too.")
    if len(lines) == 1 and lines[0].strip() == "NULL":
        return None
    if len(lines) == 1 and re.fullmatch(r"[a-z]+\(0\)|list\(\)", lines[0].strip()):
        return _vector([])
    levels = None
    if len(lines) > 1 and (footer := re.fullmatch(r"\s*((?:\d+ )?Levels: .*)", lines[-1])):
        lines, levels = lines[:-1], footer[1]
    if attribute := next((line for line in lines if line.lstrip().startswith("attr(,")), None):
        raise InputError(
            f"printed has the attribute {attribute.strip():.60}, which cannot be compared. Delete "
            "it and its lines, and compare its value by itself."
        )
    value: Printout | None
    if _INDEX.match(lines[0]):
        value = _vector(_indexed(lines))
    elif len(lines) == 1 and all(map(is_value, cells := TOKEN.findall(lines[0]))):
        value = _vector(cells)
    elif any(map(_INDEX.match, lines)) or not (
        value := read_layout(lines, is_factor=levels is not None)
    ):
        raise InputError(
            f"printed cannot be read as a vector, matrix or data frame, from "
            f"{lines[0].strip()!r:.80} on. Paste only the values to compare, with their spacing."
        )
    return replace(value, levels_line=levels)


def _vector(cells: list[str]) -> Printout:
    return Printout(np.array(cells, object), (None,))


def _without_captions(lines: list[str]) -> list[str]:
    """The lines without a table's captions above them, or the note of their class below."""
    if len(lines) > 2 and lines[-2].strip() == 'attr(,"class")':
        is_class = re.fullmatch(r'\s*\[1\](?: +"[\w.]+")+', lines[-1])
        lines = lines[:-2] if is_class else lines
    previous = ""
    for at, line in enumerate(lines):
        # A formula follows "Model:", and goes on after a line that ends in an operator.
        in_formula = previous == "Model:" or previous.endswith(tuple("~+-*/,"))
        is_output = line.lstrip().startswith("[") or "  " in line.strip()
        if not ((in_formula and not is_output) or _CAPTION.fullmatch(line.strip())):
            return lines[at:]
        previous = line.strip()
    return []


def _summary(lines: list[str]) -> dict[str, Any]:
    """What an lm or a glm prints, or its `summary`, as the items of a list."""
    sections: dict[str, list[str]] = {}
    numbers: dict[str, list[str]] = {}
    for line in lines:
        bare = " ".join(line.split())
        if name := _HEADINGS.get(bare.partition(" (")[0]):
            if name in sections:
                raise InputError(f"printed has {bare!r} twice; paste one summary.")
            sections[name] = []
            continue
        for sentence, names in _SENTENCES.items():
            if found := re.fullmatch(sentence.replace("#", r"((?:< )?[^\s,]+)"), bare):
                for name, number in zip(names, found.groups(), strict=True):
                    is_rounded = name == "sigma" or "Deviance:" in bare
                    # R rounds these to four digits, so that 23820 is 2.382e4.
                    if is_rounded and re.fullmatch(r"\d{4}0+", number):
                        number = f"{float(number):.3e}"
                    numbers.setdefault(name, []).append(number)
                break
        else:
            sections[next(reversed(sections))].append(line)
    _call(sections.pop("call"))
    parts = {name: _value(body, MAX_DEPTH) for name, body in sections.items()}
    return parts | {name: _vector(cells) for name, cells in numbers.items()}


def _call(lines: list[str]) -> str:
    """A call's text, which must end where its brackets close: no value may hide below it."""
    depth = 0
    for at, line in enumerate(lines):
        if at and depth <= 0:
            raise InputError(
                f"printed cannot be read from {line.strip()!r:.80} on. Paste only the values to "
                "compare."
            )
        depth += line.count("(") - line.count(")")
    if depth:
        raise InputError("printed has a call whose brackets do not close. Delete the call.")
    return " ".join(map(str.strip, lines))


def _steps(line: str) -> list[str | int]:
    """The path in a list item's header such as `$a[[2]]`; empty for any other line."""
    if _STEP.sub("", line).strip():
        return []
    return [quoted or name or int(number) for quoted, name, number in _STEP.findall(line)]


def _list(lines: list[str], depth: int) -> Any:
    if depth >= MAX_DEPTH:
        raise InputError(f"printed nests more than {MAX_DEPTH} deep; paste a part of it.")
    items: dict[str | int, list[str]] = {}
    for line in lines:
        steps = _steps(line)
        if len(steps) > depth and not (len(steps) > depth + 1 and steps[depth] in items):
            if steps[depth] in items:
                raise InputError(f"printed has {line.strip()} twice; paste one value.")
            items[steps[depth]] = []
        elif len(steps) > depth and steps[depth] != next(reversed(items)):
            raise InputError(f"printed has {line.strip():.60} out of its place; paste one value.")
        if len(steps) != depth + 1:
            items[next(reversed(items))].append(line)
    values = {
        name: _vector([_call(body)]) if name == "call" else _value(body, depth + 1)
        for name, body in items.items()
    }
    return list(values.values()) if list(values) == list(range(1, len(values) + 1)) else values


def _indexed(lines: list[str]) -> list[str]:
    """The cells of lines that start with `[1]`, `[7]`, and so on."""
    cells: list[str] = []
    for line in lines:
        index = _INDEX.match(line)
        if index and int(index[1]) == len(cells) + 1:
            cells += TOKEN.findall(line[index.end() :])
        elif not index and cells and all(map(is_value, TOKEN.findall(line))):
            cells += TOKEN.findall(line)  # A page or an email wrapped the line.
        else:
            raise InputError(
                f"printed should go on with [{len(cells) + 1}], but has {line.strip()!r}. "
                "Paste the whole of one value."
            )
    return cells
