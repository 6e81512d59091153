"""anova of loess fits."""

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r


@pytest.fixture
def fits():
    return [rp.loess("y ~ z", rp.datasets.load("cholost"), span=s) for s in (0.9, 0.5, 0.25)]


def test_two_fits(fits):
    result = rp.anova(*fits[:2])
    for name, column in reference("loess")["anova"]["first"].items():
        assert_matches_r(result.table[name].to_numpy(), column)
    assert "Model 2: y ~ z, span 0.5, degree 2" in str(result)
    assert_matches_r(rp.anova(*fits[1::-1]).p_value, result.p_value)


def test_each_of_three_fits_is_tested_on_its_own_degrees_of_freedom(fits):
    # R pairs them with the wrong rows. The last step shares its scale with R's test of that pair.
    result, want = rp.anova(*fits), reference("loess")["anova"]["second"]
    assert_matches_r(result.f_value[2], want["F-value"][1])
    assert_matches_r(result.p_value[2], want["Pr(>F)"][1])
    assert_matches_r(result.df_numerator[1], rp.anova(*fits[:2]).df_numerator[1])


def test_a_fit_against_itself_has_no_test(fits):
    assert np.isnan(rp.anova(fits[0], fits[0]).p_value).all()


def test_refusals(fits):
    data = rp.datasets.load("cholost")
    with pytest.raises(rp.InputError, match="at least two fits"):
        rp.anova(fits[0])
    with pytest.raises(rp.InputTypeError, match="got LMFit"):
        rp.anova(fits[0], rp.lm("y ~ z", data))
    with pytest.raises(rp.InputError, match=r"model 2 \(y ~ z, 163 rows\) differs"):
        rp.anova(fits[0], rp.loess("y ~ z", data[1:]))
    with pytest.raises(rp.InputError, match='statistics="none"'):
        rp.anova(fits[0], rp.loess("y ~ z", data, statistics="none"))
