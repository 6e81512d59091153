"""The output of one command, without what R's console and a knitted page put around it."""

import itertools
import re
import textwrap

from rparity.errors import InputError

#: R prints at most 99,999 values, which take under half of this many characters.
MAX_CHARACTERS = 5_000_000
# knitr wraps a warning before this column.
_WRAP = 77
# Typesetting turns hyphens into minus signs, and spaces into unbreakable ones.
_PLAIN = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}", "- ")
_PREFIX = re.compile(r"\s*(?:#>|##?)")
# A row such as "> 50   12" is no command: in R's code, no number follows a word.
_ROW = re.compile(r"[>+] [^#(]*\w +[-\d.e]+")
_NOT_CODE = re.compile(r"\s*+(?:#[#>]|[\[$]|(?:[^#(]*\w +)?-?[\d.]+(?:e[-+]\d+)?$)")
_WARNING_HEADING = re.compile(r"(?:In addition: )?Warning message(s?):")
# The legend of the stars, or a line of it in a narrow console. Its quotation marks vary.
_LEGEND = re.compile(
    r"(?:Signif\. codes:)?(?:0\.001|0\.0[15]|0\.1|(?<!\S)[01](?!\S)|[^0-9A-Za-z])*+"
)
_NOTE = re.compile(
    r"---|Waiting for profiling to be done\.\.\."
    r"|There were \d+ (?:or more )?warnings \(use warnings\(\) to see [\w ]+\)"
)
# The start of a value, a list's item, a table's header or a command, or a line of numbers.
_OUTPUT = re.compile(r"\[+,?\d|\$|>( |$)|.*\S  +\S|[-+\d.e\s]*$|(?:NULL|NA|TRUE|FALSE)\b")


def output_lines(text: str) -> list[str]:
    """The lines of output. One that is not surely a command, a warning or a legend is kept."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"printed has over {MAX_CHARACTERS:,} characters, which is the limit. Paste a part of "
            "the value, or record it with the r_reference fixture."
        )
    lines = [line.rstrip() for line in text.translate(_PLAIN).expandtabs().splitlines()]
    if any(line.lstrip().startswith(("##", "#>")) for line in lines):
        # In a knitted document, the bare lines above the output are its code.
        lines = list(itertools.dropwhile(lambda line: not _NOT_CODE.match(line), lines))
    lines = [line[prefix.end() :] if (prefix := _PREFIX.match(line)) else line for line in lines]
    output: list[str] = []
    in_command = command_after_output = in_legend = False
    for line in _without_warnings(lines):
        bare = line.strip()
        prompt = re.match(r"[>+]( |$)" if in_command else r">( |$)", bare)
        in_command = bool(prompt) and not _ROW.fullmatch(bare)
        if (in_legend or bare.startswith("Signif. codes:")) and _LEGEND.fullmatch(bare):
            in_legend = bare.split()[-1:] != ["1"]
        elif in_command:
            command_after_output = bool(output)
        elif bare and not _NOTE.fullmatch(bare):
            in_legend = False
            if command_after_output:
                raise InputError("printed holds the output of several commands; paste one of them.")
            output.append(line)
    return textwrap.dedent("\n".join(output)).splitlines()


def _without_warnings(lines: list[str]) -> list[str]:
    """R does not mark where a warning ends, so each line must show that it belongs to one."""
    kept: list[str] = []
    previous, is_numbered = "", False  # The warning's last line so far.
    for line in lines:
        bare = line.strip()
        if heading := _WARNING_HEADING.match(bare):
            is_numbered = bool(heading[1])
        starts: object = heading or bare.startswith(("Warning in ", "Warning: "))
        starts = starts or (previous and is_numbered and re.match(r"\d+: ", bare))
        was_wrapped = len(previous) + len(bare.partition(" ")[0]) >= _WRAP - 1
        is_unfinished = previous.endswith(":") or (previous and was_wrapped)
        continues = is_unfinished and not _OUTPUT.match(bare)
        previous = bare if starts or continues else ""
        if not previous:
            kept.append(line)
    return kept
