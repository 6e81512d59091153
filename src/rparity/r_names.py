"""Each R function with its counterpart here, and the error that answers an R name.

`python -m rparity.r_names > docs/r-functions.md` writes the manual's table from this data.
"""

import functools
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

_DRAWS = "rbeta rbinom rchisq rexp rgamma rlnorm rmultinom rnbinom rnorm rt runif rweibull"
_FITS = "add1 anova drop1 glm lm loess lowess lsfit"

#: R's function, with its package, and what to write in its place.
OURS = {
    **{f"stats::{name}": f"`rp.{name}`" for name in f"{_DRAWS} {_FITS}".split()},
    "base::cut": '`cut` in a formula. For counts, `rp.model_matrix("~ 0 + cut(x, 4)", d).sum()`',
    "base::load": "`rp.read_data`",
    "base::plot": "`fit.plot()`",
    "base::readRDS": "`rp.read_data`",
    "base::RNGkind": '`rp.set_seed(1, sample_kind="Rounding")`, or a private stream from `rp.RNG`',
    "base::sample": "`rp.sample`. To pick rows, `rp.sample_rows`, which counts from 0",
    "base::sample.int": "`rp.sample`",
    "base::set.seed": "`rp.set_seed`",
    "base::summary": "`fit.summary()`",
    "boot::boot": "`rp.boot`",
    "boot::boot.array": "The method `array()` of what `rp.boot` returns",
    "boot::boot.ci": "`rp.boot_ci`",
    "boot::cv.glm": "`rp.cv_glm`",
    "bootstrap::bootpred": "`rp.bootpred`",
    "bootstrap::crossval": "`rp.crossval`",
    "car::ncvTest": "`rp.ncv_test`",
    "car::outlierTest": "`rp.outlier_test`",
    "car::vif": "`rp.vif`",
    "caret::confusionMatrix": "`rp.caret.confusion_matrix`",
    "caret::createDataPartition": "`rp.caret.create_data_partition`",
    "caret::createFolds": "`rp.caret.create_folds`",
    "caret::createMultiFolds": "`rp.caret.create_multi_folds`",
    "caret::createResample": "`rp.caret.create_resample`",
    "caret::defaultSummary": "`rp.caret.default_summary`",
    "caret::MAE": "`rp.metrics.mae(y, yhat)`, with the response first",
    "caret::postResample": "`rp.caret.post_resample`",
    "caret::resamples": "`resample.describe()` of each `train` result. `rp.compare` gives paired "
    "differences",
    "caret::RMSE": "`rp.metrics.rmse(y, yhat)`, with the response first",
    "caret::train": "`rp.caret.train`",
    "caret::trainControl": "`rp.caret.train_control`",
    "caret::twoClassSummary": "`rp.caret.two_class_summary`",
    "caret::varImp": "`rp.caret.var_imp`",
    "foreign::read.dta": "`rp.read_data`",
    "glmnet::cv.glmnet": "`rp.cv_glmnet`",
    "glmnet::glmnet": "`rp.glmnet`",
    "ipred::errorest": '`rp.assess(fit, rp.bootstrap(200), loss="zero_one").err632plus`. '
    "It draws the resamples of `bootpred`, not ipred's",
    "leaps::regsubsets": "`rp.regsubsets`",
    "lmtest::bptest": "`rp.bptest`",
    "lmtest::coefci": "`rp.coefci`",
    "lmtest::coeftest": "`rp.coeftest`",
    "lmtest::lrtest": "`rp.anova` for GLMs of one family. For a poisson against a negative "
    "binomial fit, the statistic is twice the difference in `fit.log_lik`",
    "MASS::glm.nb": "`rp.glm_nb`",
    "MASS::mvrnorm": "`rp.mvrnorm`",
    "MASS::stepAIC": "`rp.step(fit).best_fit`",
    "pROC::auc": "`rp.metrics.auc`",
    "pROC::coords": "`rp.threshold_curve(y, score).youden` is pROC's best threshold",
    "pROC::roc": '`rp.threshold_curve(y, score)`, which is `roc` with `direction = "<"`',
    "readxl::read_excel": '`rp.read_data(path, name="sheet")`',
    "rms::calibrate": "`rp.rms.calibrate`",
    "rms::lrm": '`rp.glm(formula, d, family="binomial")`, for two classes',
    "rms::ols": "`rp.lm`",
    "rms::rcs": "`ns(x, knots = ..., Boundary.knots = ...)` in the formula, at the knots that rms "
    "chose. The predictions are R's, but the coefficients differ",
    "rms::val.prob": "`rp.metrics.auc`, `rp.metrics.calibration_intercept` and "
    "`rp.metrics.calibration_slope`",
    "rms::validate": "`rp.rms.validate`",
    "rsample::analysis": "`rp.rsample.analysis`",
    "rsample::assessment": "`rp.rsample.assessment`",
    "rsample::initial_split": "`rp.rsample.initial_split`",
    "rsample::testing": "`rp.rsample.testing`",
    "rsample::training": "`rp.rsample.training`",
    "rsample::vfold_cv": "`rp.rsample.vfold_cv`",
    "sandwich::sandwich": '`rp.vcov_hc(fit, "HC0")`',
    "sandwich::vcovCL": "`rp.vcov_cl`",
    "sandwich::vcovHC": "`rp.vcov_hc`",
    "splines::bs": '`bs` in a formula. For the basis, `rp.model_matrix("~ 0 + bs(x, 5)", d)`',
    "splines::ns": '`ns` in a formula. For the basis, `rp.model_matrix("~ 0 + ns(x, 4)", d)`',
    "stats::AIC": "`fit.aic`",
    "stats::aov": "`rp.anova(rp.lm(formula, d))`, for a model without `Error()`",
    "stats::BIC": "`fit.bic`",
    "stats::coef": "`fit.coefficients`",
    "stats::confint": "`fit.confint()`",
    "stats::confint.default": '`fit.confint(method="wald")`',
    "stats::cooks.distance": "`fit.cooks_distance`",
    "stats::deviance": "`fit.deviance`",
    "stats::df.residual": "`fit.df_residual`",
    "stats::dfbetas": "`fit.dfbetas`",
    "stats::dffits": "`fit.dffits`",
    "stats::fitted": "`fit.fitted`",
    "stats::formula": "`fit.formula`",
    "stats::glm.control": '`rp.glm(formula, d, control={"maxit": 50})`',
    "stats::hatvalues": "`fit.hatvalues`",
    "stats::loess.control": 'Keywords, as in `rp.loess(formula, d, surface="direct")`',
    "stats::logLik": "`fit.log_lik`",
    "stats::model.matrix": "`rp.model_matrix(formula, d)`, or `fit.model_matrix`",
    "stats::nobs": "`fit.df_residual + fit.rank`. `fit.n` also counts rows of weight 0",
    "stats::poly": '`poly` in a formula. For the basis, `rp.model_matrix("~ 0 + poly(x, 3)", d)`',
    "stats::predict": "`fit.predict(new)`",
    "stats::resid": "`fit.residuals()`",
    "stats::residuals": "`fit.residuals()`",
    "stats::rpois": "`rp.rpois(n, lambda_)`",
    "stats::rstandard": "`fit.rstandard`",
    "stats::rstudent": "`fit.rstudent`",
    "stats::smooth.spline": "`rp.smooth_spline`",
    "stats::step": "`rp.step(fit).best_fit`",
    "stats::update": '`fit.update(". ~ . + x")`',
    "stats::vcov": "`fit.vcov`",
    "utils::data": "`rp.datasets.load` for the sets in `rp.datasets.names()`. Save any other "
    "from R with `saveRDS`, and read it with `rp.read_data`",
    "utils::read.csv": "`rp.read_data`",
    "utils::read.table": "`rp.read_data`",
}

