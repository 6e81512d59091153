"""caret's splits, `train` and `confusionMatrix`, with caret's draws, definitions and names.

>>> import rparity as rp
>>> auto = rp.datasets.load("Auto")
>>> rp.set_seed(1)
>>> control = rp.caret.train_control("cv", number=5)
>>> fit = rp.caret.train("mpg ~ weight + year", auto, method="lm", tr_control=control)
>>> list(fit.resample.columns)
['RMSE', 'Rsquared', 'MAE', 'Resample']
"""

from rparity.r_packages.caret.confusion import ConfusionMatrix, confusion_matrix
from rparity.r_packages.caret.control import TrainControl, train_control
from rparity.r_packages.caret.importance import var_imp
from rparity.r_packages.caret.results import Trained
from rparity.r_packages.caret.splitting import (
    create_data_partition,
    create_folds,
    create_multi_folds,
    create_resample,
)
from rparity.r_packages.caret.summaries import default_summary, post_resample, two_class_summary
from rparity.r_packages.caret.training import train

__all__ = [
    "ConfusionMatrix",
    "TrainControl",
    "Trained",
    "confusion_matrix",
    "create_data_partition",
    "create_folds",
    "create_multi_folds",
    "create_resample",
    "default_summary",
    "post_resample",
    "train",
    "train_control",
    "two_class_summary",
    "var_imp",
]
