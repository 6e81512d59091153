"""Equally likely indices, with and without replacement, under both of R's samplers.

"Rounding" scales a uniform to the range. "Rejection" joins the top 16 bits of successive words,
keeps as many low bits as the range needs, and tries again if the result is too large.
"""

import math

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.rng.arguments import INT_MAX
from rparity.rng.twister import BLOCK, Twister, Words, to_uniforms

# From a larger population, R draws a sample of up to half of it by rejecting repeats.
_LARGEST_POOL = 10**7
# Up to about this many items, as in most calls of cv_glm, a Python loop beats the arrays.
_SMALL_POOL = 1500


def with_replacement(source: Twister, n: int, size: int, rounding: bool) -> IntArray:
    """`size` independent indices below `n`."""
    indices = np.empty(size, np.intp)
    if rounding:
        for block in chunks(size, BLOCK):
            indices[block] = n * _rounding_uniforms(source, n, block.stop - block.start)
        return indices
    bits, done = _bits(n), 0
    while done < size:
        wanted = min(size - done, BLOCK)
        # The expected number of tries and a margin. If they fall short, the loop goes on.
        tries = (wanted << bits) // n + 4 * math.isqrt(wanted) + 8
        candidates = _peek_candidates(source, bits, tries)
        accepted = (candidates < n).nonzero()[0][:wanted]
        source.skip((int(accepted[-1]) + 1 if len(accepted) else tries) * _words_per_try(bits))
        indices[done : done + len(accepted)] = candidates[accepted]
        done += len(accepted)
    return indices


def without_replacement(source: Twister, n: int, size: int, rounding: bool) -> IntArray:
    """`size` distinct indices below `n`.

    Each draw picks a place in a pool and takes its item, and the pool's last item fills the gap.
    """
    if n > _LARGEST_POOL and size <= n / 2:
        return _rejecting_repeats(source, n, size, rounding)
    if rounding:
        return _items_at(n, (np.arange(n, n - size, -1) * source.uniforms(size)).astype(np.intp))
    if n <= _SMALL_POOL:
        return _shuffle_small_pool(source, n, size)
    return _items_at(n, _shrinking_picks(source, n, size))


def indices_with_uniforms(source: Twister, n: int, size: int) -> tuple[IntArray, FloatArray]:
    """`size` indices below `n` by rejection, each followed in the stream by one uniform."""
    indices, uniforms, done = np.empty(size, np.intp), np.empty(size), 0
    bits = _bits(n)
    width = _words_per_try(bits)
    while done < size:
        reach = min((size - done + 4) * (2 * width + 1), BLOCK)
        words = source.peek(reach + width)
        # A try may start at any word, so find what each would give and then walk through them.
        candidates = _candidates(words, bits, reach, 1)
        fits, at, starts = (candidates < n).tobytes(), 0, []
        while at < reach:
            if fits[at]:
                starts.append(at)
                at += 1
            at += width
        kept = np.array(starts[: size - done], np.intp)
        indices[done : done + len(kept)] = candidates[kept]
        uniforms[done : done + len(kept)] = to_uniforms(words[kept + width])
        done += len(kept)
        source.skip(at if done < size else int(kept[-1]) + width + 1)
    return indices, uniforms


def _bits(n: int) -> int:
    # Not the bit length of n - 1: just above a power of two past 2^48, R's logarithm rounds down.
    return math.ceil(math.log2(n))


def _words_per_try(bits: int) -> int:
    return bits // 16 + 1


def _rounding_uniforms(source: Twister, n: int, size: int) -> FloatArray:
    if n <= INT_MAX:
        return source.uniforms(size)
    # One uniform is too coarse for such a range, so a second one refines its top 25 bits.
    pairs = source.uniforms(2 * size)
    return (np.floor(pairs[::2] * 2.0**25) + pairs[1::2]) / 2.0**25


def _peek_candidates(source: Twister, bits: int, tries: int) -> IntArray:
    width = _words_per_try(bits)
    return _candidates(source.peek(tries * width), bits, tries * width, width)


def _candidates(words: Words, bits: int, stop: int, step: int) -> IntArray:
    """What tries give that start at every `step`-th word before `stop`."""
    halves = words >> 16
    candidates = halves[:stop:step]
    for offset in range(1, _words_per_try(bits)):
        candidates = candidates << 16 | halves[offset : stop + offset : step]
    return candidates & ((1 << bits) - 1)