_DIVISOR = (
    "scikit-learn 1.7 gives R's probabilities. 1.9 divides the variances by the number of rows, "
    "which changes them"
)
_MIXED = '`statsmodels.formula.api.mixedlm("y ~ x", d, groups="id").fit()`'

#: R's function, what to use in its place, and whether that gives R's digits. The verdicts come
#: from tests/migration/test_left_out.py.
LEFT_OUT = {
    "ipred::bagging": ("`sklearn.ensemble.BaggingRegressor`", "No. It draws other resamples"),
    "lme4::lmer": (_MIXED, "No. For a random intercept, five or six digits agree"),
    "MASS::lda": ("`sklearn.discriminant_analysis.LinearDiscriminantAnalysis`", _DIVISOR),
    "MASS::qda": ("`sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis`", _DIVISOR),
    "mgcv::gam": (
        "`statsmodels.gam.api.GLMGam`, or `ns` terms in `rp.glm`",
        "No. The basis and the penalty differ",
    ),
    "nlme::lme": (_MIXED, "No. For a random intercept, five or six digits agree"),
    "randomForest::randomForest": (
        "`sklearn.ensemble.RandomForestRegressor`",
        "No. It draws other rows and columns",
    ),
    "rpart::rpart": (
        "`sklearn.tree.DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7, "
        "ccp_alpha=numpy.var(y) / 100)`",
        "Yes, for a regression tree on numeric predictors",
    ),
    "stats::bartlett.test": ("`scipy.stats.bartlett`", "Yes"),
    "stats::binom.test": ("`scipy.stats.binomtest`", "Yes"),
    "stats::chisq.test": ("`scipy.stats.chi2_contingency`", "Yes"),
    "stats::cor.test": ("`scipy.stats.pearsonr`", "Yes, for Pearson's correlation"),
    "stats::fisher.test": ("`scipy.stats.fisher_exact`", "Yes, for the p-value of a 2 x 2 table"),
    "stats::kruskal.test": ("`scipy.stats.kruskal`", "Yes"),
    "stats::ks.test": ("`scipy.stats.ks_2samp`", "Yes, for two small samples without ties"),
    "stats::mcnemar.test": (
        "`statsmodels.stats.contingency_tables.mcnemar(table, exact=False)`",
        "Yes",
    ),
    "stats::p.adjust": ('`statsmodels.stats.multitest.multipletests(p, method="holm")[1]`', "Yes"),
    "stats::prcomp": ("`sklearn.decomposition.PCA`", "Yes, but a component's sign may be reversed"),
    "stats::princomp": (
        "`sklearn.decomposition.PCA`",
        "Yes, once its variances are multiplied by (n - 1) / n",
    ),
    "stats::shapiro.test": ("`scipy.stats.shapiro`", "Yes"),
    "stats::t.test": ("`scipy.stats.ttest_ind(x, y, equal_var=False)`", "Yes"),
    "stats::TukeyHSD": ("`scipy.stats.tukey_hsd`", "Yes, for the p-values of one factor"),
    "stats::wilcox.test": (
        '`scipy.stats.mannwhitneyu(x, y, method="exact")`. With ties, or with 50 or more values '
        'in a sample, `method="asymptotic"`',
        "Yes",
    ),
    "survival::coxph": (
        '`statsmodels.formula.api.phreg("time ~ x", d, status="event", ties="efron").fit()`',
        "Yes",
    ),
}

