"""The smoothers of the chapter 7 lab of An Introduction to Statistical Learning.

`pytest --r-record` on this file records it again.
"""

import numpy as np
import pytest

import rparity as rp
from rparity.testing import assert_matches_r


def test_smoothing_splines_and_local_regression(r_reference):
    code = """
        Wage <- ISLR::Wage
        age.grid <- seq(min(Wage$age), max(Wage$age))
        report <- function(fit) {
          c(fit[c("df", "spar", "lambda", "cv.crit")], list(curve = predict(fit, age.grid)$y))
        }
        fit <- with(Wage, smooth.spline(age, wage, df = 16))
        fit2 <- suppressWarnings(with(Wage, smooth.spline(age, wage, cv = TRUE)))
        local <- lapply(c(0.2, 0.5), function(span) {
          unname(predict(loess(wage ~ age, span = span, data = Wage), data.frame(age = age.grid)))
        })
        list(age = Wage$age, wage = Wage$wage, splines = list(report(fit), report(fit2)),
             local = local)
    """
    want = r_reference(code)
    wage = {"age": want["age"], "wage": want["wage"]}
    grid = np.arange(wage["age"].min(), wage["age"].max() + 1)

    fit = rp.smooth_spline(wage["age"], wage["wage"], df=16)
    with pytest.warns(rp.RparityWarning, match="x has ties"):
        fit2 = rp.smooth_spline(wage["age"], wage["wage"], cv=True)
    reports = [
        {"df": f.df, "spar": f.spar, "lambda": f.lambda_, "cv.crit": f.cv_crit}
        | {"curve": f.predict(grid)}
        for f in (fit, fit2)
    ]
    assert_matches_r(reports, want["splines"])
    assert round(fit2.df, 1) == 6.8  # As in the book.
    local = [rp.loess("wage ~ age", wage, span=span).predict(grid) for span in (0.2, 0.5)]
    assert_matches_r(local, want["local"])
