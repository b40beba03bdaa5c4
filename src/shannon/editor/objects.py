"""Text objects. Each finds its text from the cursor, or widens the present selection."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shannon.editor import brackets, cells
from shannon.editor.cells import BLANK, BLANKS
from shannon.editor.model import Command, CommandError, Mode, Position, Reach
from shannon.editor.prose import move_by_sentences
from shannon.editor.view import View
from shannon.editor.walker import Step, Walker
from shannon.editor.words import WordWalker

_OPENERS = dict(zip("()b[]{}B<>", "((([[{{{<<", strict=True))
_TAG = re.compile(r"""<(/?)([^\s>/!<]+)(?:"[^"<]*"|'[^'<]*'|[^<>])*+>""")
_TAG_ROWS = 1000  # How far either way a tag's partner is looked for.


class Found(NamedTuple):
    """In Visual mode, the new anchor and cursor."""

    start: Position
    end: Position
    reach: Reach = Reach.INCLUSIVE


def _widening(view: View) -> bool:
    return view.mode.is_visual and view.anchor != view.cursor


def word(view: View, command: Command) -> Found:
    walker = WordWalker(view.lines, view.cursor, big=command.argument == "W")
    around, start, reach = command.name == "a", view.anchor, Reach.INCLUSIVE
    count, wants_blanks = command.count, False

    def require(moved: bool | None) -> None:
        if moved is False:
            view.go(*walker.position)
            raise CommandError

    if not _widening(view):
        walker.start_of_run()
        start, count = walker.position, count - 1
        if (walker.kind == BLANK) == around:
            require(walker.next_end(stay_in_word=True, stop_on_empty=True))
        else:
            walker.next_start(stay_in_line=True)
            walker.previous_character()
            wants_blanks = around
        if view.mode.is_visual:
            view.anchor = start
    for remaining in reversed(range(count)):
        reach = Reach.INCLUSIVE
        if view.mode.is_visual and walker.position < start:
            require(walker.previous_character() is not Step.STUCK)
            if (walker.kind == BLANK) == around:
                require(walker.previous_start(stay_in_word=True))
            else:
                require(walker.previous_end(stay_in_line=True))
                walker.next_character()
            continue
        require(walker.next_character() is not Step.STUCK)
        if (walker.kind == BLANK) == around:
            require(walker.next_end(stay_in_word=True, stop_on_empty=True))
        else:
            require(walker.next_start(stay_in_line=True) or not remaining)
            reach = Reach.INCLUSIVE if walker.left() else Reach.EXCLUSIVE
    end = walker.position
    if wants_blanks and (walker.kind != BLANK or reach is Reach.EXCLUSIVE):
        # With no blanks after the word, take those before it, unless they are the indent.
        walker.go(start)
        if walker.left():
            walker.start_of_run()
            if walker.kind == BLANK and walker.column:
                start = walker.position
    if view.mode is Mode.VISUAL_LINE:
        view.mode = Mode.VISUAL
    return Found(start, end, reach)


def _to_first_blank(walker: Walker) -> None:
    while walker.previous_character() is not Step.STUCK:
        if not walker.on_blank:
            walker.next_character()
            return


def _over_sentence_parts(walker: Walker, count: int, *, in_sentence: bool) -> None:
    """Move to the end of `count` parts: sentences and the blanks between them alternate."""
    for remaining in reversed(range(min(count, 100_000))):
        move_by_sentences(walker, 1, forward=True)
        if in_sentence:
            _to_first_blank(walker)
        if in_sentence or not remaining:
            walker.previous_character()
        in_sentence = not in_sentence


def _only_blanks(scout: Walker, end: Position) -> bool:
    while scout.position < end and scout.on_blank:
        scout.next_character()
    return scout.position >= end


