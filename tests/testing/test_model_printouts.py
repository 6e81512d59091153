"""R's tables, summaries and whole results, against frames and result objects."""

import random
import re
import textwrap
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.errors import InputError, RparityWarning
from rparity.testing import assert_matches_printed, assert_matches_r

R = reference("printed_models")
WIDTHS = ["wide", "narrow"]
PRINTED_NUMBER = re.compile(r"(?<=[ <])-?\d+(\.\d+)?(e[-+]\d+)?(?=[\s,)]|$)")
# The numbers on these lines describe the model or the stars.
NOT_RESULTS = re.compile(r"~|Signif|\u2018|\u2019|not defined|2 x log|%|^Response")


def mutations(lines):
    """The text with each of its numbers in turn changed in its leading digit, or left out."""
    for at, line in enumerate(lines):
        for found in () if NOT_RESULTS.search(line) else PRINTED_NUMBER.finditer(line):
            start, end = found.span()
            if "<" in line[start - 2 : start]:
                changes = [found[0][:-2] + "299"]
            else:
                mantissa, mark, exponent = found[0].partition("e")
                digit = re.search("[1-9]|0$", mantissa)
                other = "7" if digit[0] < "5" else "2"
                changes = [mantissa.replace(digit[0], other, 1) + mark + exponent]
            for change in (*changes, " " * (end - start)):
                yield "\n".join([*lines[:at], line[:start] + change + line[end:], *lines[at + 1 :]])


def assert_only_this_matches(value, lines):
    text = "\n".join(lines)
    for paste in (text, text.strip(), textwrap.indent(text, "## ", bool)):
        assert_matches_printed(value, paste)
    changed = list(mutations(list(lines)))
    assert changed
    for text in changed:
        with pytest.raises((AssertionError, InputError)):
            assert_matches_printed(value, text)


@pytest.fixture
def fits(mtcars):
    return {
        "linear": rp.lm("mpg ~ wt + factor(cyl) + hp", mtcars),
        "aliased": rp.lm("mpg ~ wt + I(2 * wt) + hp", mtcars, weights="cyl"),
        "logistic": rp.glm("am ~ wt + hp", mtcars, family="binomial"),
        "loess": rp.loess("mpg ~ wt", mtcars),
    }


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", R["tables"])
def test_every_number_of_a_table_counts(name, width):
    case = R["tables"][name]
    assert_only_this_matches(case["value"], case["printed"][width])


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", R["summaries"])
def test_every_number_of_a_summary_counts(fits, name, width):
    assert_only_this_matches(fits[name].summary(), R["summaries"][name][width])


@pytest.mark.parametrize("name", R["summaries"])
def test_a_summary_s_table_matches_the_frame(fits, name):
    text = "\n".join(R["summaries"][name]["wide"])
    table = re.search(r"(?s)Coefficients:.*?\n\n", text)[0]
    assert_only_this_matches(fits[name].summary().coefficients, table.splitlines())
    with pytest.raises(AssertionError, match="Pass the whole summary, or paste only its table"):
        assert_matches_printed(fits[name].summary().coefficients, text)


def test_numbers_that_r_rounds_again_and_tables_with_one_name(mtcars, auto):
    heavy = mtcars.wt > 3
    ours = {
        "quartiles": rp.lm("mpg ~ horsepower + factor(origin)", auto).summary(),
        "sigma": rp.lm("I(mpg * 12345) ~ wt", mtcars).summary(),
        "f_value": rp.anova(rp.lm("I(1e4 * wt + mpg) ~ wt + am", mtcars)),
        "glm": rp.glm("I(mpg * 12345) ~ wt", mtcars),
        "theta": rp.glm_nb("hp ~ wt", mtcars).summary(),
        "words": pd.crosstab(np.where(heavy, "No", "Yes"), mtcars.am),
        "numbers": pd.crosstab(heavy.astype(int), mtcars.am),
    }
    for name, lines in R["printouts"].items():
        assert_only_this_matches(ours[name], lines)


def test_a_blank_matches_only_a_missing_value_and_a_result_stands_for_its_table():
    class Result:
        table = R["tables"]["nested"]["value"].reset_index(drop=True)

    text = "\n".join(R["tables"]["nested"]["printed"]["wide"])
    assert_matches_printed(Result(), text)
    assert_matches_r(Result(), R["tables"]["nested"]["value"])
    with pytest.raises(AssertionError, match="differs"):
        assert_matches_printed(Result.table.fillna(0), text)


def test_a_table_s_last_place_counts():
    case = R["tables"]["anova"]
    text = "\n".join(case["printed"]["wide"])
    wrong = case["value"].copy()
    printed = Decimal(re.search(r"\nwt +1 +(\S+)", text)[1])
    wrong.loc["wt", "Sum Sq"] = float(printed) + 0.6 * 10.0 ** printed.as_tuple().exponent
    with pytest.raises(AssertionError, match="Sum Sq"):
        assert_matches_printed(wrong, text)