#: What an R script does with code of its own, and the functions for it.
WITHOUT_AN_R_FUNCTION = {
    "A loop over splits": "`rp.assess`, with `rp.holdout`, `rp.kfold`, `rp.loo` or `rp.bootstrap`",
    "A loop over settings or models": "`rp.tune`, `rp.compare`",
    "Cp, AIC and GCV side by side, or the optimism by simulation": "`rp.criteria`, "
    "`rp.covariance_optimism`",
    "A loss for each row": "`rp.losses.squared`, `rp.losses.absolute`, `rp.losses.zero_one`, "
    "`rp.losses.deviance`, `rp.losses.deviance_of`, `rp.losses.asymmetric_absolute`, "
    "`rp.losses.asymmetric_binary`",
    "A score for a set of rows": "`rp.metrics.accuracy`, `rp.metrics.kappa`, "
    "`rp.metrics.sensitivity`, `rp.metrics.specificity`, `rp.metrics.r_squared`, "
    "`rp.metrics.calibration_in_the_large`, `rp.metrics.custom`",
    "Validating a model from another library": "`rp.learner`",
    "A function of your own in a formula": "`rp.register_function`",
    "Checking a port against R": "`rp.testing.assert_matches_r`, "
    "`rp.testing.assert_matches_printed`, `rp.testing.run_r`",
}


