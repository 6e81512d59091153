"""The walk from model to model: at each, score every move and take the best."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.errors import FitError
from rparity.formula.terms import Term
from rparity.inference.aic import AICKind, candidate_aic, extracted_aic
from rparity.inference.marginality import addable, droppable
from rparity.selection.stepwise.formulas import Move, TermList
from rparity.selection.stepwise.neighbours import CandidateFits, VisitedFit
from rparity.selection.stepwise.training import TrainingSet

#: R ends the search at a fit whose AIC is this much above the last one's.
_RISE = 1e-7
#: AICs that agree to this share of their size and of n differ by rounding, so the first one wins.
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class Visit:
    """A model on the path, with the move that led to it."""

    move: Move | None
    model: TermList
    fitted: VisitedFit
    #: R's `extractAIC`.
    aic: float
    #: Whether the move raised the AIC. R ends at such a model, but leaves it out of its table.
    overshot: bool = False


@dataclass(frozen=True, eq=False)
class ScoredMoves:
    """The moves from a model, and their scores. None, which comes first, is to stay."""

    moves: list[Move | None]
    #: The degrees of freedom that a move takes or gives, and the deviance that it changes.
    df: IntArray
    changes: FloatArray
    deviances: FloatArray
    aic: FloatArray

    def __add__(self, other: ScoredMoves) -> ScoredMoves:
        arrays = zip(self._arrays, other._arrays, strict=True)
        return ScoredMoves(self.moves + other.moves[1:], *(np.append(a, b[1:]) for a, b in arrays))

    @property
    def _arrays(self) -> tuple[IntArray, FloatArray, FloatArray, FloatArray]:
        return self.df, self.changes, self.deviances, self.aic

    def ranking(self, n: int) -> Iterator[int]:
        """The moves from the best down, without moves that change nothing or have no fit."""
        aic = np.where(self.df == 0, np.nan, self.aic)
        aic[0] = self.aic[0]
        while (lowest := np.fmin.reduce(aic)) == lowest:
            tie = _TIE * (n + abs(lowest)) if np.isfinite(lowest) else 0.0
            yield (best := int(np.argmax(aic <= lowest + tie)))
            aic[best] = np.nan


#: Called with the path so far: on reaching a model, and again with the moves from it.
Watcher = Callable[[list[Visit], ScoredMoves | None], None]


@dataclass(frozen=True, eq=False)
class StepwiseSearch:
    """Everything about a search but its rows."""

    start: TermList
    #: None where the search may not drop terms, or may not add them.
    lower: tuple[Term, ...] | None
    upper: tuple[Term, ...] | None
    kind: AICKind
    k: float
    scale: float
    steps: int
    #: Whether to score exactly even the moves that are sure to lose, as a trace must.
    scores_all: bool = False

    @property
    def criterion(self) -> str:
        """Its name in R's tables."""
        return "Cp" if self.kind == "lm" and self.scale else "AIC"

    def run(self, training: TrainingSet, watch: Watcher = lambda *_: None) -> list[Visit]:
        """The path, from the first model to the chosen one."""
        path = [self._visit(training, None, self.start, None)]
        if not np.isfinite(path[0].aic):
            raise FitError(_no_aic(training, path[0]))
        watch(path, None)
        while len(path) <= self.steps and not path[-1].overshot:
            if (move := self._best_move(training, path, watch)) is None:
                break
            path.append(self._visit(training, move, path[-1].model.after([move]), path[-1]))
            watch(path, None)
        return path

    def _visit(
        self, training: TrainingSet, move: Move | None, model: TermList, last: Visit | None
    ) -> Visit:
        fitted = training.fit(model, None if last is None else last.fitted.theta)
        own = fitted.aic
        if fitted.theta is not None:
            own -= 2  # MASS charges nothing for theta here.
        elif self.kind == "gaussian" and training.specification.family.is_linear:
            own = training.gaussian_aic(fitted)
        used = training.n - training.n_weighted + fitted.rank
        aic = extracted_aic(self.kind, fitted.deviance, own, training.n, used, self.k, self.scale)
        return Visit(move, model, fitted, aic, last is not None and aic >= last.aic + _RISE)

    def _best_move(self, training: TrainingSet, path: list[Visit], watch: Watcher) -> Move | None:
        at, scored = path[-1], None
        if self.lower is not None and (terms := droppable(at.model.terms, self.lower)):
            scored = self._scored(training, at, False, terms)
            # A term that the others span goes first, whatever else could be gained.
            if len(aliased := np.flatnonzero(scored.df[1:] == 0)):
                return scored.moves[aliased[-1] + 1]
        if self.upper is not None and (terms := addable(at.model.terms, self.upper)):
            additions = self._scored(training, at, True, terms)
            scored = additions if scored is None else scored + additions
        if scored is None:
            return None
        watch(path, scored)
        return scored.moves[next(scored.ranking(training.n), 0)]

    def _scored(
        self, training: TrainingSet, at: Visit, adds: bool, terms: Sequence[Term]
    ) -> ScoredMoves:
        moves, own = [Move(adds, term) for term in terms], at.fitted
        if own.theta is None:
            price = None if self.scores_all else self.k * (self.scale or own.dispersion)
            deviances, ranks, _ = training.moving(at.model, terms, adds, price)
            aic = candidate_aic(
                self.kind, deviances, ranks, training.n, self.k, self.scale, own.dispersion, at.aic
            )
        else:
            found = training.estimating_theta([at.model.after([m]) for m in moves], own.theta)
            deviances, ranks, aic = self._with_own_thetas(found, at)
        # MASS passes over an addition that it cannot fit. R stops at any other such move.
        if np.isnan(deviances).any() and not (adds and own.theta is not None):
            move = moves[int(np.isnan(deviances[1:]).argmax())]
            raise FitError(
                f"step found no valid coefficients for the move {move}: the fitted means leave "
                f"the range of the {training.specification.family} family. R stops here too. Keep "
                "that term out of the search with scope=, or choose another link."
            )
        sign = 1 if adds else -1
        changes = sign * (deviances[0] - deviances)
        return ScoredMoves([None, *moves], sign * (ranks - ranks[0]), changes, deviances, aic)

    def _with_own_thetas(
        self, found: CandidateFits, at: Visit
    ) -> tuple[FloatArray, IntArray, FloatArray]:
        assert found.log_liks is not None
        own_log_lik = at.fitted.rank + 1 - at.fitted.aic / 2
        rise = self.k * (found.ranks - at.fitted.rank) - 2 * (found.log_liks - own_log_lik)
        deviances = np.append(at.fitted.deviance, found.deviances)
        return deviances, np.append(at.fitted.rank, found.ranks), at.aic + np.append(0.0, rise)


def _no_aic(training: TrainingSet, first: Visit) -> str:
    if np.isnan(first.aic) and not training.specification.family.has_likelihood:
        return (
            f"The {training.specification.family.name} family has no AIC, so step cannot choose. "
            'Use the family without "quasi", or compare terms with drop1(fit, test="F").'
        )
    if first.aic == np.inf:
        return "The AIC is infinite, as when poisson counts are not whole numbers. Round them."
    return (
        f"The first model, with {first.fitted.rank} coefficients for {training.n_weighted} rows, "
        "fits exactly, so it has no AIC. Start from a smaller one, and give the rest as scope=."
    )