def _widen_by_sentences(view: View, start: Position, walker: Walker, command: Command) -> Found:
    """`walker` comes standing at the sentence after `start`."""
    around, scout = command.name == "a", Walker(view.lines, start)
    count = command.count * (2 if around else 1)
    if start >= view.anchor:
        scout.next_character()
        in_sentence = scout.position == walker.position
        if not in_sentence:
            in_sentence = not _only_blanks(scout, walker.position)
            if in_sentence:
                move_by_sentences(walker, 1, forward=False)
            else:
                walker.go(start)
        _over_sentence_parts(walker, count, in_sentence=in_sentence)
        return Found(view.anchor, walker.position)
    scout.previous_character()
    at_start = _only_blanks(scout, walker.position)
    if not at_start:
        move_by_sentences(walker, 1, forward=False)
        at_start = walker.position == start
        if not at_start:
            move_by_sentences(walker, 1, forward=True)
    for _ in range(min(count, 100_000)):
        if at_start:
            _to_first_blank(walker)
        if not at_start or not (around or walker.on_blank):
            move_by_sentences(walker, 1, forward=False)
        at_start = not at_start
    return Found(view.anchor, walker.position)


def sentence(view: View, command: Command) -> Found:
    around = command.name == "a"
    start, end = Walker(view.lines, view.cursor), Walker(view.lines, view.cursor)
    move_by_sentences(end, 1, forward=True)
    if _widening(view):
        return _widen_by_sentences(view, view.cursor, end, command)
    scout = start.copy()
    while scout.on_blank:
        scout.next_character()
    between = scout.position == end.position
    if between:
        _to_first_blank(start)
    else:
        move_by_sentences(end, 1, forward=False)
        start.go(end.position)
    if parts := command.count * 2 if around else command.count - between:
        _over_sentence_parts(end, parts, in_sentence=True)
    else:
        end.previous_character()
    if around and between:
        _to_first_blank(end)
        if end.on_blank:
            end.previous_character()
    elif around and not end.on_blank:
        _to_first_blank(start)
    if view.mode.is_visual:
        if start.position == end.position:
            return _widen_by_sentences(view, start.position, end, command)
        view.mode = Mode.VISUAL
        return Found(start.position, end.position)
    reach = Reach.INCLUSIVE if end.next_character() is Step.STUCK else Reach.EXCLUSIVE
    return Found(start.position, end.position, reach)


def _is_blank_row(view: View, row: int) -> bool:
    return not view.lines[row].strip(" \t")


def _end_of_run(view: View, row: int, step: int) -> int:
    """The last row, going by `step`, that is blank if `row` is and otherwise is not."""
    blank = _is_blank_row(view, row)
    while 0 <= row + step <= view.last_row and _is_blank_row(view, row + step) == blank:
        row += step
    return row


def _widen_by_paragraphs(view: View, command: Command) -> Found:
    row, step = view.row, -1 if view.row < view.anchor.row else 1
    edge = 0 if step < 0 else view.last_row
    for _ in range(command.count):
        if row == edge:
            view.go(row, 0)
            raise CommandError
        row = _end_of_run(view, row + step, step)
        if command.name == "a" and row != edge:
            row = _end_of_run(view, row + step, step)
    return Found(view.anchor, Position(row, 0))


def paragraph(view: View, command: Command) -> Found:
    if view.mode.is_visual and view.anchor.row != view.row:
        return _widen_by_paragraphs(view, command)
    around, from_blank = command.name == "a", _is_blank_row(view, view.row)
    first = _end_of_run(view, view.row, -1)
    last = first - 1
    for remaining in reversed(range(command.count * (2 if around else 1))):
        if last < view.last_row:
            last = _end_of_run(view, last + 1, 1)
        elif remaining or from_blank or not around:
            raise CommandError
    if around and not from_blank and not _is_blank_row(view, last) and first:
        first = _end_of_run(view, first - 1, -1)
    start = Position(first, 0)
    if view.mode.is_visual:
        if view.mode is Mode.VISUAL_LINE and first == view.row:
            return _widen_by_paragraphs(view, command)
        start = view.anchor if view.anchor.row == first else start
        view.mode = Mode.VISUAL_LINE
    return Found(start, Position(last, 0), Reach.LINEWISE)


