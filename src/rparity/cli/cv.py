"""`rparity cv`."""

from argparse import Namespace

from rparity.cli.input_output import as_json, load_data, save_picture, seed_line, seeding
from rparity.r_packages.boot.cv_glm import cv_glm
from rparity.rng import RNG

_PASSED_ON = ("family", "k", "cost", "weights", "subset", "offset")
_REPORTED = (
    *("k", "n", "n_dropped", "cost", "misclassification_rate"),
    *("fold_errors", "rows", "folds", "predictions"),
)


def run(options: Namespace) -> int:
    seeded, arguments = seeding(options), {name: getattr(options, name) for name in _PASSED_ON}
    result = cv_glm(options.formula, load_data(options), seed=RNG(**seeded), **arguments)
    if options.json:
        fields = {"formula": options.formula, "family": options.family, **seeded}
        fields["delta"] = result.delta._asdict()
        print(as_json(fields | {name: getattr(result, name) for name in _REPORTED}))
    else:
        print(result if result.k == result.n else f"{result}\n{seed_line(seeded)}")
    if options.plot:
        save_picture(result.plot(), options.plot)
    return 0
