"""How a note is put before the model."""

from shannon.core.paths import shorten
from shannon.core.text import clip
from shannon.notes.format import Note

MAX_SHOWN_CHARACTERS = 9_000


def show_note(note: Note, limit: int = MAX_SHOWN_CHARACTERS) -> str:
    origin = ", from this repository's .shannon/" if note.scope == "team" else ""
    title = f"[{note.id}{origin}]"
    if len(title) + len(note.text) < limit:
        return f"{title} {note.text}"
    rest = f"\n(The rest is in {shorten(note.path)})"
    return clip(f"{title} {note.text}", max(limit - len(rest), 80)) + rest


def list_note(note: Note) -> str:
    return f"- {note.id}: {note.summary}"
