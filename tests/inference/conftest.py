"""The data and fits of reference_outputs/inference.R."""

import pytest
from support import reference

import rparity as rp


@pytest.fixture
def r():
    return reference("inference")


@pytest.fixture
def cars(r):
    return r["cars"]


@pytest.fixture
def linear(cars):
    return rp.lm("mpg ~ wt + hp + cyl", cars)


@pytest.fixture
def weighted(cars):
    return rp.lm("mpg ~ wt + hp", cars, weights="gear")


@pytest.fixture
def logistic(cars):
    return rp.glm("am ~ wt", cars, family="binomial")


@pytest.fixture
def gamma(cars):
    return rp.glm("mpg ~ wt + hp", cars, family="Gamma")


@pytest.fixture
def fixed_theta(r):
    return rp.glm("Days ~ Age + Eth", r["quine"], family="negative.binomial(2)")
