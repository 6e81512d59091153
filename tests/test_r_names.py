"""The table from R's functions to ours: its page, its names, and the errors that quote it."""

import inspect
import operator
import pickle
import pkgutil
import pydoc
import re
from pathlib import Path
from types import ModuleType

import pytest

import rparity as rp
from rparity.r_names import LEFT_OUT, OURS, manual_page

PAGE = manual_page()
TABLES = PAGE[PAGE.index("\n|") :]
NAMED = set(re.findall(r"\brp\.([\w.]*\w)", TABLES))


def test_the_page_is_the_table():
    path = Path(__file__).parents[1] / "docs" / "r-functions.md"
    assert path.read_text(encoding="utf-8") == PAGE, f"Run: python -m rparity.r_names > {path}"


def test_every_name_in_the_table_exists():
    assert [name for name in NAMED if operator.attrgetter(name)(rp) is None] == []
    fit = rp.glm("mpg ~ weight", rp.datasets.load("Auto"))
    assert {
        name for name in re.findall(r"[` ]fit\.(\w+)", TABLES) if not hasattr(fit, name)
    } == set()
    for name in re.findall(r"`((?:scipy|sklearn|statsmodels)[\w.]+)", TABLES):
        assert callable(pkgutil.resolve_name(name)), name


def test_every_public_function_is_in_the_table():
    public = {}
    for name in rp.__all__:
        public[name] = value = getattr(rp, name)
        if isinstance(value, ModuleType):
            public |= {f"{name}.{each}": getattr(value, each) for each in value.__all__}
    functions = {
        name for name, value in public.items() if callable(value) and not inspect.isclass(value)
    }
    assert functions - NAMED == set()


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("stepAIC", "rp.step(fit)"),
        ("step_aic", "rp.step(fit)"),
        ("cv.glm", "rp.cv_glm"),
        ("boot.ci", "rp.boot_ci"),
        ("boot.cv.glm", "rp.cv_glm"),
        ("boot.boot", "`rp.boot`"),
        ("glm.nb", "rp.glm_nb"),
        ("set.seed", "rp.set_seed"),
        ("smooth.spline", "rp.smooth_spline"),
        ("caret.createFolds", "rp.caret.create_folds"),
        ("create_folds", "rp.caret.create_folds"),
        ("rms.lrm", "rp.glm("),
        ("MASS.stepAIC", "Leave out the name of R's package"),
        ("t.test", "rparity leaves it out. Use `scipy.stats.ttest_ind"),
    ],
)
def test_an_r_name_is_answered_with_ours(typed, answer):
    with pytest.raises(AttributeError, match=re.escape(answer)):
        operator.attrgetter(typed)(rp)


def test_every_r_name_is_ours_or_is_answered():
    for qualified in [*OURS, *LEFT_OUT]:
        name = qualified.split("::")[1]
        # R's `data` and `formula` are also the names of two of our folders.
        if name not in [*rp.__all__, "data", "formula"]:
            with pytest.raises(AttributeError, match=f"For R's {re.escape(name)}: "):
                operator.attrgetter(name)(rp)


def test_an_r_name_is_still_no_attribute():
    assert not any([hasattr(rp, "stepAIC"), hasattr(rp.boot, "ci"), hasattr(rp.caret, "RMSE")])
    with pytest.raises(AttributeError, match=r"^rparity has no attribute 'nonsense'\.$"):
        _ = rp.nonsense


@pytest.mark.parametrize("name", ["boot", "glm", "loess", "sample"])
def test_a_function_that_answers_dotted_names_still_acts_as_a_function(name):
    function = getattr(rp, name)
    assert inspect.isroutine(function)
    assert f"{name}(" in pydoc.render_doc(function, renderer=pydoc.plaintext)
    assert inspect.getdoc(function).splitlines()[0] in pydoc.render_doc(function)
    assert inspect.signature(pickle.loads(pickle.dumps(function))) == inspect.signature(function)