def _bracket_pair(view: View, start: Position, opener: str, count: int, *, ahead: bool) -> Found:
    """The `count`th pair around `start`; with `ahead`, one further on if there is none."""

    def opening(origin: Position, forward: bool) -> Position | None:
        return brackets.unmatched(view.lines, origin, opener, forward=forward, skip_strings=False)

    forward = ahead and opening(start, False) is None
    for _ in range(count):
        found = opening(start, forward)
        if found is None:
            raise CommandError
        start = found
    end = brackets.unmatched(view.lines, start, brackets.PARTNERS[opener], forward=True)
    if end is None:
        raise CommandError
    return Found(start, end)


def _inside(view: View, pair: Found) -> tuple[Walker, Walker, bool]:
    """The first and last character in a pair, and whether its closer begins a line."""
    start, end = Walker(view.lines, pair.start), Walker(view.lines, pair.end)
    start.next_character()
    own_line = end.column == 0
    end.previous_character()
    while end.column < cells.indent_end(end.line):
        own_line = True
        if end.previous_character() is not Step.WITHIN:
            break
    return start, end, own_line


def bracketed(view: View, command: Command) -> Found:
    opener = _OPENERS[command.argument]
    low, high = sorted((view.anchor if view.mode.is_visual else view.cursor, view.cursor))
    origin = Walker(view.lines, low)
    if not _widening(view):
        if opener == "{":
            origin.column = max(origin.column, cells.indent_end(origin.line))
        origin.column += origin.character == opener
    pair = _bracket_pair(view, origin.position, opener, command.count, ahead=True)
    if command.name == "a":
        view.mode = Mode.VISUAL if view.mode.is_visual else view.mode
        return pair
    start, end, own_line = _inside(view, pair)
    if not view.mode.is_visual:
        if own_line:
            end.next_character()
        elif start.position <= end.position:
            return Found(start.position, end.position)
        return Found(start.position, max(start.position, end.position), Reach.EXCLUSIVE)
    if low <= start.position != end.position <= high:  # Nothing gained, so take the next pair out.
        origin.go(low)
        origin.previous_character()
        pair = _bracket_pair(view, origin.position, opener, 1, ahead=False)
        start, end, own_line = _inside(view, pair)
    if own_line and end.character:
        end.forward()
    view.mode = Mode.VISUAL
    return Found(start.position, end.position)


def _closing_quote(line: str, opening: int) -> int:
    column = opening + 1
    while column < len(line) and line[column] != line[opening]:
        column += 2 if line[column] == "\\" else 1
    return column if column < len(line) else -1


def _opening_quote(line: str, column: int, quote: str) -> int:
    column = line.rfind(quote, 0, column)
    while column >= 0 and brackets.is_escaped(line, column):
        column = line.rfind(quote, 0, column)
    return column


def _quote_pair(view: View, quote: str) -> tuple[int, int]:
    """The columns of both quotes; either is negative if it is missing."""
    line, column = view.line, view.column
    on_quote, forward = view.character(view.cursor) == quote, view.anchor < view.cursor
    if _widening(view) and on_quote:
        if forward:
            first = line.find(quote, column + 1)
            last = _closing_quote(line, first) if first >= 0 else -1
            return (first, last) if last >= 0 else (column, first)
        last = line.rfind(quote, 0, column)
        first = _opening_quote(line, max(last, 0), quote)
        return (first, last) if first >= 0 else (last, column)
    if _widening(view):
        column = line.find(quote, column) if forward else max(line.rfind(quote, 0, column), 0)
    elif not on_quote:
        first = _opening_quote(line, column, quote)
        first = first if first >= 0 else line.find(quote)
        return first, _closing_quote(line, first) if first >= 0 else -1
    # Only counting from the start of the line tells an opening quote from a closing one.
    first = line.find(quote)
    while 0 <= first <= column:
        last = _closing_quote(line, first)
        if last < 0 or last >= column:
            return first, last
        first = line.find(quote, last + 1)
    return -1, -1