def no_attribute(owner: str, name: str) -> NoReturn:
    """Raise the AttributeError for `owner.name`, with our counterpart if R has such a name."""
    # Python reads `rp.cv.glm` one part at a time, so only the part up to `name` is known here.
    advice = _advice(f"{owner.rpartition('.')[2]}.{name}") or _advice(name)
    raise AttributeError(f"{owner} has no attribute {name!r}.{advice}")


def _advice(typed: str) -> str:
    if typed.startswith("_"):
        return ""
    answers = OURS | {
        name: f"rparity leaves it out. Use {use}. R's digits: {digits}"
        for name, (use, digits) in LEFT_OUT.items()
    }
    advice = ""
    for qualified, answer in answers.items():
        package, name = qualified.split("::")
        spellings = (name, name.partition(".")[0], f"{package}.{name}")
        if _plain(typed) in map(_plain, spellings):
            advice += f"\nFor R's {name}: {answer}."
    if not advice and any(name.startswith(f"{typed}::") for name in answers):
        return f" Leave out the name of R's package: write rp.NAME for {typed}::NAME."
    return advice


def _plain(name: str) -> str:
    return re.sub(r"[._]", "", name).lower()


class _WithDottedNames:
    """A function whose name begins one of R's, as `boot` begins `boot.ci`.

    Python lets no plain function say why it lacks an attribute, so this stands in for it.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        functools.update_wrapper(self, function)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._function(*args, **keywords)

    def __getattr__(self, name: str) -> NoReturn:
        no_attribute(f"rparity.{self.__name__}", name)

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        # With this method, `help` and `inspect` present the object as a function.
        return self._function.__get__(instance, owner)

    def __reduce__(self) -> tuple[type, tuple[Callable[..., Any]]]:
        return type(self), (self._function,)

    def __repr__(self) -> str:
        return repr(self._function)


def answering_r_names(name: str, value: Any) -> object:
    """`rparity.name`, made to answer the R names that continue it, such as `caret.createFolds`."""
    if isinstance(value, ModuleType):
        vars(value).setdefault("__getattr__", functools.partial(no_attribute, f"rparity.{name}"))
    elif any(f"::{name}." in r_name for r_name in OURS):
        return _WithDottedNames(value)
    return value


_INTRODUCTION = """\
# R functions, A to Z

Look up an R function here to find what to write in Python. `rp` is `import rparity as rp`, `d` is a
data frame, and `fit` is what `rp.lm` or `rp.glm` returns. If you type R's name, as in `rp.stepAIC`
or `rp.cv.glm`, the error gives the same answer. [Migrating from R](migrating.md) translates the
arguments, and [Formulas](formulas.md) lists the functions that a formula can hold.

The table also lists common functions that rparity **leaves out**, with a substitute. We ran each
substitute beside R 4.5 on one small data set. "Yes" means that they agreed to a relative 1e-7, so
[check it on your own data](regression-testing.md). To validate a scikit-learn model on R's folds,
wrap it in [`rp.learner`](assessing.md#any-model).

| R | Package | In Python | If left out: R's digits? |
|---|---|---|---|
"""


def manual_page() -> str:
    """The text of docs/r-functions.md."""
    cells = {name: f"{ours} |" for name, ours in OURS.items()}
    cells |= {name: f"**Left out.** {use} | {digits}" for name, (use, digits) in LEFT_OUT.items()}
    page = _INTRODUCTION
    for qualified in sorted(cells, key=lambda name: name.split("::")[1].lower()):
        package, name = qualified.split("::")
        page += f"| `{name}` | {package} | {cells[qualified]} |\n"
    page += "\n## Where R takes code of your own\n\n| Job | rparity |\n|---|---|\n"
    return page + "".join(f"| {job} | {ours} |\n" for job, ours in WITHOUT_AN_R_FUNCTION.items())


if __name__ == "__main__":
    print(manual_page(), end="")