def _rejecting_repeats(source: Twister, n: int, size: int, rounding: bool) -> IntArray:
    """Draw with replacement, and keep each index the first time that it comes."""
    kept = np.empty(0, np.intp)
    seen = np.array([n])  # sorted, and closed by a value that is never drawn
    while len(kept) < size:
        drawn = with_replacement(source, n, size - len(kept), rounding)
        distinct, first = np.unique(drawn, return_index=True)
        places = np.searchsorted(seen, distinct)
        new = seen[places] != distinct
        kept = np.concatenate([kept, drawn[np.sort(first[new])]])
        if len(kept) < size:
            seen = np.insert(seen, places[new], distinct[new])
    return kept


def _shuffle_small_pool(source: Twister, n: int, size: int) -> IntArray:
    """Reject, pick and move in one loop. Picked items gather at the pool's end, last first."""
    pool, left, stop = list(range(n)), n, n - size
    while left > stop:
        tries = 3 * (left - stop) // 2 + 16
        halves = iter((source.peek(tries) >> 16).tolist())
        while left > stop and halves.__length_hint__():
            mask = (1 << (left - 1).bit_length()) - 1
            floor = max((mask + 1) // 2, stop)
            for pick in halves:
                pick &= mask
                if pick < left:
                    left -= 1
                    pool[pick], pool[left] = pool[left], pool[pick]
                    if left == floor:
                        break
        source.skip(tries - halves.__length_hint__())
    return np.fromiter(reversed(pool), np.intp, size)


def _shrinking_picks(source: Twister, n: int, size: int) -> IntArray:
    """Indices below n, n - 1, n - 2 and so on, by rejection."""
    picks, left, stop = np.empty(size, np.intp), n, n - size
    while left > stop:
        # Tries are alike until the pool shrinks to the next power of two.
        bits = _bits(left)
        wanted = left - max((1 << bits) // 2, stop)
        expected = (wanted << bits) // (left - wanted // 2)
        tries = min(expected + wanted // 16 + 3 * math.isqrt(wanted), BLOCK)
        candidates = _peek_candidates(source, bits, tries)
        places = _accepted(left - candidates).nonzero()[0][:wanted]
        source.skip((int(places[-1]) + 1 if len(places) else tries) * _words_per_try(bits))
        picks[n - left : n - left + len(places)] = candidates[places]
        left -= len(places)
    return picks


def _accepted(margins: IntArray) -> BoolArray:
    """Which tries succeed, where one does if fewer than its margin succeeded before it.

    Most succeed or fail whatever came before. The rest pose the same problem, much smaller.
    """
    accepted = margins > np.arange(len(margins))
    rest = (~accepted).nonzero()[0]
    margins = margins[rest] - rest + np.arange(len(rest))
    if len(doubtful := (margins > 0).nonzero()[0]):
        accepted[rest[doubtful]] = _accepted(margins[doubtful])
    return accepted


def _items_at(n: int, picks: IntArray) -> IntArray:
    """The items that successive picks find at these places of the pool. Overwrites `picks`.

    A place holds its own item until it is picked, and then what that step moved in from the end
    of the pool. That end place may itself have been filled by an earlier step, and so on back.
    """
    size = len(picks)
    shift = size.bit_length()
    steps = np.arange(size)
    # For each step, the last step that picked its end place, or -1. The spare entry takes the
    # picks of places that never come to the end.
    filled_by = np.full(size + 1, -1, np.int32)
    keys = n - 1 - picks
    np.maximum.at(filled_by, np.minimum(keys, size, out=keys), steps.astype(np.int32))

    # Sorting brings together the steps that picked one place, in order.
    np.left_shift(picks, shift, out=keys)
    keys |= steps
    keys.sort()
    places = np.right_shift(keys, shift, out=steps)
    earlier = (places[1:] == places[:-1]).nonzero()[0]
    keys &= (1 << shift) - 1
    readers, movers = keys[1:][earlier], keys[earlier]
    while len(readers):
        picks[readers] = n - 1 - movers
        movers = filled_by.take(movers)
        unresolved = (movers >= 0).nonzero()[0]
        readers, movers = readers[unresolved], movers[unresolved]
    return picks
