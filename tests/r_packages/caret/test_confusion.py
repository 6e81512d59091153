"""The inputs of `confusion_matrix`. Its numbers and its printout are tested against R."""

import numpy as np
import pandas as pd
import pytest

import rparity as rp
from rparity.r_packages.caret import confusion_matrix, post_resample

GUESS, TRUTH = np.array([0, 0, 1, 1, 1, 0]), np.array([0, 1, 1, 1, 0, 1])


def test_every_kind_of_class_and_table_gives_one_result():
    want = confusion_matrix(GUESS, TRUTH, positive=1)
    assert want.table.to_numpy().tolist() == [[1, 2], [1, 2]]
    for got in (
        confusion_matrix(GUESS == 1, TRUTH == 1, positive=True),
        confusion_matrix([*GUESS, None, 1], [*TRUTH, 1, None], positive="1"),
        confusion_matrix(pd.Categorical(GUESS, [1, 0]), TRUTH * 1.0, positive=1),
        confusion_matrix(pd.crosstab(GUESS, TRUTH), positive=1),
        confusion_matrix([[1, 2], [1, 2]], "1"),
    ):
        pd.testing.assert_series_equal(got.by_class, want.by_class)
        pd.testing.assert_series_equal(got.overall, want.overall)
    assert post_resample(GUESS == 1, TRUTH == 1).to_dict() == {"Accuracy": 0.5, "Kappa": 0}


def test_a_class_that_one_side_lacks_counts_as_zero():
    never = confusion_matrix(pd.crosstab(np.ones(6, int), TRUTH))
    assert never.table.to_numpy().tolist() == [[0, 0], [2, 4]]
    absent = confusion_matrix(pd.Categorical(["a", "b"]), ["b", "b"])
    assert absent.table.to_numpy().tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0.2, 0.9], [0, 1]), {}, "Turn probabilities into classes"),
        ((["Yes", "no"], ["yes", "no"]), {}, "class 'Yes', which is not among"),
        ((GUESS, TRUTH[:3]), {}, "6 values, but reference has 3"),
        (([1, 1], [1, 1]), {}, "at least two classes"),
        ((GUESS,), {}, "Give reference"),
        (([[1, 2, 3], [4, 5, 6]],), {}, "same classes"),
        (([[0.5, 0.1], [0.1, 0.3]],), {}, "must hold counts"),
        ((GUESS, TRUTH), {"positive": "yes"}, "positive must be one of '0', '1'"),
        ((GUESS, TRUTH), {"prevalence": 25}, "from 0 to 1"),
        ((range(3), range(3)), {"prevalence": 0.2}, "a dict with the keys 0, 1, 2"),
        ((range(6000), range(6000)), {}, "limit of 5,000"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(rp.RparityError, match=message):
        confusion_matrix(*arguments, **options)
