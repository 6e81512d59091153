"""Runs samplers that use a varying number of uniforms, so that each draw must wait for the last.

A sampler is a kernel `(tape, first, second) -> draw` of two parameters, or of one and an unused
one. It runs in Python when the draws are few, and compiled when they are many.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rparity.arrays import FloatArray
from rparity.compiled import compiled, kernel
from rparity.rng.arguments import Parameter
from rparity.rng.twister import BLOCK, Twister, to_uniforms

# Uniforms read ahead of the stream, and a sequence whose one item counts those used.
Tape = tuple[Any, Any]
Sampler = Callable[[Tape, float, float], float]
# Takes a tape's two parts, two arrays of parameters and one for the draws. It draws until the tape
# ends, and returns how many draws it completed and how many uniforms those used.
Loop = Callable[..., tuple[int, int]]

# This many draws take Python about 0.1 s. Fewer do not repay the 0.5 s of loading numba.
MANY_DRAWS = 50_000
# No draw is ever seen to need this many uniforms: it would take some 60 rejections in a row.
_SPARE_UNIFORMS = 256

_already_compiled: set[Loop] = set()


@kernel
def uniform(tape: Tape) -> float:
    """The next uniform. Past its end the tape repeats, and the draw in hand is then discarded."""
    uniforms, used = tape
    position = used[0]
    used[0] = position + 1
    # The remainder by a constant compiles to a mask, where one by the length would be a division.
    return uniforms[position if position < len(uniforms) else position % _SPARE_UNIFORMS]


def sequential_draws(
    sampler: Sampler, source: Twister, count: int, first: Parameter, second: Parameter = 0.0
) -> FloatArray:
    """`count` draws in turn, with the stream left just after the last."""
    return run_loop(_loop_of(sampler), source, count, first, second)


def run_loop(
    loop: Loop, source: Twister, count: int, first: Parameter, second: Parameter
) -> FloatArray:
    """Feed a loop with tapes until it has made `count` draws."""
    if count >= MANY_DRAWS:
        _already_compiled.add(loop)
    draws, done = np.empty(count), 0
    # One value for all draws is written out for one block only, and serves each.
    parameters = [
        np.array(p) if np.ndim(p) else np.full(min(count, BLOCK), p) for p in (first, second)
    ]
    while done < count:
        block = draws[done : done + BLOCK]
        uniforms = to_uniforms(source.peek(2 * len(block) + _SPARE_UNIFORMS))
        these = (values[done:] if len(values) == count else values for values in parameters)
        arrays = uniforms, np.zeros(1, np.intp), *these, block
        if loop in _already_compiled:
            made, used = compiled(loop)(*arrays)
        else:
            # A memoryview yields Python's own numbers, whose arithmetic is faster than NumPy's.
            made, used = loop(*(array.data for array in arrays))
        source.skip(used)
        done += made
    return draws


@cache
def _loop_of(sampler: Sampler) -> Loop:
    """Each sampler has its own loop, since numba cannot cache one that is passed a function."""

    def loop(uniforms: Any, used: Any, first: Any, second: Any, draws: Any) -> tuple[int, int]:
        tape = uniforms, used
        for i in range(len(draws)):
            used_before = used[0]
            draws[i] = sampler(tape, first[i], second[i])
            if used[0] > len(uniforms):
                return i, used_before
        return len(draws), used[0]

    loop.__name__ = sampler.__name__
    return loop