@pytest.mark.parametrize("name", ["linear", "logistic", "loess"])
def test_a_whole_fit_is_compared_on_what_both_have(fits, name):
    want = R["whole"][name]
    with pytest.warns(RparityWarning, match="Left out of R's: .*call") as caught:
        assert_matches_r(fits[name], want)
    left_out = re.search("R's: (.*?)\\. Take", str(caught[0].message))[1].split(", ")
    compared = [key for key in want if key not in left_out]
    assert {"residuals", "fitted.values", "fitted", "iter", "weights"} & set(want) <= set(compared)
    for key in compared:
        with pytest.raises(AssertionError, match=key):
            assert_matches_r(fits[name], want | {key: want[key] + 1})


def test_whole_results_of_validation(mtcars):
    x, y = mtcars["wt"].to_numpy(), mtcars["mpg"].to_numpy()
    callbacks = lambda x, y: y.mean(), lambda mean, x: mean + 0 * x

    def results(seed):
        return {
            "cv": rp.cv_glm("mpg ~ wt", mtcars, k=4, seed=seed),
            "crossval": rp.crossval(x, y, *callbacks, ngroup=4, seed=seed),
            "bootpred": rp.bootpred(x, y, 20, *callbacks, lambda y, p: (y - p) ** 2, seed=seed),
        }

    right, wrong = results(1), results(2)
    for name in right:
        with pytest.warns(RparityWarning, match="Left out of R's: call(, seed)?\\."):
            assert_matches_r(right[name], R["whole"][name])
        with pytest.raises(AssertionError, match="differ"):
            assert_matches_r(wrong[name], R["whole"][name])
    with pytest.warns(RparityWarning, match="call, seed"):
        assert_matches_printed(right["cv"], "\n".join(R["printed_cv"]))
    with pytest.raises(AssertionError, match="delta"):
        assert_matches_printed(wrong["cv"], "\n".join(R["printed_cv"]))
    with pytest.raises(AssertionError, match="R has 'delta'"):
        assert_matches_r(rp.kfold(4), R["whole"]["cv"])
    with pytest.raises(AssertionError, match="R has 'coefficients'"):
        assert_matches_r(right["cv"], R["whole"]["linear"])
    with pytest.warns(RparityWarning, match="call, K, seed"):
        assert_matches_r(right["cv"], R["whole"]["cv"] | {"K": "<dgCMatrix>"})
    with pytest.raises(AssertionError, match="'detla'"):
        assert_matches_r(right["cv"], {"K": 4, "detla": np.ones(2)})


def test_mangled_text_gives_a_verdict_or_a_clear_error(fits):
    rounds, chance = 1500, random.Random(1)
    cases = [(case["value"], case["printed"]) for case in reference("printed").values()]
    cases += [(case["value"], case["printed"][w]) for case in R["tables"].values() for w in WIDTHS]
    cases += [(fits[name].summary(), case["wide"]) for name, case in R["summaries"].items()]
    pieces = [*'"`$#>+<*.-e19[],() \t\n\n\n\u0663', "", "NA", "[1]", "[[2]]", "\n$a\n", "1e999"]
    pieces += ["\nWarning message:\n", "\nLevels: ", "\nCall:\n", "\nCoefficients:\n", "9" * 5000]
    failures = 0
    for _ in range(rounds):
        value, lines = chance.choice(cases)
        text = "\n".join(np.atleast_1d(lines))
        for _ in range(chance.randint(1, 4)):
            at, cut = chance.randrange(len(text) + 1), chance.choice([0, 0, 1, 3, 40, 400])
            text = text[:at] + chance.choice(pieces) + text[at + cut :]
        try:
            with suppress(InputError):
                assert_matches_printed(value, text)
        except AssertionError:
            failures += 1
    assert failures > rounds / 20


def test_our_own_results_match_r_s_printed_tables(fits, mtcars):
    small, linear, logistic = rp.lm("mpg ~ wt", mtcars), fits["linear"], fits["logistic"]
    ours = {
        "anova": rp.anova(linear),
        "nested": rp.anova(small, linear),
        "deviance": rp.anova(logistic),
        "drop1": rp.drop1(linear, test="F"),
        "drop1_glm": rp.drop1(logistic, test="LRT"),
        "add1": rp.add1(small, "~ . + hp + am"),
        "confint": linear.confint(),
        "coeftest": rp.coeftest(linear),
    }
    for name, result in ours.items():
        assert_matches_printed(result, "\n".join(R["tables"][name]["printed"]["wide"]))
