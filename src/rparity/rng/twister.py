"""The Mersenne Twister as R seeds it, as a stream of 32-bit words that can be read ahead."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rparity.arrays import AnyArray, FloatArray, chunks

Words = NDArray[np.int64]

# Long jobs work on this many draws at a time, which keeps their arrays in the cache.
BLOCK = 1 << 14

_STATE_SIZE = 624
_WORD_TO_UNIFORM = 2.0**-32
# R's uniforms are never 0: in its place it returns half of 1 / (2^32 - 1).
_SMALLEST_UNIFORM = 0.5 * 2.328306437080797e-10

# R fills the state from s -> 69069 s + 1 (mod 2^32), less its first 51 values. The k-th value is
# 69069^k s + (69069^(k-1) + ... + 1).
_powers = np.cumprod(np.array([1] + [69069] * (51 + _STATE_SIZE), np.uint32), dtype=np.uint32)
_SEED_FACTORS = _powers[52:]
_SEED_OFFSETS = np.cumsum(_powers, dtype=np.uint32)[51:-1]
_NO_WORDS: Words = np.empty(0, np.int64)


class _Engine(threading.local):
    """One NumPy generator a thread, lent to each stream in turn: building one takes too long."""

    def __init__(self) -> None:
        self.bits = np.random.MT19937(0)
        self.stopped_after: Words | None = None


_engine = _Engine()


class Twister:
    """A position in the stream. Its buffer is never written to, so copies can share it."""

    def __init__(self, seed: int, buffer: Words = _NO_WORDS, position: int = 0) -> None:
        self._seed = seed
        self._buffer = buffer
        self._position = position

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy needs only the unread words, and the last 624, which hold the state.
        start = max(min(self._position, len(self._buffer) - _STATE_SIZE), 0)
        return Twister, (self._seed, self._buffer[start:], self._position - start)

    def peek(self, count: int) -> Words:
        """The next words, without using them up. The caller must not write to them."""
        if self._position + count > len(self._buffer):
            self._refill(count)
        return self._buffer[self._position : self._position + count]

    def skip(self, count: int) -> None:
        """Use up words that were peeked at."""
        self._position += count

    def uniforms(self, count: int) -> FloatArray:
        """The next uniforms."""
        values = np.empty(count)
        for block in chunks(count, BLOCK):
            values[block] = to_uniforms(self.peek(block.stop - block.start))
            self.skip(block.stop - block.start)
        return values

    def _refill(self, count: int) -> None:
        bits, unread = _engine.bits, self._buffer[self._position :]
        in_step, _engine.stopped_after = _engine.stopped_after is self._buffer, None
        if not in_step:
            key = self._state_after_buffer()
            bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _STATE_SIZE}}
        # A stream that is already in use is likely to be asked for more.
        least = 8 * _STATE_SIZE if len(self._buffer) else _STATE_SIZE
        fresh = bits.random_raw(max(count - len(unread), least)).view(np.int64)
        self._buffer, self._position = np.concatenate([unread, fresh]) if len(unread) else fresh, 0
        _engine.stopped_after = self._buffer

    def _state_after_buffer(self) -> Any:
        if not len(self._buffer):
            return (_SEED_FACTORS * np.uint32(self._seed % 2**32) + _SEED_OFFSETS).tolist()
        # The state is the last 624 outputs with their tempering undone (Matsumoto and Nishimura
        # 1998, whose masks these are).
        state: AnyArray = self._buffer[-_STATE_SIZE:].astype(np.uint32)
        state ^= state >> 18
        state ^= (state << 15) & 0xEFC60000
        tempered = state
        for _ in range(4):
            state = tempered ^ ((state << 7) & 0x9D2C5680)
        return (state ^ (state >> 11) ^ (state >> 22)).tolist()


def to_uniforms(words: Words) -> FloatArray:
    """The uniforms that R makes of these words."""
    values = words.astype(np.float64)
    values *= _WORD_TO_UNIFORM
    return np.maximum(values, _SMALLEST_UNIFORM, out=values)
