import pytest

import rparity as rp


@pytest.fixture
def auto():
    """Auto with two classes in `thrifty`, and three in `origin`."""
    data = rp.datasets.load("Auto").drop(columns="name").iloc[::3].reset_index(drop=True)
    return data.assign(
        thrifty=data.mpg.gt(23).map({True: "yes", False: "no"}),
        origin=data.origin.astype(int).astype("category"),
    )
