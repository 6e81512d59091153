"""What R's `step` prints as it goes: each model, and the scores and tests of its moves."""

from __future__ import annotations

import numpy as np
import pandas as pd

from rparity.display import number
from rparity.formula import update_formula
from rparity.inference.single_terms import Test, add1, drop1
from rparity.inference.tables import anova_text, table_of
from rparity.models.glm.results import GLMFit
from rparity.selection.stepwise.formulas import term_text
from rparity.selection.stepwise.search import ScoredMoves, StepwiseSearch, Visit
from rparity.tails import chi_squared_tail


def model_text(visit: Visit, first: GLMFit) -> str:
    like, aic = first._frame.terms, number(round(visit.aic, 2))
    if visit.move is None:
        return f"Start:  AIC={aic}\n{first.formula}\n"
    return f"\nStep:  AIC={aic}\n{update_formula(like, visit.model.formula(like))}\n"


def moves_text(
    scored: ScoredMoves, search: StepwiseSearch, at: Visit, n: int, tests: pd.DataFrame | None
) -> str:
    """The moves from the best down. `tests` has more columns, with a row for each move."""
    df, changes = (np.append(np.nan, values[1:]) for values in (scored.df, scored.changes))
    columns = {"Df": df, "Deviance": scored.deviances}
    if search.kind == "lm":
        columns = {"Df": df, "Sum of Sq": changes, "RSS": scored.deviances}
    elif at.fitted.theta is not None:
        columns = {"Df": df}
    columns[search.criterion] = scored.aic
    if tests is not None:
        columns |= {name: np.append(np.nan, tests[name]) for name in tests.columns}
    table = table_of(columns, (str(move or "<none>") for move in scored.moves))
    return anova_text(table.iloc[list(scored.ranking(n))])


def single_term_tests(
    scored: ScoredMoves, search: StepwiseSearch, current: GLMFit, test: Test
) -> pd.DataFrame:
    """The columns that `test` adds to `drop1` and `add1`. The drops come first, as the moves do."""
    tables = []
    for adds, function in (False, drop1), (True, add1):
        if terms := [term_text(move.term) for move in scored.moves if move and move.adds == adds]:
            table = function(current, terms, test=test, scale=search.scale).table
            tables.append(table.iloc[1:, list(table.columns).index(search.criterion) + 1 :])
    return pd.concat(tables)


def own_theta_tests(scored: ScoredMoves, k: float) -> pd.DataFrame:
    """As in `stepAIC`, likelihood ratios of negative binomial fits that each have their theta."""
    signs, df = np.array([-1 if move.adds else 1 for move in scored.moves if move]), scored.df[1:]
    statistic = signs * (scored.aic[1:] - scored.aic[0]) + k * df
    return table_of({"LRT": statistic, "Pr(Chi)": chi_squared_tail(statistic, df.astype(float))})
