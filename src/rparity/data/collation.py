"""The order in which R sorts text in an English locale, which decides a factor's levels.

It follows the Unicode Collation Algorithm's three passes: letters first, then accents, then case.
The orders of symbols and accents were read from R's `sort` under ICU's en_US.
"""

import unicodedata
from functools import cache

_SYMBOLS = (
    "\t\n\v\f\r _-\u2010\u2012\u2013\u2014,;:!¡?¿.·'\u2018\u2019\u201a\u2039\u203a\"“”„«»()[]{}"
    "§¶@*/\\&#%‰†‡•\u2032`\u00b4¨^¯\u00b8°©®←→↑↓+±÷\u00d7<=>¬|¦~\u2212\u2044√∞≈≤≥"
)
_CURRENCIES = "¤¢$£¥₩€₹"
_ACCENTS = (
    "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335"
)
# Letters that sort as others with an accent, though Unicode does not decompose them.
_VARIANTS = {
    "ß": "s\u036fs", "æ": "a\u036fe", "œ": "o\u036fe", "ð": "d\u036f",
    "ø": "o\u0338", "ł": "l\u0335", "đ": "d\u0335", "ħ": "h\u0335", "ς": "\u03c3",
}  # fmt: skip
# Letters of their own that come just after another.
_FOLLOWERS = {"\u0131": "i", "ŋ": "n", "þ": "z", "ə": "e", "\u0456": "и", "є": "\u0435"}

_Weights = tuple[tuple[float, ...], tuple[int, ...], tuple[int, ...]]


def _letter_weight(char: str) -> float:
    block = 1 << 21  # more than there are code points
    if char in _SYMBOLS:
        return _SYMBOLS.index(char)
    if char in _CURRENCIES:
        return 2 * block + _CURRENCIES.index(char)
    if char.isdecimal():
        return 3 * block + int(char)
    if char in _FOLLOWERS:
        return _letter_weight(_FOLLOWERS[char]) + 0.5
    return (4 if char.isalnum() else 1) * block + ord(char)


@cache
def _weights(char: str) -> _Weights:
    letters: list[float] = []
    accents: list[int] = []
    cases: list[int] = []
    plain = char if char in _SYMBOLS else unicodedata.normalize("NFKD", char)
    is_variant = char not in _SYMBOLS and plain != unicodedata.normalize("NFD", char)
    for original in plain:
        for part in _VARIANTS.get(original.lower(), original.lower()):
            if unicodedata.combining(part):
                accents.append(1 + _ACCENTS.index(part) if part in _ACCENTS else ord(part))
            elif part in _SYMBOLS or unicodedata.category(part) not in ("Cc", "Cf"):
                letters.append(_letter_weight(part))
                accents.append(0)
            else:
                continue
            cases.append(2 * original.isupper() + is_variant)
    return tuple(letters), tuple(accents), tuple(cases)


def sort_key(text: str) -> tuple[list[float], list[int], list[int]]:
    """A key that sorts text as R does in an English locale."""
    letters: list[float] = []
    accents: list[int] = []
    cases: list[int] = []
    for letter, accent, case in map(_weights, text):
        letters += letter
        accents += accent
        cases += case
    return letters, accents, cases
