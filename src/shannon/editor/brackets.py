"""Finding the bracket that closes or opens another."""

import re
from collections.abc import Iterator, Sequence

from shannon.editor.model import Position

PARTNERS = dict(zip("()[]{}<>", ")(][}{><", strict=True))
_MATCHABLE = re.compile(r"[()\[\]{}]")
_SIGNIFICANT = re.compile(r"""[()\[\]{}<>"']""")
_NOT_STRING_QUOTES = re.compile(r"""\\.|(?<=')"(?=')""")


def is_escaped(line: str, column: int) -> bool:
    start = column
    while start and line[start - 1] == "\\":
        start -= 1
    return (column - start) % 2 == 1


def matching_bracket(lines: Sequence[str], position: Position) -> Position | None:
    """What `%` finds: the partner of the first bracket at or after `position` in its line."""
    line = lines[position.row]
    found = _MATCHABLE.search(line, min(position.column, len(line) - 1))
    if not found:
        return None
    start, escaped = Position(position.row, found.start()), is_escaped(line, found.start())
    return unmatched(lines, start, PARTNERS[found[0]], forward=found[0] in "([{", escaped=escaped)


def unmatched(
    lines: Sequence[str],
    start: Position,
    wanted: str,
    *,
    forward: bool,
    skip_strings: bool = True,
    escaped: bool = False,
) -> Position | None:
    """The nearest `wanted` bracket beyond `start` that has no partner on the way."""
    partner, depth = PARTNERS[wanted], 0
    for row in range(start.row, len(lines)) if forward else range(start.row, -1, -1):
        line = lines[row]
        if wanted not in line and partner not in line:
            continue
        columns = [found.start() for found in _SIGNIFICANT.finditer(line)]
        if row == start.row:
            columns = [c for c in columns if (c > start.column if forward else c < start.column)]
        if not forward:
            columns.reverse()
        for column in _outside_strings(line, columns, forward) if skip_strings else columns:
            if line[column] in (wanted, partner) and is_escaped(line, column) == escaped:
                depth += 1 if line[column] == partner else -1
                if depth < 0:
                    return Position(row, column)
    return None


def _outside_strings(line: str, columns: list[int], forward: bool) -> Iterator[int]:
    """Leave out what is inside "strings", if the line's quotes pair up, and inside 'c'."""
    paired = _NOT_STRING_QUOTES.sub("", line).count('"') % 2 == 0
    in_string, literal = False, range(0)
    for column in columns:
        if column in literal:
            continue
        if line[column] == '"':
            in_string ^= paired and not is_escaped(line, column)
        elif line[column] == "'":
            literal = _character_literal(line, column, forward)
        elif not in_string:
            yield column


def _character_literal(line: str, column: int, forward: bool) -> range:
    for length in (4, 3) if forward else (3, 4):
        start = column if forward else column - length + 1
        text = line[max(start, 0) : start + length]
        if len(text) == length and text[0] == text[-1] and (length == 3 or text[1] == "\\"):
            return range(start, start + length)
    return range(0)
