"""A position that steps through the text one character at a time."""

from collections.abc import Sequence
from enum import Enum, auto

from shannon.editor import cells
from shannon.editor.model import Position


class Step(Enum):
    WITHIN = auto()
    ONTO_BREAK = auto()
    NEW_LINE = auto()
    STUCK = auto()


class Walker:
    """The line break after each line is a place too; its character is ""."""

    def __init__(self, lines: Sequence[str], position: Position) -> None:
        self.lines = lines
        self.last_row = len(lines) - 1
        self.go(position)

    def go(self, position: Position) -> None:
        self.row, self.column = position
        self.line = self.lines[self.row]

    def copy(self) -> "Walker":
        return Walker(self.lines, self.position)

    @property
    def position(self) -> Position:
        return Position(self.row, self.column)

    @property
    def character(self) -> str:
        return self.line[self.column : self.column + 1]

    @property
    def on_blank(self) -> bool:
        return self.character in cells.BLANKS

    def forward(self) -> Step:
        if self.column < len(self.line):
            self.column = cells.next_column(self.line, self.column)
            return Step.WITHIN if self.column < len(self.line) else Step.ONTO_BREAK
        if self.row == self.last_row:
            return Step.STUCK
        self.go(Position(self.row + 1, 0))
        return Step.NEW_LINE

    def back(self) -> Step:
        if self.left():
            return Step.WITHIN
        if self.row == 0:
            return Step.STUCK
        self.go(Position(self.row - 1, len(self.lines[self.row - 1])))
        return Step.NEW_LINE

    def left(self) -> bool:
        """Step back without leaving the line."""
        moves = self.column > 0
        self.column = cells.previous_column(self.line, self.column)
        return moves

    def next_character(self) -> Step:
        """Step forward, stopping on a line break only where the line is empty."""
        step = self.forward()
        return self.forward() if step is Step.ONTO_BREAK else step

    def previous_character(self) -> Step:
        step = self.back()
        return self.back() if step is Step.NEW_LINE and self.column else step
