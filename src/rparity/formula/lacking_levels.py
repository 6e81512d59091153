"""Finds the levels that a split must predict although its training rows lack them."""

import numpy as np

from rparity.data.factors import Factor
from rparity.data.splits import Splits
from rparity.errors import InputError


def check_levels(name: str, factor: Factor, splits: Splits, everywhere: bool) -> None:
    """Refuse splits that must predict a level that their training rows lack."""
    counts, size = factor.counts(), len(factor.levels)
    if splits.train_rows is None:
        if not len(splits.test_rows) or counts.min() > splits.test_sizes.max():
            return
        pairs = splits.split_of_entry * size + factor.codes[splits.test_rows]
        # Counting is faster than sorting while the table of splits x levels is not mostly empty.
        if len(splits) * size <= 4 * len(pairs):
            held = np.bincount(pairs, minlength=len(splits) * size).reshape(-1, size)
            lacking = np.flatnonzero(held == counts)
        else:
            pairs, held = np.unique(pairs, return_counts=True)
            lacking = pairs[held == counts[pairs % size]]
        if len(lacking):
            j, code = divmod(int(lacking[0]), size)
            raise _lacking(name, factor, code, splits.name(j))
        return
    for j, rows in enumerate(splits.train_rows):
        absent = np.bincount(factor.codes[rows], minlength=size) == 0
        if absent.any():
            needed = np.arange(size) if everywhere else factor.codes[splits.test(j)]
            if len(lacking := needed[absent[needed]]):
                raise _lacking(name, factor, int(lacking[0]), splits.name(j))


def names_rows(factor: Factor) -> bool:
    """Whether a factor has fewer than two rows a level, as an identifier or a name does."""
    return 2 * len(factor.levels) > len(factor)


def _lacking(name: str, factor: Factor, code: int, split: str) -> InputError:
    count = int(factor.counts()[code])
    if names_rows(factor) and not name.endswith(")"):
        remedy = (
            f"With {len(factor.levels):,} levels in {len(factor):,} rows, it seems to name the "
            f"rows. Leave it out, as in `. - {name}`."
        )
    else:
        remedy = "Merge it with another level, or drop its rows with subset=."
        remedy += " Stratified folds would spread its rows." * (count > 1)
    return InputError(
        f"{name} has the level {factor.levels[code]!r} in {count} row{'s' * (count != 1)}, and the "
        f"training rows of {split} have none, so that level cannot be predicted. {remedy}"
    )
