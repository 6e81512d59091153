"""What the table of R's functions says of each substitute for a function that we leave out."""

import numpy as np
import pytest
import sklearn
import statsmodels.formula.api as smf
from scipy import special, stats
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import BaggingRegressor
from sklearn.tree import DecisionTreeRegressor
from statsmodels.gam.api import BSplines, GLMGam
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from support import reference

from rparity.r_names import LEFT_OUT
from rparity.testing import assert_matches_r

R = reference("left_out")
d, counts = R["data"], R["counts"].astype(int)
a, b, c = (d.y[d.g == level].to_numpy() for level in "abc")
columns, predictors = d[["x", "z", "y"]], d[["x", "z"]]


def statistic_and_p(result):
    return [result.statistic, result.pvalue]


def with_interval(result):
    return [*statistic_and_p(result), *result.confidence_interval()]


def rank_sums():
    exact = stats.mannwhitneyu(a, b, method="exact")
    tied = stats.mannwhitneyu(a.round(), b.round(), method="asymptotic")
    return statistic_and_p(exact) + statistic_and_p(tied)


def binomial():
    result = stats.binomtest(12, 40, 0.4)
    return [result.pvalue, *result.proportion_ci()]


def components():
    pca = PCA().fit(columns)
    return [*np.sqrt(pca.explained_variance_), *np.abs(pca.components_).ravel()]


def fitted(regressor):
    return regressor.fit(predictors, d.y).predict(predictors)


def additive():
    spline = BSplines(d[["z"]], df=[10], degree=[3])
    model = GLMGam.from_formula("y ~ x", d, smoother=spline, alpha=[1e-3])
    model.fit()
    penalty = model.select_penweight(criterion="gcv", method="nm", disp=False)[0]
    return GLMGam.from_formula("y ~ x", d, smoother=spline, alpha=penalty).fit().fittedvalues


def mixed():
    fit = smf.mixedlm("y ~ x", d, groups="id").fit()
    return [*fit.fe_params, np.sqrt(fit.scale)]


def cox():
    fit = smf.phreg("time ~ x + z", d, status="event", ties="efron").fit()
    return [*fit.params, *fit.bse]


TRIALS = {
    "t.test": lambda: with_interval(stats.ttest_ind(a, b, equal_var=False)),
    "wilcox.test": rank_sums,
    "chisq.test": lambda: statistic_and_p(stats.chi2_contingency(counts)),
    "fisher.test": lambda: stats.fisher_exact(counts).pvalue,
    "mcnemar.test": lambda: statistic_and_p(mcnemar(counts, exact=False)),
    "binom.test": binomial,
    "cor.test": lambda: with_interval(stats.pearsonr(d.x, d.y)),
    "shapiro.test": lambda: statistic_and_p(stats.shapiro(d.y)),
    "ks.test": lambda: statistic_and_p(stats.ks_2samp(a, b)),
    "kruskal.test": lambda: statistic_and_p(stats.kruskal(a, b, c)),
    "bartlett.test": lambda: statistic_and_p(stats.bartlett(a, b, c)),
    "TukeyHSD": lambda: stats.tukey_hsd(a, b, c).pvalue[np.triu_indices(3, 1)],
    "p.adjust": lambda: np.ravel([multipletests(R["p"], method=m)[1] for m in ("holm", "fdr_bh")]),
    "prcomp": components,
    "princomp": lambda: np.sqrt(PCA().fit(columns).explained_variance_ * (len(d) - 1) / len(d)),
    "rpart": lambda: fitted(
        DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7, ccp_alpha=np.var(d.y) / 100)
    ),
    "bagging": lambda: fitted(BaggingRegressor(n_estimators=25, random_state=1)),
    "gam": additive,
    "lmer": mixed,
    "lme": lambda: mixed()[:2],
    "coxph": cox,
}
DISCRIMINANTS = {"lda": LinearDiscriminantAnalysis, "qda": QuadraticDiscriminantAnalysis}
VERDICTS = {name.split("::")[1]: digits for name, (_, digits) in LEFT_OUT.items()}


def test_every_substitute_has_a_trial():
    # The references do not depend on randomForest. Like bagging, it differs by its draws.
    assert set(VERDICTS) - {"randomForest"} == {*TRIALS, *DISCRIMINANTS} == set(R["results"])


@pytest.mark.parametrize("name", TRIALS)
def test_the_table_says_whether_a_substitute_gives_rs_digits(name):
    got, want = np.asarray(TRIALS[name]()), R["results"][name]
    if VERDICTS[name].startswith("Yes"):
        assert_matches_r(got, want)
        return
    assert VERDICTS[name].startswith("No")
    assert not np.allclose(got, want, rtol=1e-7, atol=0)
    if "five or six digits" in VERDICTS[name]:
        assert_matches_r(got, want, rtol=1e-5)
    else:
        assert np.corrcoef(got, want)[0, 1] > 0.9


@pytest.mark.parametrize("name", DISCRIMINANTS)
def test_discriminant_analysis_depends_on_scikit_learns_divisor(name):
    got = DISCRIMINANTS[name]().fit(columns, d.g).predict_proba(columns)
    want = R["results"][name]
    if not np.allclose(got, want, rtol=1e-7, atol=0):
        assert not sklearn.__version__.startswith("1.7.")
        model = DISCRIMINANTS[name]().fit(columns, d.g)
        if name == "lda":
            # The classes are of one size, so only the divisor scales the log odds.
            got = special.softmax(model.decision_function(columns) * (len(d) - 3) / len(d), axis=1)
        else:
            model.scalings_ = [each * len(a) / (len(a) - 1) for each in model.scalings_]
            got = model.predict_proba(columns)
    assert_matches_r(got, want)
