"""The table of a binomial's cumulative probabilities, against inversion draw by draw."""

import numpy as np
from numpy.testing import assert_array_equal

from rparity.rng import binomial
from rparity.rng.sequential import sequential_draws
from rparity.rng.twister import Twister


def test_the_table_gives_the_draws_of_inversion():
    generator = np.random.default_rng(0)
    for seed in range(200):
        size = float(generator.choice([2, 7, 59, 1000, 2e9]))
        rare = min(0.5, generator.choice([1e-6, 0.3, 5, 29.9]) / size)
        prob = generator.choice([rare, max(1 - rare, 0.5)]) if rare > 1e-15 else rare
        quick, plain = Twister(seed), Twister(seed)
        draws = binomial._from_table(quick, 100, size, prob)
        assert_array_equal(draws, sequential_draws(binomial.binomial, plain, 100, size, prob))
        assert quick.uniforms(1) == plain.uniforms(1)


def test_a_uniform_on_a_boundary_is_left_to_inversion():
    source = Twister(1, np.full(624, 2**30))  # uniforms of 1/4, the chance of no head in 2 tosses
    assert binomial._from_table(source, 1, 2.0, 0.5) is None
    assert source._position == 0
