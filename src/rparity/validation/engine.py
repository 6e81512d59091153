"""The one loop over splits: blocks of bounded memory, progress, threads and joblib's workers."""

from __future__ import annotations

import numbers
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice, starmap
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from rparity import threads
from rparity.arrays import chunks
from rparity.data.splits import Splits
from rparity.errors import InputError, warn
from rparity.models.contract import BLOCK_ELEMENTS, Model, SplitPredictions, Wanted
from rparity.progress import progress

Score = TypeVar("Score")
#: Applies the loss to one model's predictions for a block. It may be a user's code, so it runs on
#: the calling thread, or on the worker that was asked for.
Scorer = Callable[[Model, Splits, SplitPredictions], Score]


class Scored(NamedTuple, Generic[Score]):
    """What one model scored on one block of splits."""

    #: The model's position among those of the run.
    model: int
    splits: int
    score: Score
    warnings: Counter[str]
    extrapolated: int
    chosen: Sequence[tuple[str, ...]] | None


@dataclass(frozen=True, eq=False)
class Run(Generic[Score]):
    """The splits of a run, and what each model scored on them."""

    #: Without their training rows, which take most of a bootstrap's memory.
    splits: Splits
    #: The mean number of training rows.
    training_size: float
    #: For each model, a result for each block of splits.
    blocks: list[list[Scored[Score]]]

    @property
    def scores(self) -> list[list[Score]]:
        """For each model, a score for each block of splits."""
        return [[block.score for block in blocks] for blocks in self.blocks]

    @property
    def warnings(self) -> Counter[str]:
        """Each warning with the number of refits that gave it."""
        warned = (block.warnings for blocks in self.blocks for block in blocks if block.warnings)
        return sum(warned, Counter[str]())

    def chosen(self, model: int) -> list[tuple[str, ...]]:
        """What the model at this position chose in each split; nothing if it makes no choice."""
        return [names for block in self.blocks[model] for names in block.chosen or ()]

    def announce(self, models: Sequence[Model], full_fit: Iterable[str] = ()) -> None:
        """Raise each warning once, with its count. `full_fit` has those of the fit to all rows."""
        for caveat in dict.fromkeys(caveat for model in models for caveat in model.caveats):
            warn(caveat)
        counts, full_fit = self.warnings, list(full_fit)
        for text in dict.fromkeys([*full_fit, *counts]):
            places = ["the fit to all rows"] * (text in full_fit)
            if counts[text]:
                places.append(f"{counts[text]:,} of {len(self.splits) * len(models):,} refits")
            warn(f"In {' and '.join(places)}: {text}.")


def run(
    models: Sequence[Model],
    pieces: Iterable[Splits],
    total: int | None,
    wanted: Wanted,
    scorer: Scorer[Score],
    *,
    n_jobs: int | None = None,
    one_row_each: bool = False,
) -> Run[Score]:
    """Score every model on every split, and keep the results."""
    seen: list[Splits] = []
    trained = 0

    def noted() -> Iterator[Splits]:
        nonlocal trained
        for piece in pieces:
            if piece.train_rows is None:
                trained += piece.n * len(piece) - len(piece.test_rows)
                seen.append(piece)
            else:
                trained += sum(map(len, piece.train_rows))
                seen.append(replace(piece, train_rows=None))
            yield piece

    blocks: list[list[Scored[Score]]] = [[] for _ in models]
    with closing(walk(models, noted(), total, wanted, scorer, n_jobs, one_row_each)) as results:
        for scored in results:
            blocks[scored.model].append(scored)
    if not seen:
        raise InputError("The plan gave no splits.")
    splits = Splits.join(seen)
    return Run(splits, trained / len(splits), blocks)


