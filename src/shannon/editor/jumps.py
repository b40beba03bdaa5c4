"""Where one view has jumped from."""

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
            self.leave(cursor)
            self._index -= 1
            if self._index + steps < 0:
                raise CommandError
        self._index += steps
        return self._positions[self._index]

    def follow(self, shift: RowShift) -> None:
        self._positions = [shift.move(position) for position in self._positions]
        self.origin, self._former_origin = (
            None if position is None or shift.drops(position) else shift.move(position)
            for position in (self.origin, self._former_origin)
        )
