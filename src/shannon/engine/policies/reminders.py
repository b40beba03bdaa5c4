"""Puts a note before the agent at the action that its triggers name, once per context."""

from shannon.core.events import ToolProposed
from shannon.core.outcome import Entry, Outcome, Verdict
from shannon.core.text import one_line
from shannon.engine.policy import Registry, Scene
from shannon.memory.reminders import Firing, triggers_of
from shannon.notes.showing import show_note

_ROOM = 8_000
_MAX_FIRED = 50
_HELD = (
    "Not run yet: a note applies to `{piece}`.\n{notes}\n"
    "If the call agrees with that, repeat it and it will go through."
)
_RIDING = "Notes that apply to `{piece}`:\n{notes}"


def register(registry: Registry) -> None:
    registry.on(ToolProposed, _remind, name="reminders", order=20, holds=True)


def _remind(event: ToolProposed, scene: Scene) -> Outcome | None:
    if not scene.notes.triggered:
        return None
    firings = triggers_of(scene.notes, scene.project.root).fired(scene.effects)
    due = _due(firings, scene)
    entries = [
        Entry("fired", f.note.id, detail=f"{f.trigger}: {f.piece}") for f in firings[:_MAX_FIRED]
    ]
    if not due:
        return Outcome(entries=tuple(entries))
    entries += [Entry("shown", firing.note.id, digest=firing.note.digest) for firing in due]
    held = [Entry("held", firing.note.id) for firing in due if firing.note.hold]
    text = (_HELD if held else _RIDING).format(
        piece=one_line(due[0].piece, 200),
        notes="\n".join(show_note(firing.note, _ROOM) for firing in due),
    )
    if held:
        return Outcome(Verdict.DENY, text, entries=(*entries, *held))
    return Outcome(context=(text,), entries=tuple(entries))


def _due(firings: list[Firing], scene: Scene) -> list[Firing]:
    """Even a note that the briefing showed is due. What does not fit waits for the next call."""
    due: list[Firing] = []
    room = _ROOM
    for firing in firings:
        note = firing.note
        if not scene.ledger.has("shown", note.id, via="reminders", digest=note.digest):
            room -= len(show_note(note, _ROOM)) + 1
            if due and room < 0:
                break
            due.append(firing)
    return due
