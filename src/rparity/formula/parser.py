"""Reads the part of R's expression syntax that formulas use. Nothing is ever executed."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from rparity.data.factors import number_label
from rparity.errors import FormulaError
from rparity.formula.syntax import (
    COLUMNS,
    ELEMENTS,
    ESCAPES,
    NAME_PATTERN,
    RESERVED,
    Call,
    Chain,
    Compound,
    Constant,
    Group,
    Name,
    Node,
    Span,
    Unary,
    quoted,
    spelled,
    walk,
)

MAX_LENGTH = 200_000  # room to list 20,000 columns by name
MAX_NESTING = 100  # at a few calls a level, well inside Python's recursion limit of 1,000
_TOO_DEEP = f"The nesting is deeper than the limit of {MAX_NESTING}. Compute a part beforehand."

_TOKEN = re.compile(
    rf"""(?P<space>(?:\s+|\#.*)+)
    |(?P<number>0[xX][0-9a-fA-F]+L?|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    |(?P<word>{NAME_PATTERN})
    |(?P<backticks>`(?:[^`\\]|\\.)++`)
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<symbol>%[^%\s]*%|:::?|\*\*|<-|[<>=!]=|&&|\|[|>]|.)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(u\{?[0-9a-fA-F]{4}\}?|.)")
_PRECEDENCE = {
    operator: level
    for level, operators in enumerate(
        ["~", "| ||", "& &&", "", "== != < > <= >=", "+ -", "* /", "%% %/% %in%", ":", "", "^"], 1
    )
    for operator in operators.split()
}
_PREFIX_PRECEDENCE = {"~": 1, "!": 4, "-": 10, "+": 10}
_UNSPACED = frozenset({"/", "^", ":", "%%", "%/%"})
_CONSTANTS: dict[str, float | bool | None] = {
    "TRUE": True, "FALSE": False, "NULL": None, "Inf": math.inf,
    **dict.fromkeys(["NaN", "NA", "NA_integer_", "NA_real_", "NA_character_"], math.nan),
}  # fmt: skip
_PACKAGES = ("base", "splines", "stats", "MASS")
_INDEXING = (
    "Only x[i] and a matrix's m[, j] are supported. Name a column of data, and choose rows with "
    "subset=."
)
_HINTS = {
    "=": "Use ~ after the response, and == to compare.",
    ",": "Give other arguments, such as data, to the Python function.",
    "\u2212": "Type a plain minus sign: -.",
    "\u2013": "Type a plain minus sign: -.",
    "\u223c": "Type a plain tilde: ~.",
    **dict.fromkeys("\u2018\u2019\u201c\u201d", 'Type a plain quote: ".'),
    "<-": "To compare with a negative number, write `< -`.",
    "[": _INDEXING,
    "`": "This backtick opens no name.",
    '"': "This quote is never closed.",
    "'": "This quote is never closed.",
    "_": "Put a name that starts with _ in backticks.",
}
_FRAME_PREFIX = re.compile(rf"{NAME_PATTERN}\s*\$\s*")


class _Token(NamedTuple):
    kind: str
    text: str
    span: Span


@lru_cache(maxsize=256)
def parse(source: str) -> Node:
    """The tree of one R expression."""
    if len(source) > MAX_LENGTH:
        raise FormulaError(
            f"The formula has {len(source):,} characters; the limit is {MAX_LENGTH:,}. "
            "Use `.` to stand for all other columns."
        )
    parser = _Parser(source)
    node = parser.expression(0)
    if parser.next.kind != "end":
        raise parser.unexpected()
    return node


def precedence(node: Node) -> float:
    """How tightly an expression's outermost operator binds. Without one, it is infinite."""
    if isinstance(node, Chain):
        return _PRECEDENCE[node.operators[0]]
    return _PREFIX_PRECEDENCE[node.operator] if isinstance(node, Unary) else math.inf


class _Parser:
    def __init__(self, source: str) -> None:
        self._source = source
        self._depth = 0
        self._heights: dict[Node, int] = {}
        self._tokens = [
            _Token(str(m.lastgroup), "^" if m[0] == "**" else m[0], Span(source, *m.span()))
            for m in _TOKEN.finditer(source)
            if m.lastgroup != "space"
        ]
        self._tokens.append(_Token("end", "", Span(source, len(source), len(source))))
        self._tokens.reverse()

    @property
    def next(self) -> _Token:
        return self._tokens[-1]

    def _take(self, expected: str | None = None) -> _Token:
        if expected is not None and self.next.text != expected:
            raise self.unexpected(expected)
        return self._tokens.pop()

    def unexpected(self, expected: str = "") -> FormulaError:
        kind, text, span = self.next
        if text == "$":
            return span.error(
                "A formula sees only the columns of data, so it takes no `$`. (R would predict "
                "each fold from all rows.) Pass the frame as data, and write: "
                + _FRAME_PREFIX.sub("", self._source[:2000])
            )
        if kind == "end":
            return span.error(f"The text ends too early: {expected or 'a value'} is missing.")
        if text in RESERVED - set(_CONSTANTS):
            hint = "It is reserved in R: put a column of that name in backticks."
        elif kind == "symbol":
            hint = _HINTS.get(text, "")
        else:
            hint = "Put an operator before it, or backticks around a name like `2nd try`."
        return span.error(f"Unexpected {text!r}. {hint}".strip())

    def expression(self, floor: int) -> Node:
        """Read on while the operators bind tighter than `floor`."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.next.span.error(_TOO_DEEP)
        node = self._operand()
        while self.next.text == "[":
            node = self._indexed(node)
        while (level := _PRECEDENCE.get(self.next.text, 0)) > floor:
            node = self._chain(node, level)
        self._depth -= 1
        # A left operand sinks with each operator after it, unseen by the count above.
        if len(node.text) > MAX_NESTING and self._height(node) > MAX_NESTING:
            raise node.error(_TOO_DEEP)
        return node

    def _height(self, node: Node) -> int:
        if not isinstance(node, Compound):
            return 1
        if node not in self._heights:
            self._heights[node] = 1 + max(map(self._height, node.operands), default=0)
        return self._heights[node]

    def _chain(self, first: Node, level: int) -> Chain:
        operands, operators, texts = [first], list[str](), [first.text]
        while _PRECEDENCE.get(self.next.text) == level:
            if operators and level == _PRECEDENCE["<"]:
                raise self.next.span.error("Comparisons cannot be chained; join them with &.")
            operator = self._take().text
            operators.append(operator)
            # A power takes the powers to its right as its exponent.
            operands.append(self.expression(level - (operator == "^")))
            texts += [operator if operator in _UNSPACED else f" {operator} ", operands[-1].text]
        span = first.span.to(operands[-1].span)
        return Chain(span, "".join(texts), tuple(operands), tuple(operators))

    def _operand(self) -> Node:
        kind, text, span = self.next
        if text in _PREFIX_PRECEDENCE:
            self._take()
            operand = self.expression(_PREFIX_PRECEDENCE[text])
            return Unary(span.to(operand.span), text + operand.text, (operand,), text)
        if text == "(":
            self._take()
            inner = self.expression(0)
            return Group(span.to(self._take(")").span), f"({inner.text})", (inner,))
        if kind == "number":
            digits = self._take().text.removesuffix("L")
            number = float.fromhex(digits[:250]) if "x" in digits.lower() else float(digits)
            label = number_label(int(number) if text[-1] == "L" and number < 2**31 else number)
            return Constant(span, label, number)
        if kind == "string":
            string = _unquote(self._take())
            return Constant(span, quoted(string, '"'), string)
        if text in _CONSTANTS:
            return Constant(self._take().span, text.partition("_")[0], _CONSTANTS[text])
        if kind == "backticks" or (kind == "word" and text not in RESERVED):
            return self._name_or_call()
        raise self.unexpected()

    def _indexed(self, node: Node) -> Call:
        self._take()
        comma = self.next.text == "," and self._take()
        index = self.expression(0)
        if self.next.text == ",":
            raise self.next.span.error(_INDEXING)
        text = f"{node.text}[{', ' if comma else ''}{index.text}]"
        span = node.span.to(self._take("]").span)
        call = Call(span, text, (node, index), COLUMNS if comma else ELEMENTS, ("", ""))
        if self._height(call) > MAX_NESTING:
            raise call.error(_TOO_DEEP)
        return call

    def _name_or_call(self) -> Node:
        token = self._take()
        name, span = _unquote(token), token.span
        text = spelled(name)
        if self.next.text in ("::", ":::"):
            if name not in _PACKAGES:
                raise span.error(f"No function of the package {name} is built in.")
            text += self._take().text
            if self.next.kind != "word":
                raise self.unexpected("a function's name")
            _, name, last = self._take()
            text, span = text + name, span.to(last)
        if self.next.text != "(":
            return Name(span, text, name)
        self._take()
        operands, keywords = list[Node](), list[str]()
        while self.next.text != ")":
            if operands:
                self._take("," if self.next.kind != "end" else ")")
            named = self.next.kind in ("word", "backticks", "string")
            keywords.append("")
            if named and self._tokens[-2].text == "=":
                keywords[-1] = _unquote(self._take())
                self._take()
            operands.append(self.expression(0))
        listed = ", ".join(
            f"{spelled(keyword)} = {operand.text}" if keyword else operand.text
            for keyword, operand in zip(keywords, operands, strict=True)
        )
        span = span.to(self._take().span)
        return Call(span, f"{text}({listed})", tuple(operands), name, tuple(keywords))


def _unquote(token: _Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) > 1:
            return chr(int(code.strip("u{}"), 16))
        if code not in ESCAPES and code not in "\"'` ":
            raise token.span.error(f"The escape \\{code} is not supported.")
        return ESCAPES.get(code, code)

    text = token.text if token.kind == "word" else _ESCAPE.sub(unescape, token.text[1:-1])
    if re.search("[\ud800-\udfff]", text):
        raise token.span.error("This holds a lone surrogate, which is no character.")
    return text


def substituted(expression: Node, meanings: Mapping[str, Node]) -> str:
    """An expression's source with some names replaced, in parentheses where they need them."""
    wrapped = {
        operand
        for node in walk(expression)
        if isinstance(node, Chain | Unary)
        for position, operand in enumerate(node.operands)
        if isinstance(operand, Name)
        and operand.name in meanings
        and _needs_parentheses(meanings[operand.name], node, position)
    }
    source, done, pieces = expression.span.source, expression.span.start, []
    for node in walk(expression):
        if isinstance(node, Name) and (meaning := meanings.get(node.name)):
            text = f"({meaning.text})" if node in wrapped else meaning.text
            pieces += [source[done : node.span.start], text]
            done = node.span.end
    return "".join(pieces) + source[done : expression.span.end]


def _needs_parentheses(operand: Node, within: Compound, position: int) -> bool:
    if precedence(operand) != precedence(within):
        return precedence(operand) < precedence(within)
    # Of the operators, only arithmetic other than a power reads from left to right.
    return position > 0 or not isinstance(within, Chain) or within.operators[0] not in "+-*/"
