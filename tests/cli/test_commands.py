"""`rparity cv` and `rparity loess`."""

import io
import json
import shlex
import sys

import pytest
from support import reference

import rparity as rp
from rparity.cli import main
from rparity.testing import assert_matches_r

R = reference("cv_glm")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, mtcars):
    monkeypatch.chdir(tmp_path)
    mtcars.to_csv("cars.csv")

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_cv_on_bundled_data(run):
    status, out, err = run("cv", "mpg ~ horsepower", "auto")
    assert (status, err) == (0, "")
    assert "24.23151  24.23114" in out
    _, out, _ = run("cv", "medv ~ .", "BostonHousing", "-k", "10", "--seed", "1", "--json")
    assert_matches_r(list(json.loads(out)["delta"].values()), R["boston"]["delta"])


def test_cv_options(run, tmp_path):
    options = ["--family", "binomial", "--k", "8", "--cost", "zero_one", "--seed", "1"]
    _, out, _ = run("cv", "am ~ wt", "cars.csv", *options, "--json", "--plot", "cv.svg")
    assert_matches_r(list(json.loads(out)["delta"].values()), R["misclassified"]["delta"])
    assert "<svg" in (tmp_path / "cv.svg").read_text()


def test_cv_with_metrics_repeats_and_an_interval(run, auto):
    command = ["cv", "I(origin == 1) ~ weight", "Auto", "--family", "binomial", "--seed", "1"]
    options = ["--metric", "auc,kappa", "--metric", "rmse", "--repeats", "2", "--interval", "0.95"]
    got = json.loads(run(*command, *options, "--json")[1])
    fit = rp.glm(command[1], auto, family="binomial")
    want = rp.assess(fit, rp.kfold(10, repeats=2), metrics=["auc", "kappa", "rmse"], seed=1)
    assert got["metrics"] == want.metrics.to_dict("index")
    assert got["interval"] == {"level": 0.95, **want.interval(0.95)._asdict()}
    low = rp.cv_glm(fit, k=8, seed=1).interval().low
    assert f"90% interval for the error: {low:.7g} to" in run(*command, "-k", "8", "--interval")[1]
    assert json.loads(run(*command, "--repeats", "3", "--json")[1])["metrics"] == {}
    assert "give auc as a --metric" in run(*command, "--cost", "auc", "--repeats", "2")[2]
    status, _, err = run(*command, "--metric", "acu")
    assert (status, "Did you mean 'auc'" in err) == (1, True)


def test_the_sampler_and_a_drawn_seed_are_reported(run, mtcars):
    _, out, _ = run("cv", "mpg ~ wt", "cars.csv", "-k", "4", "--sampler", "rounding", "--json")
    result = json.loads(out)
    again = rp.cv_glm("mpg ~ wt", mtcars, k=4, seed=rp.RNG(result["seed"], sample_kind="Rounding"))
    assert result["folds"] == again.folds.tolist()


def test_a_warning_is_one_line_beside_clean_json(run):
    status, out, err = run("cv", "mpg ~ wt", "cars.csv", "-k", "10", "--json")
    assert (status, json.loads(out)["k"]) == (0, 11)
    assert err.startswith("rparity: warning: k has been set to 11")
    assert err.count("\n") == 1


@pytest.mark.parametrize(
    ("saved", "before", "options"),
    [
        ({"sep": ";", "decimal": ","}, "", []),
        ({"encoding": "utf-8-sig", "lineterminator": "\r\n"}, "", []),
        ({"sep": "\t"}, "\n\n", []),
        ({}, "Motor Trend, 1974\n\n", ["--skip", "1"]),
        ({"encoding": "latin-1"}, "", ["--encoding", "latin-1"]),
    ],
)
def test_files_as_users_save_them(run, tmp_path, mtcars, saved, before, options):
    text = mtcars.rename(columns={"wt": "größe"}).to_csv(**saved)
    (tmp_path / "saved.csv").write_bytes((before + text).encode(saved.get("encoding", "utf-8")))
    command = ["cv", "mpg ~ größe", "saved.csv", "--weights", "cyl", "--json"]
    status, out, err = run(*command)
    if status:
        assert options[0] in err
        _, out, _ = run(*command, *options)
    assert_matches_r(list(json.loads(out)["delta"].values()), R["weights"]["delta"])


