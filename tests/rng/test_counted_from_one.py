"""A sample of 1..n is known for what it is, and is otherwise an ordinary array."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import rparity as rp
from rparity.errors import InputError
from rparity.rng import refuse_counted_from_one


def is_refused(rows):
    try:
        refuse_counted_from_one("subset", rows)
    except InputError:
        return True
    return False


@pytest.fixture
def drawn():
    return rp.RNG(2).sample(392, 196)


def test_the_refusal_says_what_to_write(drawn):
    with pytest.raises(InputError, match=r"subset was drawn by sample\(\).*sample_rows"):
        refuse_counted_from_one("subset", drawn)


@pytest.mark.parametrize(
    ("items", "refused"),
    [(9, True), (range(1, 10), True), (np.arange(1, 10), True), (range(9), False), ([2, 5], False)],
)
def test_only_draws_from_one_to_n_are_marked(items, refused):
    assert is_refused(rp.RNG(1).sample(items)) == refused


KEEP = {
    "slice": lambda x: x[:100],
    "mask": lambda x: x[x > 5],
    "sort": np.sort,
    "sort in place": lambda x: x.sort() or x,
    "unique": np.unique,
    "negate": lambda x: -x[::2],
    "split": lambda x: np.array_split(x, 5)[2],
    "reshape": lambda x: x.reshape(2, -1)[1],
    "astype": lambda x: x.astype(int),
    "deep copy": copy.deepcopy,
    "sample again": lambda x: rp.RNG(1).sample(x, 50),
    "set difference": lambda x: np.setdiff1d(x, x[:5]),
}
DROP = {
    "less one": lambda x: x - 1,
    "remainder": lambda x: x % 10,
    "argsort": lambda x: x.argsort()[:5],
    "np.argsort": np.argsort,
    "as index": lambda x: np.arange(400)[x],
    "like": lambda x: np.full_like(x, 3),
    "where": lambda x: np.flatnonzero(x > 100),
    "isin": lambda x: np.isin(np.arange(392), x),
    "asarray": np.asarray,
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
}


@pytest.mark.parametrize("name", KEEP | DROP)
def test_picking_keeps_the_mark_and_calculating_drops_it(name, drawn):
    step = (KEEP | DROP)[name]
    want, got = step(np.array(drawn)), step(drawn)
    np.testing.assert_array_equal(got, want, strict=True)
    assert is_refused(got) if name in KEEP else type(got) is np.ndarray


def test_subtracting_in_place_clears_every_view_and_no_copy(drawn):
    alias, view, copied, assigned = drawn, drawn[:100], drawn.copy(), drawn.copy()
    drawn -= 1
    assigned[:] = assigned - 1
    assert not any(map(is_refused, [drawn, alias, view, view.copy(), -view, assigned]))
    assert is_refused(copied)
    np.testing.assert_array_equal(alias, copied - 1)


def test_it_prints_pickles_and_reduces_as_a_plain_array(drawn):
    plain = np.array(drawn)
    assert (repr(drawn), str(drawn)) == (repr(plain), str(plain))
    assert pickle.dumps(drawn) == pickle.dumps(plain)
    for reduce in (np.sum, np.mean, np.median, np.std, np.max, lambda x: x @ x, lambda x: x[0]):
        assert repr(reduce(drawn)) == repr(reduce(plain))


def test_pandas_takes_it_as_a_plain_array(drawn):
    def uses(values):
        frame = pd.DataFrame({"x": values}).assign(y=values)
        return (
            frame,
            frame.groupby("y").sum(),
            pd.Series(values).to_frame(),
            frame.set_index(values),
        )

    for got, want in zip(uses(drawn), uses(np.array(drawn)), strict=True):
        pd.testing.assert_frame_equal(got, want)
