"""Places that one view means to come back to."""

from collections import deque
from collections.abc import Iterable, Iterator

from shannon.editor.buffer import RowShift
from shannon.editor.model import CommandError, Position

MOST_JUMPS = 100


class Jumps:
    def __init__(self) -> None:
        self.origin: Position | None = Position(0, 0)  # The `'` mark.
        self._former_origin: Position | None = None
        self._positions: list[Position] = []
        self._index = 0

    def leave(self, position: Position) -> None:
        self._former_origin, self.origin = self.origin, position
        others = [old for old in self._positions if old.row != position.row]
        self._positions = [*others, position][-MOST_JUMPS:]
        self._index = len(self._positions)

    def settle(self, cursor: Position) -> None:
        """After a command: a jump that went nowhere must not replace the `'` mark."""
        if self._former_origin and self.origin in (cursor, None):
            self.origin = self._former_origin
        self._former_origin = None

    def travel(self, cursor: Position, steps: int) -> Position:
        if not 0 <= self._index + steps < len(self._positions):
            raise CommandError
        if self._index == len(self._positions):
            target = self._positions[self._index + steps]
            self.leave(cursor)
            self._index = [position.row for position in self._positions].index(target.row)
            return target
        self._index += steps
        return self._positions[self._index]

    def follow(self, shift: RowShift) -> None:
        self._positions = [shift.move(position) for position in self._positions]
        self.origin, self._former_origin = (
            None if position is None or shift.drops(position) else shift.move(position)
            for position in (self.origin, self._former_origin)
        )


class MarkedRows:
    """The rows that `:global` has yet to visit, kept on their text as it edits."""

    def __init__(self, rows: Iterable[int]) -> None:
        self._rows = deque(rows)
        self._offset = 0  # Most edits are above all the rows, and move them together.

    def __iter__(self) -> Iterator[int]:
        while self._rows:
            yield self._rows.popleft() + self._offset

    def follow(self, shift: RowShift) -> None:
        if self._rows and shift.start + shift.removed <= self._rows[0] + self._offset:
            self._offset += shift.added - shift.removed
        elif self._rows and shift.start <= self._rows[-1] + self._offset:
            marks = [Position(row + self._offset, 0) for row in self._rows]
            self._rows = deque(shift.move(mark).row for mark in marks if not shift.drops(mark))
            self._offset = 0
