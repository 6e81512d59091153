"""Model validation with R's own numbers.

Each name is imported when first used, so `import rparity`, and with it the pytest plugin, costs
nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rparity import testing as testing
    from rparity.data import datasets as datasets
    from rparity.data.files.reading import read_data as read_data
    from rparity.data.splits import Splits as Splits
    from rparity.errors import FitError as FitError
    from rparity.errors import FormulaError as FormulaError
    from rparity.errors import InputError as InputError
    from rparity.errors import InputTypeError as InputTypeError
    from rparity.errors import RparityError as RparityError
    from rparity.errors import RparityWarning as RparityWarning
    from rparity.formula.from_data import model_matrix as model_matrix
    from rparity.formula.registered import register_function as register_function
    from rparity.inference.anova import anova as anova
    from rparity.inference.clustered import vcov_cl as vcov_cl
    from rparity.inference.coefci import coefci as coefci
    from rparity.inference.diagnostics import outlier_test as outlier_test
    from rparity.inference.diagnostics import vif as vif
    from rparity.inference.robust import coeftest as coeftest
    from rparity.inference.robust import vcov_hc as vcov_hc
    from rparity.inference.single_terms import add1 as add1
    from rparity.inference.single_terms import drop1 as drop1
    from rparity.inference.variance_tests import bptest as bptest
    from rparity.inference.variance_tests import ncv_test as ncv_test
    from rparity.models.contract import Likelihood as Likelihood
    from rparity.models.contract import Model as Model
    from rparity.models.glm.fitting import glm as glm
    from rparity.models.glm.fitting import lm as lm
    from rparity.models.glm.fitting import lsfit as lsfit
    from rparity.models.glm.negative_binomial import NegativeBinomialFit as NegativeBinomialFit
    from rparity.models.glm.negative_binomial import glm_nb as glm_nb
    from rparity.models.glm.results import GLMFit as GLMFit
    from rparity.models.glm.results import LMFit as LMFit
    from rparity.models.glmnet.fitting import glmnet as glmnet
    from rparity.models.glmnet.results import GlmnetFit as GlmnetFit
    from rparity.models.learners.learner import LearnerFit as LearnerFit
    from rparity.models.learners.learner import learner as learner
    from rparity.models.loess.fitting import loess as loess
    from rparity.models.loess.lowess import LowessCurve as LowessCurve
    from rparity.models.loess.lowess import lowess as lowess
    from rparity.models.loess.results import LoessFit as LoessFit
    from rparity.models.splines.fitting import smooth_spline as smooth_spline
    from rparity.models.splines.results import SmoothSplineFit as SmoothSplineFit
    from rparity.r_packages import caret as caret
    from rparity.r_packages import rms as rms
    from rparity.r_packages import rsample as rsample
    from rparity.r_packages.boot.boot import boot as boot
    from rparity.r_packages.boot.boot_ci import boot_ci as boot_ci
    from rparity.r_packages.boot.cv_glm import CVResult as CVResult
    from rparity.r_packages.boot.cv_glm import cv_glm as cv_glm
    from rparity.r_packages.bootstrap import bootpred as bootpred
    from rparity.r_packages.bootstrap import crossval as crossval
    from rparity.rng.continuous import mvrnorm as mvrnorm
    from rparity.rng.continuous import rbeta as rbeta
    from rparity.rng.continuous import rchisq as rchisq
    from rparity.rng.continuous import rexp as rexp
    from rparity.rng.continuous import rgamma as rgamma
    from rparity.rng.continuous import rlnorm as rlnorm
    from rparity.rng.continuous import rnorm as rnorm
    from rparity.rng.continuous import rt as rt
    from rparity.rng.continuous import runif as runif
    from rparity.rng.continuous import rweibull as rweibull
    from rparity.rng.discrete import rbinom as rbinom
    from rparity.rng.discrete import rmultinom as rmultinom
    from rparity.rng.discrete import rnbinom as rnbinom
    from rparity.rng.discrete import rpois as rpois
    from rparity.rng.generator import RNG as RNG
    from rparity.rng.shared import sample as sample
    from rparity.rng.shared import sample_rows as sample_rows
    from rparity.rng.shared import set_seed as set_seed
    from rparity.selection.compare import Comparison as Comparison
    from rparity.selection.compare import compare as compare
    from rparity.selection.cv_glmnet.fitting import cv_glmnet as cv_glmnet
    from rparity.selection.cv_glmnet.results import CvGlmnet as CvGlmnet
    from rparity.selection.stepwise.results import Stepwise as Stepwise
    from rparity.selection.stepwise.step import step as step
    from rparity.selection.subsets.regsubsets import regsubsets as regsubsets
    from rparity.selection.subsets.results import Subsets as Subsets
    from rparity.selection.tune import Tuning as Tuning
    from rparity.selection.tune import tune as tune
    from rparity.validation import losses as losses
    from rparity.validation import metrics as metrics
    from rparity.validation.assess import assess as assess
    from rparity.validation.assessment import Assessment as Assessment
    from rparity.validation.criteria import criteria as criteria
    from rparity.validation.optimism import covariance_optimism as covariance_optimism
    from rparity.validation.plans.base import Plan as Plan
    from rparity.validation.plans.bootstrap import bootstrap as bootstrap
    from rparity.validation.plans.holdout import holdout as holdout
    from rparity.validation.plans.kfold import kfold as kfold
    from rparity.validation.plans.loo import loo as loo
    from rparity.validation.thresholds import threshold_curve as threshold_curve

__version__ = "0.2.0"

_MODULES = {
    "caret": "r_packages.caret",
    "datasets": "data.datasets",
    "losses": "validation.losses",
    "metrics": "validation.metrics",
    "rms": "r_packages.rms",
    "rsample": "r_packages.rsample",
    "testing": "testing",
}
_NAMES = {
    "data.files.reading": ("read_data",),
    "data.splits": ("Splits",),
    "errors": (
        "FitError",
        "FormulaError",
        "InputError",
        "InputTypeError",
        "RparityError",
        "RparityWarning",
    ),
    "formula.from_data": ("model_matrix",),
    "formula.registered": ("register_function",),
    "inference.anova": ("anova",),
    "inference.clustered": ("vcov_cl",),
    "inference.coefci": ("coefci",),
    "inference.diagnostics": ("outlier_test", "vif"),
    "inference.robust": ("coeftest", "vcov_hc"),
    "inference.single_terms": ("add1", "drop1"),
    "inference.variance_tests": ("bptest", "ncv_test"),
    "models.contract": ("Likelihood", "Model"),
    "models.glm.fitting": ("glm", "lm", "lsfit"),
    "models.glm.negative_binomial": ("NegativeBinomialFit", "glm_nb"),
    "models.glm.results": ("GLMFit", "LMFit"),
    "models.glmnet.fitting": ("glmnet",),
    "models.glmnet.results": ("GlmnetFit",),
    "models.learners.learner": ("LearnerFit", "learner"),
    "models.loess.fitting": ("loess",),
    "models.loess.lowess": ("LowessCurve", "lowess"),
    "models.loess.results": ("LoessFit",),
    "models.splines.fitting": ("smooth_spline",),
    "models.splines.results": ("SmoothSplineFit",),
    "r_packages.boot.boot": ("boot",),
    "r_packages.boot.boot_ci": ("boot_ci",),
    "r_packages.boot.cv_glm": ("CVResult", "cv_glm"),
    "r_packages.bootstrap": ("bootpred", "crossval"),
    "rng.continuous": (
        "mvrnorm",
        "rbeta",
        "rchisq",
        "rexp",
        "rgamma",
        "rlnorm",
        "rnorm",
        "rt",
        "runif",
        "rweibull",
    ),
    "rng.discrete": ("rbinom", "rmultinom", "rnbinom", "rpois"),
    "rng.generator": ("RNG",),
    "rng.shared": ("sample", "sample_rows", "set_seed"),
    "selection.compare": ("Comparison", "compare"),
    "selection.cv_glmnet.fitting": ("cv_glmnet",),
    "selection.cv_glmnet.results": ("CvGlmnet",),
    "selection.stepwise.results": ("Stepwise",),
    "selection.stepwise.step": ("step",),
    "selection.subsets.regsubsets": ("regsubsets",),
    "selection.subsets.results": ("Subsets",),
    "selection.tune": ("Tuning", "tune"),
    "validation.assess": ("assess",),
    "validation.assessment": ("Assessment",),
    "validation.criteria": ("criteria",),
    "validation.optimism": ("covariance_optimism",),
    "validation.plans.base": ("Plan",),
    "validation.plans.bootstrap": ("bootstrap",),
    "validation.plans.holdout": ("holdout",),
    "validation.plans.kfold": ("kfold",),
    "validation.plans.loo": ("loo",),
    "validation.thresholds": ("threshold_curve",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted([*_MODULES, *_HOMES])

    def __getattr__(name: str) -> object:
        from rparity.r_names import answering_r_names, no_attribute

        if name not in __all__:
            no_attribute("rparity", name)
        module = import_module(f"rparity.{_MODULES.get(name) or _HOMES[name]}")
        found = module if name in _MODULES else getattr(module, name)
        value = globals()[name] = answering_r_names(name, found)
        return value

    def __dir__() -> list[str]:
        return __all__
