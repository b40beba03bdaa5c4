"""Filling paragraphs, for `gq` and `gw`."""

import re
from itertools import groupby

from shannon.editor import cells
from shannon.editor.model import Options

_WORD = re.compile(r"([ \t]*)([^ \t]+)")


def wrapped(lines: list[str], options: Options) -> list[str]:
    result: list[str] = []
    for blank, group in groupby(lines, key=lambda line: not line.strip(" \t")):
        run = list(group)
        result += run if blank else _paragraph(run, options)
    return result


def _paragraph(lines: list[str], options: Options) -> list[str]:
    indent = lines[0][: cells.indent_end(lines[0])]
    filled = [indent]
    for gap, word in _WORD.findall(" ".join(line.strip(" \t") for line in lines)):
        longer = filled[-1] + gap + word
        if gap and cells.width_of(longer, options.tabstop) > options.textwidth:
            filled.append((indent if options.autoindent else "") + word)
        else:
            filled[-1] = longer
    filled[-1] += lines[-1][len(lines[-1].rstrip(" \t")) :]
    return filled