def walk(
    models: Sequence[Model],
    pieces: Iterable[Splits],
    total: int | None,
    wanted: Wanted,
    scorer: Scorer[Score],
    n_jobs: int | None = None,
    one_row_each: bool = False,
) -> Generator[Scored[Score], None, None]:
    """Yield each model's score for each block of splits, in order, and keep nothing.

    For a model that keeps off threads, `pieces` is read no further ahead than a block needs, so a
    plan that draws as it goes shares the stream with a callback as in R. Blocks depend neither on
    `n_jobs` nor on the threads, and nor do results.
    """
    sizes = [model.splits_per_block(wanted, one_row_each) for model in models]
    teams = _teams(models)
    size = max(sizes)
    if wanted is not Wanted.HELD_OUT and (largest := max(map(len, teams))) > 1:
        size = max(1, min(size, BLOCK_ELEMENTS // (largest * models[0].n)))

    def tasks() -> Iterator[_Task[Score]]:
        for block in _blocks(pieces, size):
            for team in teams:
                members, limit = [models[i] for i in team], sizes[team[0]]
                for part in chunks(len(block), limit):
                    splits = block if len(block) <= limit else block[part]
                    yield _Task(team, members, splits, wanted, scorer)

    at_once = min(model.blocks_at_once() for model in models)
    with (
        threads.alone(n_jobs == 1),
        progress(total and total * len(models), "fit") as advance,
        closing(_execute(tasks(), n_jobs, at_once)) as blocks,
    ):
        for results in blocks:
            yield from results
            advance(results[0].splits * len(results))


def uses_workers(n_jobs: int | None) -> bool:
    """Whether `n_jobs`, or joblib's `parallel_config` if it is None, asks for several workers."""
    if n_jobs is None and ("joblib" not in sys.modules or threads.is_alone()):
        return False
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all; got {n_jobs!r}.")
    if n_jobs == 1:
        return False
    from joblib import effective_n_jobs

    return bool(effective_n_jobs(n_jobs) > 1)


@dataclass(frozen=True, eq=False)
class _Task(Generic[Score]):
    """One block of splits for models that share their work."""

    positions: Sequence[int]
    models: Sequence[Model]
    splits: Splits
    wanted: Wanted
    scorer: Scorer[Score]

    def perform(self) -> list[Scored[Score]]:
        return self.score(self.predict())

    def predict(self) -> list[SplitPredictions]:
        splits, first = self.splits, self.models[0]
        if splits.responses is None:
            return type(first).predict_together(self.models, splits, self.wanted)
        fits = (model.fit_responses(splits.responses) for model in self.models)
        return [SplitPredictions(np.zeros(0), fitted) for fitted in fits]

    def score(self, answers: Sequence[SplitPredictions]) -> list[Scored[Score]]:
        splits = self.splits
        return [
            Scored(
                position,
                len(splits),
                self.scorer(model, splits, answer),
                answer.warnings,
                answer.extrapolated,
                answer.chosen,
            )
            for position, model, answer in zip(self.positions, self.models, answers, strict=True)
        ]


def _execute(
    tasks: Iterator[_Task[Score]], n_jobs: int | None, at_once: int
) -> Generator[list[Scored[Score]], None, None]:
    if uses_workers(n_jobs):
        yield from _execute_on_workers(tasks, n_jobs)
    elif at_once:
        with closing(threads.spread(lambda task: (task, task.predict()), tasks, at_once)) as done:
            yield from starmap(_Task.score, done)
    else:
        yield from map(_Task.perform, tasks)


def _execute_on_workers(
    tasks: Iterator[_Task[Score]], n_jobs: int | None
) -> Iterable[list[Scored[Score]]]:
    from joblib import Parallel, delayed

    try:
        parallel = Parallel(n_jobs, return_as="generator")
    except ValueError:
        return _execute_in_rounds(tasks, n_jobs)
    return parallel(delayed(_perform_on_worker)(task) for task in tasks)


def _execute_in_rounds(
    tasks: Iterator[_Task[Score]], n_jobs: int | None
) -> Iterator[list[Scored[Score]]]:
    """For a backend such as "multiprocessing", which streams no results and pickles no lambda."""
    from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects

    with Parallel(n_jobs) as parallel:
        while batch := list(islice(tasks, 8 * effective_n_jobs(n_jobs))):
            wrapped = (wrap_non_picklable_objects(task, keep_wrapper=False) for task in batch)
            yield from parallel(delayed(_perform_on_worker)(task) for task in wrapped)


def _perform_on_worker(task: _Task[Score]) -> list[Scored[Score]]:
    from joblib import parallel_config

    # The workers fill the machine already. On Dask, an estimator would otherwise spread out again.
    with parallel_config("sequential"):
        return task.perform()


def _teams(models: Sequence[Model]) -> list[list[int]]:
    """The positions of the models, in groups that share their work."""
    teams: list[list[int]] = []
    for position, model in enumerate(models):
        team = next((team for team in teams if models[team[0]].shares_work_with(model)), None)
        if team is None:
            teams.append([position])
        else:
            team.append(position)
    return teams


def _blocks(pieces: Iterable[Splits], size: int) -> Iterator[Splits]:
    """Join small pieces and cut large ones into blocks of at most `size`."""
    waiting: list[Splits] = []
    count = 0
    for piece in pieces:
        implicit = piece.train_rows is None
        if waiting and (count + len(piece) > size or implicit != (waiting[0].train_rows is None)):
            yield Splits.join(waiting)
            waiting, count = [], 0
        if not waiting and len(piece) >= size:
            yield from (piece[part] for part in chunks(len(piece), size))
        else:
            waiting.append(piece)
            count += len(piece)
            if count == size:
                yield Splits.join(waiting)
                waiting, count = [], 0
    if waiting:
        yield Splits.join(waiting)
