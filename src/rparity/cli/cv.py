"""`rparity cv`."""

from argparse import Namespace
from typing import Any

from rparity.cli.input_output import as_json, load_data, save_picture, seed_line, seeding
from rparity.display import number
from rparity.errors import InputError
from rparity.models.glm.fitting import glm
from rparity.r_packages.boot.cv_glm import CVResult, cv_glm
from rparity.rng import RNG
from rparity.validation.assess import assess
from rparity.validation.assessment import Assessment
from rparity.validation.metrics import built_in
from rparity.validation.plans.kfold import kfold

_PASSED_ON = ("family", "weights", "subset", "offset")
_REPORTED_BY_CV_GLM = ("k", "cost", "misclassification_rate", "fold_errors", "folds")
_REPORTED_BY_ASSESS = ("loss", "error", "training_error", "repeat_errors", "split_errors")
_REPORTED_BY_BOTH = ("n", "n_dropped", "rows", "predictions")


def run(options: Namespace) -> int:
    seeded, arguments = seeding(options), {name: getattr(options, name) for name in _PASSED_ON}
    data, rng = load_data(options), RNG(**seeded)
    fields: dict[str, Any] = {"formula": options.formula, "family": options.family, **seeded}
    result: CVResult | Assessment
    if options.metric is None and options.repeats is None:
        result = cv_glm(
            options.formula, data, k=options.k, cost=options.cost, seed=rng, **arguments
        )
        fields["delta"] = result.delta._asdict()
        reported, is_random = _REPORTED_BY_CV_GLM, result.k < result.n
    else:
        if options.cost is not None and built_in(options.cost):
            raise InputError(f"With --metric or --repeats, give {options.cost} as a --metric.")
        plan = kfold(k := 10 if options.k is None else options.k, repeats=options.repeats)
        fit = glm(options.formula, data, **arguments)
        result = assess(fit, plan, loss=options.cost, metrics=options.metric, seed=rng)
        fields |= {"k": k, "repeats": plan.repeats, "metrics": result.metrics.to_dict("index")}
        reported, is_random = _REPORTED_BY_ASSESS, True
    lines = [str(result)]
    if (level := options.interval) is not None:
        low, high = result.interval(level)
        fields["interval"] = {"level": level, "low": low, "high": high}
        lines.append(f"{100 * level:g}% interval for the error: {number(low)} to {number(high)}")
    fields |= {name: getattr(result, name) for name in (*reported, *_REPORTED_BY_BOTH)}
    print(as_json(fields) if options.json else "\n".join(lines + [seed_line(seeded)] * is_random))
    if options.plot:
        shown = {"metric": options.metric[0]} if options.metric else {}
        save_picture(result.plot(**shown), options.plot)
    return 0
