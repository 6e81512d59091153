import signal

import pytest
from support import reference

import rparity as rp


@pytest.fixture
def mtcars():
    return reference("datasets")["mtcars"]


@pytest.fixture
def auto():
    return rp.datasets.load("Auto")


@pytest.fixture
def hearing_ctrl_c():
    """A shell starts its background jobs with the signal ignored."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)
