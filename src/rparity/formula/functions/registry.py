"""The table of functions, and R's rules for matching a call's arguments to their parameters."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from rparity.errors import did_you_mean
from rparity.formula.syntax import Call, Node
from rparity.formula.values import Value

_Implementation = TypeVar("_Implementation", bound=Callable[..., Any])


class Kind(Enum):
    """How a function's value for a row depends on the other rows."""

    #: Gives each row a value from that row alone.
    ROWWISE = auto()
    #: Gives a value from all rows together, which is kept for new data.
    SUMMARY = auto()
    #: Moves values between positions. Only inside a summary may those be a column's.
    REARRANGER = auto()
    #: Gives a Transform, which is kept for new data.
    LEARNER = auto()


class Transform(ABC):
    """What a function learned from the fit's rows. It gives each row a value from that row."""

    #: How many of the call's first arguments are its data.
    arity: int = 1
    #: Whether learning from other rows could give a row another value.
    pools_rows: bool = True

    @abstractmethod
    def apply(self, *data: Value) -> Value: ...


@dataclass(frozen=True)
class Function:
    """A built-in function. R's `na.rm` is its Python parameter `na_rm`, and R's dots its *args."""

    implementation: Callable[..., Any]
    kind: Kind
    #: The parameters before the dots, which also match by position or by a prefix.
    leading: tuple[str, ...]
    trailing: tuple[str, ...]
    required: tuple[str, ...]
    has_dots: bool

    def match(self, call: Call) -> tuple[list[Node], dict[str, Node]]:
        """A call's positional arguments (the first, if required, and the dots) and named ones."""
        given = list(zip(call.keywords, call.operands, strict=True))
        exact = {*self.leading, *self.trailing}
        named: dict[str, Node] = {}
        for keyword, node in sorted(given, key=lambda pair: pair[0] not in exact):
            if keyword:
                name = keyword if keyword in exact else self._complete(keyword, named, call, node)
                if named.setdefault(name, node) is not node:
                    raise node.error(f"The argument {name!r} is given twice.")
        unnamed = [node for keyword, node in given if not keyword]
        free = [name for name in self.leading if name not in named]
        named.update(zip(free, unnamed, strict=False))
        dots = unnamed[len(free) :]
        if dots and not self.has_dots:
            raise dots[0].error(f"Too many arguments. {self._usage(call)}")
        for name in self.required:
            if name not in named:
                raise call.error(f"{call.function}() needs the argument {name!r}.")
        first = [named.pop(name) for name in self.required[:1]]
        return first + dots, {name.replace(".", "_"): node for name, node in named.items()}

    def _complete(self, prefix: str, taken: dict[str, Node], call: Call, node: Node) -> str:
        matches = [name for name in self.leading if name.startswith(prefix) and name not in taken]
        if len(matches) > 1:
            raise node.error(f"The argument {prefix!r} could be {' or '.join(matches)}.")
        if not matches:
            nearest = did_you_mean(prefix, self.leading + self.trailing)
            raise node.error(f"Unknown argument {prefix!r}.{nearest} {self._usage(call)}")
        return matches[0]

    def _usage(self, call: Call) -> str:
        parameters = [*self.leading, *["..."] * self.has_dots, *self.trailing]
        return f"The supported form is {call.function}({', '.join(parameters)})."


FUNCTIONS: dict[str, Function] = {}


def _r_name(parameter: str) -> str:
    return parameter if parameter == "ordered_result" else parameter.rstrip("_").replace("_", ".")


def builtin(*names: str, kind: Kind = Kind.ROWWISE) -> Callable[[_Implementation], _Implementation]:
    """Enter a function under R's names for it. An argument left out or NULL is None."""

    def enter(implementation: _Implementation) -> _Implementation:
        parameters = inspect.signature(implementation).parameters.values()
        named = {_r_name(p.name): p for p in parameters if p.kind is not p.VAR_POSITIONAL}
        function = Function(
            implementation,
            kind,
            tuple(name for name, p in named.items() if p.kind is not p.KEYWORD_ONLY),
            tuple(name for name, p in named.items() if p.kind is p.KEYWORD_ONLY),
            tuple(name for name, p in named.items() if p.default is p.empty),
            len(named) < len(parameters),
        )
        FUNCTIONS.update(dict.fromkeys(names, function))
        return implementation

    return enter
