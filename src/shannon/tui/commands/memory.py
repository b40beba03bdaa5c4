"""Telling Shannon something, and seeing what it knows."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from shannon.core.errors import UserError
from shannon.core.text import one_line
from shannon.tui.outside import edit_file
from shannon.tui.registry import Typed, command
from shannon.tui.text.line import Line, styled
from shannon.tui.views.page import Item, PageView

if TYPE_CHECKING:
    from shannon.tui.app import App


@command("remember", usage="[text]", bang=True)
async def remember(app: App, typed: Typed) -> None:
    """Keep a note for this project, or with ! for all. Bare, keep the last yank."""
    from shannon.notes.writing import Draft, keep_note

    text = typed.argument or app.last_yank
    if not text.strip():
        raise UserError("There is nothing to remember.", fix="Give the text, or yank it first.")
    kept = await asyncio.to_thread(keep_note, Draft(text), None if typed.bang else app.project)
    left_out = " A credential in it was left out." if kept.redacted else ""
    app.say(f"{'Remembered' if kept.new else 'Already known'} as {kept.note.id}.{left_out}")


@command("memory", usage="[words]", view=True)
def memory(app: App, typed: Typed) -> None:
    """List the notes that this project sees, or those that hold the words."""
    from shannon.notes.format import Note
    from shannon.notes.store import SHIPPED, load_notes
    from shannon.notes.writing import editable_path

    async def edit(note: Note) -> None:
        await edit_file(app, editable_path(note))
        page.reload()

    def rows() -> list[Line | Item]:
        words = typed.argument.lower().split()
        notes = [
            note
            for note in load_notes(app.project)
            if all(word in f"{note.id} {note.text}".lower() for word in words)
        ]
        listed: list[Line | Item] = []
        for note in sorted(notes, key=lambda note: note.scope in SHIPPED):
            line = styled(
                (f"{note.scope:<8} ", "ui.muted"),
                (f"{note.id}  ", "chat.memory"),
                one_line(note.text, 200),
                wraps=False,
            )
            listed.append(Item(line, partial(edit, note)))
        return listed or [styled(("No such notes. :remember TEXT keeps one.", "ui.muted"))]

    page = PageView(app, "memory", rows, hints=[("Enter", "edit")])
    app.open_view(page)
