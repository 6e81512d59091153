"""`rparity loess`."""

from argparse import Namespace
from typing import Any

from rparity.cli.input_output import as_json, load_data, save_picture, seed_line, seeding
from rparity.errors import FitError
from rparity.models.loess import LoessFit, loess
from rparity.rng import RNG
from rparity.selection.tune import Tuning, tune
from rparity.validation.plans.kfold import kfold

_PASSED_ON = ("degree", "family", "surface", "weights", "subset")
_REPORTED = ("formula", "span", "n", "enp", "s", "trace_hat", "rows", "fitted")
_GRID = [tenths / 10 for tenths in range(2, 11)]


def run(options: Namespace) -> int:
    data, arguments = load_data(options), {name: getattr(options, name) for name in _PASSED_ON}

    def fit_at(span: float) -> LoessFit:
        return loess(options.formula, data, span=span, **arguments)

    def choose(spans: list[float]) -> Tuning:
        plan = kfold(10 if options.k is None else options.k, repeats=options.repeats)
        try:
            return tune(fit_at, spans, plan, loss=options.cost or "squared", seed=RNG(**fields))
        except FitError:
            # The default grid starts at the smallest span that these rows can bear.
            if not options.choose_span or len(spans) == 1:
                raise
        return choose(spans[1:])

    spans = _GRID if options.choose_span else options.span or [0.75]
    fields: dict[str, Any] = {}
    if len(spans) == 1 and options.k is options.cost is options.repeats is None:
        fit, texts = fit_at(spans[0]), []
    else:
        fields = seeding(options)
        tuned = choose(spans)
        fit, texts = tuned.best_fit, [f"{tuned}\n{seed_line(fields)}\n"]
        table = tuned.table.rename(columns={"value": "span"}).drop(columns="rule_se")
        fields |= {"best": tuned.best, "best_one_se": tuned.best_one_se}
        fields["table"] = table.to_dict("records")
    fields |= {name: getattr(fit, name) for name in _REPORTED}
    print(as_json(fields) if options.json else "\n".join([*texts, str(fit.summary())]))
    if options.plot:
        save_picture(tuned.plot(xlabel="Span") if len(spans) > 1 else fit.plot(), options.plot)
    return 0