def quoted(view: View, command: Command) -> Found:
    quote, line, row = command.argument, view.line, view.row
    first, last = _quote_pair(view, quote)
    if min(first, last) < 0 or (view.mode.is_visual and view.anchor.row != row):
        raise CommandError
    anchor = view.anchor.column
    low, high = sorted((anchor, view.column))
    filled = _widening(view) and line[low - 1 : low] == quote == line[high + 1 : high + 2]
    if command.name == "a":
        if line[last + 1 : last + 2] in BLANKS:
            last += cells.indent_end(line[last + 1 :])
        else:
            first = len(line[:first].rstrip(" \t"))
    if command.name == "a" or command.count > 1 or filled:
        last += 1
    else:
        first += 1
    start, end = Position(row, first), Position(row, cells.previous_column(line, last))
    if not view.mode.is_visual:
        at_end = last == len(line)
        return Found(start, end) if at_end else Found(start, Position(row, last), Reach.EXCLUSIVE)
    if view.mode is Mode.VISUAL_LINE:
        view.mode = Mode.VISUAL
    if not _widening(view):
        return Found(start, end)
    holds_quote = quote in line[low : high + 1]
    if view.anchor < view.cursor:
        moves = not holds_quote and (filled or line[anchor - 1 : anchor] != quote)
        return Found(start if moves else view.anchor, end)
    moves = filled or not (holds_quote or line[anchor + 1 : anchor + 2] == quote)
    return Found(end if moves else view.anchor, start)


def _elements(text: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """Opening and closing tags, inner elements first."""
    opened: dict[str, list[re.Match[str]]] = {}
    for found in _TAG.finditer(text):
        same_name = opened.setdefault(found[2].lower(), [])
        if found[1] and same_name:
            yield same_name.pop(), found
        elif not found[1] and not found[0].endswith("/>"):
            same_name.append(found)


def tagged(view: View, command: Command) -> Found:
    top = max(view.row - _TAG_ROWS, 0)
    lines = [view.lines[row] for row in range(top, min(view.row + _TAG_ROWS, view.last_row) + 1)]
    text = "\n".join(lines)

    def offset(position: Position) -> int:
        return sum(len(line) + 1 for line in lines[: max(position.row - top, 0)]) + position.column

    def position(offset: int) -> Position:
        return Position(top + text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1)

    low = high = offset(Position(view.row, max(view.column, cells.indent_end(view.line))))
    if _widening(view):
        low, high = sorted((offset(view.anchor), offset(view.cursor)))
    around = [
        (opening, closing)
        for opening, closing in _elements(text)
        if opening.start() <= low and high < closing.end()
        if not (_widening(view) and (low, high + 1) == (opening.start(), closing.end()))
    ]
    if len(around) < command.count:
        raise CommandError
    opening, closing = around[command.count - 1]
    start, end = opening.end(), closing.start()
    if command.name == "a" or (_widening(view) and (low, high + 1) == (start, end)):
        start, end = opening.start(), closing.end()
    if view.mode.is_visual:
        view.mode = Mode.VISUAL
    elif start == end or text[end - 1] == "\n":
        return Found(position(start), position(end), Reach.EXCLUSIVE)
    return Found(position(start), position(end - 1))


OBJECTS: dict[str, Callable[[View, Command], Found]] = {
    **dict.fromkeys("wW", word),
    "s": sentence,
    "p": paragraph,
    "t": tagged,
    **dict.fromkeys(_OPENERS, bracketed),
    **dict.fromkeys("\"'`", quoted),
}
