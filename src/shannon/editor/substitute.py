"""The `:s` command."""

import re
from collections.abc import Sequence

from shannon.editor import cells
from shannon.editor.model import LINE_END, CommandError, check_size
from shannon.editor.patterns import Deadline, Pattern, split_pattern
from shannon.editor.search import pattern_for, text_from
from shannon.editor.shared import Substitution
from shannon.editor.view import View

_FLAGS = re.compile(r"(&?)([egiIn]*)\s*(\d{0,9})\s*")
_PIECE = re.compile(r"\\?.", re.DOTALL)
_SPECIAL = {"\\r": "\n", "\r": "\n", "\\n": "\0", "\\t": "\t"}
_CASES = {"u": str.upper, "l": str.lower, "e": str}


def expand(replacement: str, groups: Sequence[str]) -> str:
    result, next_case, case = "", "e", "e"
    for piece in _PIECE.findall(replacement):
        code = piece[1:]
        if code in ("u", "l"):
            next_case = code
        elif code in ("U", "L", "E", "e"):
            case = code.lower()
        else:
            group = "0" if piece == "&" else code if code in tuple("0123456789") else ""
            text = groups[int(group)] if group else _SPECIAL.get(piece, piece[-1])
            text = _CASES[case](text)
            if text:
                result += _CASES[next_case](text[0]) + text[1:]
                next_case = "e"
    return result


def _parse(view: View, argument: str) -> tuple[str, str, str]:
    """Give the pattern, the replacement and what follows them, and remember the first two."""
    shared, last = view.shared, view.shared.substitution
    delimiter = argument[:1]
    if not delimiter or delimiter.isalnum() or delimiter == "&":
        if last is None:
            raise CommandError("No previous substitution")
        return last.pattern, last.replacement, argument
    pattern, rest = split_pattern(argument[1:], delimiter)
    pieces = _PIECE.findall(rest or "")
    end = pieces.index(delimiter) if delimiter in pieces else len(pieces)
    previous = last.replacement if last else ""
    replacement = "".join(previous if piece == "~" else piece for piece in pieces[:end])
    if replacement.startswith("\\="):
        raise CommandError("A replacement cannot be an expression")
    return pattern or shared.search.pattern, replacement, "".join(pieces[end + 1 :])


def substitute(view: View, rows: range, argument: str) -> None:
    to_end = view.aim == LINE_END and not argument.strip("&")
    source, replacement, rest = _parse(view, argument)
    parsed = _FLAGS.fullmatch(rest)
    if not parsed:
        raise CommandError(f"Not a flag of :s (there are & e g i I n): {rest}")
    last = view.shared.substitution
    flags = (last.flags if last and parsed[1] else "") + parsed[2]
    case = re.findall("[iI]", flags)
    pattern = pattern_for(view, source, ignore_case=case[-1] == "i" if case else None)
    view.shared.substitution = Substitution(source, replacement, flags)
    view.shared.use_pattern(source)
    if parsed[3]:
        rows = range(rows[-1], min(rows[-1] + int(parsed[3]), len(view.lines)))
    edits, matches = _plan(view.lines, rows, pattern, replacement, every=flags.count("g") % 2 == 1)
    if not edits:
        if "e" in flags or view.marked_rows is not None:
            return
        raise CommandError(f"Pattern not found: {source}")
    if "n" in flags:
        view.host.notify(f"{matches:,} matches on {len(edits):,} lines")
        return
    view.buffer.require_editable()
    view.jumps.leave(view.cursor)
    view.go(edits[0][0].start, 0)
    growth = row = 0
    for old, new in edits:
        view.replace_rows(old.start + growth, old.stop + growth, new)
        growth += len(new) - len(old)
        row = old.stop + growth - 1
    view.go_to_text(row)
    if to_end:
        view.cursor, view.aim = view.at_cell(row, LINE_END), LINE_END


def _plan(
    lines: Sequence[str], rows: range, pattern: Pattern, replacement: str, *, every: bool
) -> tuple[list[tuple[range, list[str]]], int]:
    """Work out all the edits before making any, so that running out of time changes nothing."""
    deadline, edits, matches, added = Deadline(), [], 0, 0
    row = rows.start
    while row < rows.stop:
        first, before, result = row, matches, ""
        text, copied, column, previous_end = text_from(lines, row, pattern), 0, 0, -1
        while (match := pattern.search(text, column, deadline)) and match.start <= len(lines[row]):
            if match.end == column == previous_end:  # An empty match right after another.
                column = cells.next_column(lines[row], column)
                if column >= len(lines[row]):
                    break
                continue
            new = expand(replacement, match.groups)
            result += text[copied : match.start] + new
            matches, added = matches + 1, added + len(new)
            check_size(added)
            copied = column = previous_end = match.end
            if breaks := text.count("\n", 0, match.end):
                if row + breaks >= len(lines):
                    row, copied = len(lines) - 1, len(lines[-1])
                    break
                row += breaks
                copied = column = match.end - text.rfind("\n", 0, match.end) - 1
                text, previous_end = text_from(lines, row, pattern), -1
                if row >= rows.stop:
                    break
            elif not every or (column >= len(lines[row]) and not pattern.spans_lines):
                break
        if matches > before:
            edits.append((range(first, row + 1), (result + lines[row][copied:]).split("\n")))
        row += 1
    return edits, matches
