"""The command line's grammar."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import NoReturn

from rparity import __version__

EXAMPLES = ("boston", "cholostyramine", "polynomial", "validation_set", "logistic", "phoneme")
#: The options that go to `read_data` as they are.
READING = (
    *("sep", "decimal", "thousands", "encoding", "skip"),
    *("na_values", "header", "check_names", "name"),
)
_PICTURES = (".png", ".pdf", ".svg", ".jpg", ".jpeg", ".eps")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"rparity: error: {message}. See {self.prog} --help.\n")


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="rparity", description="Model validation with R's own numbers.")
    parser.add_argument("--version", action="version", version=f"rparity {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    lecture = command("lecture", "Run the lectures' examples and compare them with R's numbers.")
    lecture.add_argument(
        "examples",
        nargs="*",
        metavar="EXAMPLE",
        help=f"any of {', '.join(EXAMPLES)} (default: all but phoneme)",
    )
    lecture.add_argument("--phoneme-data", metavar="FILE", help="also run phoneme, on this file")
    lecture.add_argument(
        "--plot",
        type=_picture,
        metavar="FILE",
        help="save the figure of the first example named (default: cholostyramine)",
    )
    lecture.add_argument("--plot-dir", type=Path, metavar="DIR", help="save every figure as a PNG")

    cv = command("cv", "Cross-validate a GLM as R's cv.glm does.")
    cv.add_argument("--family", default="gaussian", help="as in R, such as 'Gamma(link = log)'")
    cv.add_argument("--offset", metavar="EXPR", help="an R expression")
    cv.add_argument(
        "--metric",
        action="extend",
        type=lambda text: text.replace(",", " ").split(),
        metavar="NAMES",
        help="also report these, such as auc or rmse,mae; on the folds of rp.kfold",
    )
    cv.add_argument("--repeats", type=int, help="how many times to draw the folds of rp.kfold")
    cv.add_argument(
        "--interval",
        nargs="?",
        const=0.9,
        type=float,
        metavar="LEVEL",
        help="also give a confidence interval for the error (default level: 0.9)",
    )
    _add_fit_options(cv, "the number of folds (default: leave-one-out, or 10 for rp.kfold)")

    loess = command("loess", "Fit R's loess, or choose its span by cross-validation.")
    spans = loess.add_mutually_exclusive_group()
    spans.add_argument(
        "--span", type=_numbers, help="one to fit (default: 0.75), or 0.3,0.5,0.8 to choose among"
    )
    spans.add_argument("--choose-span", action="store_true", help="choose among 0.2, 0.3, ..., 1")
    loess.add_argument("--degree", type=int, default=2, help="0, 1 or 2 (default)")
    loess.add_argument("--family", default="gaussian", help="gaussian (default) or symmetric")
    loess.add_argument("--surface", default="interpolate", help="interpolate (default) or direct")
    loess.add_argument("--repeats", type=int, help="how many times to draw the folds")
    _add_fit_options(loess, "the number of folds (default: 10); cross-validates a single span too")
    return parser


def _add_fit_options(parser: ArgumentParser, folds_help: str) -> None:
    parser.add_argument("formula", metavar="FORMULA", help="an R formula, in quotes")
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a text, R, Excel or Stata file; or BostonHousing, cholost, Auto",
    )
    parser.add_argument("--weights", metavar="EXPR", help="a column or an R expression")
    parser.add_argument("--subset", metavar="EXPR", help="an R condition")
    parser.add_argument("-k", "--k", "-K", type=int, help=folds_help)
    parser.add_argument("--cost", help="squared (default), absolute, zero_one or deviance")
    parser.add_argument("--seed", type=int, help="as in set.seed (default: random, and reported)")
    parser.add_argument(
        "--sampler",
        "--sample-kind",
        type=str.capitalize,
        choices=("Rejection", "Rounding"),
        default="Rejection",
        help="Rounding reproduces R before 3.6",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--plot", type=_picture, metavar="FILE", help="save a picture")
    reading = parser.add_argument_group("reading a file")
    reading.add_argument("--sep", help="the character between fields")
    reading.add_argument("--decimal", help="the decimal mark")
    reading.add_argument("--thousands", help="the mark between groups of digits")
    reading.add_argument("--encoding", help="such as latin-1 (default: UTF-8)")
    reading.add_argument("--skip", type=int, help="lines to pass over before the header")
    reading.add_argument(
        "--na-values", action="append", metavar="TEXT", help="marks a missing value; may repeat"
    )
    reading.add_argument(
        "--check-names", action="store_true", default=None, help="rewrite names as read.csv does"
    )
    reading.add_argument("--header", action=BooleanOptionalAction, help="whether line 1 has names")
    reading.add_argument("--name", help="the data frame of an .RData file, or a workbook's sheet")


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} must be numbers between commas") from None


def _picture(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in _PICTURES:
        raise ArgumentTypeError(f"{text!r} must end in one of {', '.join(_PICTURES)}")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"there is no folder {str(path.parent)!r}")
    return path
