"""One line's share of a block, whose edges may fall inside a tab or a wide character."""

from dataclasses import dataclass

from shannon.editor import cells
from shannon.editor.model import Region


@dataclass(frozen=True, slots=True)
class Cut:
    """A line divided at a cell. A character that lies across the cut is in neither side."""

    before: str
    divided: str
    after: str
    cells_before: int = 0  # Of the divided character.
    cells_after: int = 0
    missing: int = 0  # How many cells too short the line is.

    @property
    def head(self) -> str:
        return self.before + " " * self.cells_before

    @property
    def tail(self) -> str:
        return " " * self.cells_after + self.after

    def around(self, text: str) -> str:
        """The line with `text` at the cut. A tab is split; a wide character is pushed right."""
        rest = self.tail if self.divided == "\t" else self.divided + self.after
        return self.head + " " * self.missing + text + rest


def cut(line: str, cell: int, tabstop: int) -> Cut:
    column = cells.column_at(line, cell, tabstop)
    start = cells.cell_of(line, column, tabstop)
    if start == cell or column == len(line):
        return Cut(line[:column], "", line[column:], missing=cell - start)
    end = cells.next_column(line, column)
    beyond = cells.cell_of(line, end, tabstop) - cell
    return Cut(line[:column], line[column:end], line[end:], cell - start, beyond)


def edges(line: str, block: Region, tabstop: int) -> tuple[Cut, Cut]:
    return cut(line, block.left, tabstop), cut(line, block.right + 1, tabstop)


def whole_columns(line: str, block: Region, tabstop: int) -> range:
    """The columns of the characters that lie wholly in the block."""
    left, right = edges(line, block, tabstop)
    start = len(line) - len(left.after)
    return range(start, max(start, len(right.before)))


def copied(line: str, block: Region, tabstop: int) -> str:
    left, right = edges(line, block, tabstop)
    if left.missing or (left.divided and right.divided and left.before == right.before):
        return " " * (block.right - block.left + 1)
    columns = whole_columns(line, block, tabstop)
    return " " * left.cells_after + line[columns.start : columns.stop] + " " * right.cells_before


def deleted(line: str, block: Region, tabstop: int) -> str:
    left, right = edges(line, block, tabstop)
    return left.head + right.tail


def filled(line: str, block: Region, character: str, tabstop: int) -> str:
    left, right = edges(line, block, tabstop)
    if not (left.after or left.divided):
        return line
    room = block.right - block.left + 1 - right.missing
    if character == "\n":
        return left.head + character + right.after
    times, spare = divmod(room, 1 if character == "\t" else cells.width_of(character, tabstop) or 1)
    return left.head + character * times + ("" if right.missing else " " * spare + right.tail)


def shifted(line: str, block: Region, distance: int, tabstop: int) -> str:
    """Widen the blanks at the block's left edge by `distance` cells, or narrow them."""
    left = cut(line, block.left, tabstop)
    if left.missing or not line:
        return line
    if distance > 0 and left.divided.strip():
        return left.before + " " * distance + left.divided + left.after
    text = left.after.lstrip(" \t")
    text_cell = cells.cell_of(line, len(line) - len(text), tabstop)
    goal = max(block.left, text_cell + distance)
    kept = left.before.rstrip(" \t") if distance > 0 else cut(line, goal, tabstop).before
    return kept + " " * (goal - cells.width_of(kept, tabstop)) + text