def test_loess_fit_and_choice(run, tmp_path):
    cholost = rp.datasets.load("cholost")
    _, out, _ = run("loess", "y ~ z", "cholost", "--span", "0.3", "--json", "--plot", "fit.png")
    assert_matches_r(json.loads(out)["fitted"], rp.loess("y ~ z", cholost, span=0.3).fitted)
    _, out, _ = run("loess", "y ~ z", "cholost", "--span", "0.3,0.5", "--seed", "2", "--json")
    tuned = rp.tune(lambda s: rp.loess("y ~ z", cholost, span=s), [0.3, 0.5], rp.kfold(), seed=2)
    assert [row["error"] for row in json.loads(out)["table"]] == tuned.table["error"].tolist()
    assert (tmp_path / "fit.png").stat().st_size > 1000


def test_the_default_spans_start_where_the_rows_allow(run):
    status, out, _ = run("loess", "mpg ~ wt", "cars.csv", "--choose-span", "--subset", "cyl > 4")
    assert status == 0
    assert "Best: " in out
    assert "\n0.2 " not in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cv", "mpg ~ wtt", "cars.csv"], "Did you mean 'wt'"),
        (["cv", "mpg ~ wt", "missing.csv"], "missing.csv"),
        (["cv", "mpg ~ wt", "Autos"], "Did you mean 'Auto'"),
        (["cv", "mpg ~ wt", "cars.csv", "-k", "99"], "k must be from 2"),
        (["cv", "mpg ~ wt", "cars.csv", "-k", "ten"], "invalid int"),
        (["cv", "mpg ~ wt", "cars.csv", "--seed", "9" * 12], "seed"),
        (["cv", "mpg ~ wt", "cars.csv", "--plot", "cars.csv"], "must end in one of .png"),
        (["cv", "mpg ~ wt", "cars.csv", "--encoding", "klingon"], "klingon"),
        (["loess", "mpg ~ wt", "cars.csv", "--span", "0.001"], "span"),
        (["lecture", "bostn"], "Did you mean 'boston'"),
        (["cv", "mpg ~ wt", "cars.csv", "--sep", r"\t"], "Pass --sep ','"),
        (["lecture", "--phoneme-data", "cars.csv"], "is not the phoneme data"),
        (["lecture", "phoneme"], "--phoneme-data"),
    ],
)
def test_an_error_is_one_message(run, arguments, message):
    status, out, err = run(*arguments)
    assert status
    assert not out
    assert err.startswith("rparity: error: ")
    assert message in err


@pytest.mark.parametrize(
    ("mark", "hint"), [("n/a", "--na-values 'n/a'"), ("-na-", "--na-values='-na-'")]
)
def test_the_hint_for_a_missing_mark_can_be_typed(run, mtcars, mark, hint):
    mtcars.astype(object).replace({2.2: mark}).to_csv("marked.csv")
    status, _, err = run("cv", "mpg ~ wt", "marked.csv")
    assert status == 1
    assert hint in err.partition("error:")[2]
    assert run("cv", "mpg ~ wt", "marked.csv", *shlex.split(hint))[0] == 0


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_terminal_that_lacks_a_name_s_letters(run, mtcars, monkeypatch, encoding):
    mtcars.rename(columns={"wt": "вес"}).to_csv("cars.csv")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
    assert main(["loess", "mpg ~ вес", "cars.csv"]) == 0
    assert rb"\u0432\u0435\u0441" in sys.stdout.buffer.getvalue()
