"""Moving by words. A move that runs out of text returns False and stays where it got to."""

from collections.abc import Sequence

from shannon.editor.cells import BLANK, PUNCTUATION, word_class
from shannon.editor.model import Position
from shannon.editor.walker import Step, Walker


class WordWalker(Walker):
    def __init__(self, lines: Sequence[str], position: Position, *, big: bool) -> None:
        super().__init__(lines, position)
        self.big = big

    @property
    def kind(self) -> int:
        kind = word_class(self.character)
        return min(kind, PUNCTUATION) if self.big else kind

    def next_start(self, *, stay_in_line: bool = False) -> bool:
        kind, on_last_row = self.kind, self.row == self.last_row
        step = self.forward()
        if step is not Step.WITHIN and on_last_row:
            return False
        while step is Step.WITHIN or not (stay_in_line or step is Step.STUCK):
            if self.kind == BLANK:
                kind = BLANK
            if not self.line or self.kind not in (kind, BLANK):
                break
            step = self.forward()
        return True

    def previous_start(self, *, stay_in_word: bool = False) -> bool | None:
        """Return None on reaching the start of the text, which ends a count without failing."""
        kind = self.kind
        if self.back() is Step.STUCK:
            return False
        if not stay_in_word or kind in (self.kind, BLANK):
            while self.kind == BLANK:
                if not self.line:
                    return True
                if self.back() is Step.STUCK:
                    return None
            kind = self.kind
            while self.kind == kind:
                if self.back() is Step.STUCK:
                    return None
        self.forward()
        return True

    def next_end(self, *, stay_in_word: bool = False, stop_on_empty: bool = False) -> bool:
        kind = self.kind
        if self.forward() is Step.STUCK:
            return False
        if not stay_in_word or kind in (self.kind, BLANK):
            while self.kind == BLANK:
                if stop_on_empty and not self.line:
                    return True
                if self.forward() is Step.STUCK:
                    return False
            kind = self.kind
            while self.kind == kind:
                self.forward()
        self.back()
        return True

    def previous_end(self, *, stay_in_line: bool = False) -> bool | None:
        kind = self.kind
        step = self.back()
        if step is Step.STUCK:
            return False
        while not (stay_in_line and step is Step.NEW_LINE):
            if self.kind == BLANK:
                kind = BLANK
            if not self.line or self.kind not in (kind, BLANK):
                break
            step = self.back()
            if step is Step.STUCK:
                return None
        return True

    def start_of_run(self) -> None:
        """Go to the start of the word, or of the blanks, under the cursor."""
        kind = self.kind
        while self.left():
            if self.kind != kind:
                self.forward()
                return
