"""The terms of a statsmodels formula, learned again from any rows by the engine that made them.

Such a formula is the user's own Python, which patsy or formulaic has run already.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy
import patsy.builtins
from patsy.categorical import categorical_to_int

from rparity.arrays import FloatArray
from rparity.data.factors import Factor
from rparity.formula.basis_columns import b_splines

#: What a formula reads, by name: each has a value for every row.
RowValues = Mapping[str, Any]
_BUILT_IN = vars(patsy.builtins)
_VECTORS = (list, np.ndarray, pd.Series, pd.DataFrame, pd.Categorical)


@dataclass(frozen=True, eq=False)
class PatsyTerms:
    """patsy's terms as code, because its own objects refuse to be sent to a worker."""

    terms: list[list[str]]
    namespace: dict[str, Any]
    #: The calls that sum rows up, such as `x.mean()`, by the names that replace them in `terms`.
    summaries: dict[str, str]
    learns: bool

    @classmethod
    def of(cls, info: patsy.DesignInfo, frame: pd.DataFrame) -> tuple[PatsyTerms, RowValues]:
        namespace, columns = {}, _columns_of(frame)
        for factor, known in info.factor_infos.items():
            outside = known.state["eval_env"].namespace
            for name in _names_in(ast.parse(factor.code)) - columns.keys():
                value = outside.get(name)
                if isinstance(value, _VECTORS) and np.shape(value)[:1] == (len(frame),):
                    columns[name] = value
                elif value is patsy.bs:
                    namespace[name] = _extended_bs
                # patsy's own functions are not kept, because they do not pickle on every Python.
                elif name in outside and value is not _BUILT_IN.get(name):
                    namespace[name] = value
        finder = _SummaryFinder(
            patsy.EvalEnvironment([columns, namespace, _BUILT_IN]), columns, len(frame)
        )
        codes = {f: ast.unparse(finder.visit(ast.parse(f.code))) for f in info.factor_infos}
        terms = [[codes[factor] for factor in term.factors] for term in info.terms]
        stateful = any(known.state["transforms"] for known in info.factor_infos.values())
        return cls(terms, namespace, finder.found, stateful or bool(finder.found)), columns

    def learn(self, training: RowValues) -> Callable[[RowValues], FloatArray]:
        """A function from any rows to their design matrix."""
        scope = patsy.EvalEnvironment([training, self.namespace, _BUILT_IN])
        learned = {name: scope.eval(code) for name, code in self.summaries.items()}
        terms = [patsy.Term(map(patsy.EvalFactor, term)) for term in self.terms]
        scope = patsy.EvalEnvironment([learned, self.namespace])
        infos = patsy.design_matrix_builders([terms], lambda: iter([training]), scope)
        return lambda rows: np.asarray(patsy.build_design_matrices(infos, rows, "raise")[0])

    @staticmethod
    def factors(info: patsy.DesignInfo, rows: RowValues) -> dict[str, Factor]:
        """The categorical variables that are not logical."""
        found = {}
        for factor, known in info.factor_infos.items():
            if known.type == "categorical" and not _is_logical(known.categories):
                values = factor.eval(known.state, rows)
                codes = categorical_to_int(values, known.categories, patsy.NAAction())
                found[factor.name()] = _factor(codes, known.categories)
        return found


@dataclass(frozen=True, eq=False)
class FormulaicTerms:
    """formulaic's terms, without what they learned."""

    spec: Any
    learns: bool

    @classmethod
    def of(cls, spec: Any, frame: pd.DataFrame) -> tuple[FormulaicTerms, RowValues]:
        blank = spec.update(structure=None, transform_state={}, encoder_state={})
        return cls(blank, any(spec.transform_state.values())), _columns_of(frame)

    def learn(self, training: RowValues) -> Callable[[RowValues], FloatArray]:
        """A function from any rows to their design matrix."""
        from formulaic.transforms import basis_spline  # type: ignore[import-untyped]

        extended = functools.partial(basis_spline, extrapolation="extend")
        context = {"bs": functools.update_wrapper(extended, basis_spline)}
        blank = self.spec.update(transform_state={}, encoder_state={})
        spec = blank.get_model_matrix(pd.DataFrame(training), context).model_spec
        spec = spec.update(na_action="raise")
        return lambda rows: np.asarray(spec.get_model_matrix(pd.DataFrame(rows), context), float)

    @staticmethod
    def factors(spec: Any, rows: RowValues) -> dict[str, Factor]:
        """The categorical variables that are not logical."""
        import formulaic  # type: ignore[import-untyped]
        from formulaic.parser.types import Term  # type: ignore[import-untyped]

        found = {}
        for factor in spec.factor_contrasts:
            alone = formulaic.Formula([Term([factor])])
            dummies = alone.get_model_matrix(pd.DataFrame(rows), ensure_full_rank=False)
            if not _is_logical(levels := dummies.model_spec.factor_contrasts[factor].levels):
                found[str(factor)] = _factor(np.asarray(dummies).argmax(axis=1), levels)
        return found


class _SummaryFinder(ast.NodeTransformer):
    """Puts a name for each call that turns columns into other than a value a row."""

    def __init__(self, scope: patsy.EvalEnvironment, columns: RowValues, n: int) -> None:
        self.scope, self.columns, self.n = scope, columns, n
        self.found: dict[str, str] = {}

    def visit_Call(self, node: ast.Call) -> ast.AST:
        # A call that cannot run alone is left to the check that terms go row by row.
        with suppress(Exception):
            value = np.asarray(self.scope.eval(code := ast.unparse(node)))
            reads_rows = _names_in(node) & {"Q", *self.columns}
            if reads_rows and value.dtype.kind in "biuf" and value.shape[:1] != (self.n,):
                self.found[name := f"learned_from_rows_{len(self.found)}"] = code
                return ast.Name(name)
        return self.generic_visit(node)


class _ExtendedBS:
    """patsy's `bs`, but with end pieces that go on past the boundary knots, as R's do."""

    def memorize_chunk(
        self,
        x: Any,
        df: int | None = None,
        knots: Any = None,
        degree: int = 3,
        include_intercept: bool = False,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
    ) -> None:
        if knots is None and df is not None:
            knots = np.quantile(x, np.linspace(0, 1, df - degree - include_intercept + 2)[1:-1])
        low = np.min(x) if lower_bound is None else lower_bound
        high = np.max(x) if upper_bound is None else upper_bound
        self.settings = tuple(np.sort(knots)), (low, high), degree, include_intercept

    def memorize_finish(self) -> None:
        """All rows come in one chunk."""

    def transform(self, x: Any, *args: Any, **kwargs: Any) -> FloatArray:
        return b_splines(np.ravel(x).astype(float), *self.settings)


_extended_bs = patsy.stateful_transform(_ExtendedBS)


def _columns_of(frame: pd.DataFrame) -> dict[Any, Any]:
    return dict(frame.items())


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _is_logical(levels: Any) -> bool:
    return all(isinstance(level, bool | np.bool_) for level in levels)


def _factor(codes: Any, levels: Any) -> Factor:
    return Factor(np.asarray(codes, dtype=np.intp), tuple(map(str, levels))).drop_unused()
