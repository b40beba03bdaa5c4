"""The banner that shows the current step, and moves on when that is done."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from shannon.tui.text.line import Line, styled
from shannon.tui.tutor.lessons import LESSONS, Counts, counts_of

if TYPE_CHECKING:
    from shannon.tui.app import App

_STEPS = [(number, step) for number, lesson in enumerate(LESSONS) for step in lesson.steps]
_END = (
    "That is all of it. `:help` has the rest, and `shannon setup` connects a real model. Type "
    "`:qa!` and `Enter` to leave. Nothing that you did here is kept."
)


class Course:
    """Called before each frame, so a step is noticed however it was done."""

    def __init__(self, app: App, lesson: int) -> None:
        self.app = app
        self.place = 0
        self._before: Counts
        self.go_to_lesson(lesson)

    def go_to_lesson(self, lesson: int) -> None:
        self.go_to(next(place for place, (number, _) in enumerate(_STEPS) if number == lesson))

    def go_to(self, place: int) -> None:
        self.place = max(0, min(place, len(_STEPS)))
        self._before = counts_of(self.app)
        if self.place < len(_STEPS) and (draft := _STEPS[self.place][1].draft):
            self.app.prompt.editor.set_text(draft, undoable=False)
            self.app.prompt.editor.type("0" * (self.app.prompt.mode_letter == "n"))

    def __call__(self) -> list[Line]:
        while self.place < len(_STEPS) and _STEPS[self.place][1].done(self.app, self._before):
            self.go_to(self.place + 1)
        if self.place == len(_STEPS):
            return [
                styled(("✓ Well done", "ui.success markup.strong"), role="ui.banner"),
                _prose(_END),
            ]
        number, step = _STEPS[self.place]
        lesson = LESSONS[number]
        done = lesson.steps.index(step)
        heading = styled(
            (f"Lesson {number + 1} of {len(LESSONS)}: {lesson.title}  ", "ui.heading"),
            ("● " * done, "ui.success"),
            ("○ " * (len(lesson.steps) - done), "ui.muted"),
            (f" :lesson skips a step · :help {lesson.topic}", "ui.muted"),
            role="ui.banner",
            wraps=False,
        )
        return [heading, _prose(step.text)]


def _prose(text: str) -> Line:
    """Keys stand in backticks."""
    pieces = [(part, "ui.key" if index % 2 else "") for index, part in enumerate(text.split("`"))]
    return replace(styled(*pieces), role="ui.banner")
