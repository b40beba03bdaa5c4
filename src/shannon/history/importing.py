"""Bringing a Claude Code conversation into the graph, with its branches and subagents.

A turn's id follows from its rows, so importing again adds only what is new, and removes nothing.
"""

import gzip
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import cast

from shannon.core.errors import UserError
from shannon.core.project import Project, find_project
from shannon.core.text import count, digest
from shannon.history import rows
from shannon.history.layout import Layout, Sketch, read_layout
from shannon.history.messages import Context, Message, Usage, map_text, notice
from shannon.history.model import FAILED, INTERRUPTED, Conversation, Turn
from shannon.history.records import (
    Record,
    open_transcript,
    parse_row,
    read_lines,
    record_of,
    text_of,
    unknown_blocks,
)
from shannon.history.schema import clean
from shannon.history.store import History
from shannon.history.transcripts import subagent_paths

GAP = notice("The transcript lacks a part of the conversation, in or before this turn.", "gap")
_TIPS = "imported tips"
_SIZES = "imported sizes"
_TURNS_PER_COMMIT = 50


@dataclass(frozen=True, slots=True)
class Imported:
    session: Conversation
    turns: int
    """How many were new."""
    branches: int
    subagents: int
    remarks: tuple[str, ...]
    """What was skipped or missing."""


def import_transcript(history: History, path: Path, project: Project | None = None) -> Imported:
    """It joins `project`; by default the one it was held in, if that folder is here, else this."""
    with _seekable(path) as file:
        layout = read_layout(file)
        if not layout.turns:
            raise UserError(
                f"{path} holds no conversation.",
                fix="Name a transcript of Claude Code. `shannon sessions claude` lists them.",
            )
        job = _Import(history, _open_session(history, path, layout, project))
        job.add_tree(file, layout, job.root.id)
    for subagent in subagent_paths(path):
        with _seekable(subagent) as file:
            job.add_subagent(file, subagent)
    history.database.query(
        "UPDATE sessions SET cost = max(cost, ?) WHERE id = ?", (layout.cost, job.root.id)
    )
    if layout.title and not job.root.description:
        history.describe(job.root.id, layout.title)
    problems = (
        (job.unreadable, "line", "could not be read"),
        (job.unknown, "block", "of an unknown kind left out"),
        (job.gaps, "gap", "where a row's parent is missing"),
    )
    remarks = tuple(f"{count(number, noun)} {what}" for number, noun, what in problems if number)
    return Imported(history.session(job.root.id), job.added, job.branches, job.subagents, remarks)


@dataclass(slots=True)
class _Import:
    history: History
    root: Conversation
    added: int = 0
    branches: int = 0
    subagents: int = 0
    unreadable: int = 0
    unknown: int = 0
    gaps: int = 0
    calls: dict[str, str] = field(default_factory=dict)
    """The turn that holds each newly imported call."""

    def add_subagent(self, file: io.BufferedIOBase, path: Path) -> None:
        layout = read_layout(file)
        about = {}
        with suppress(OSError):
            about = parse_row(path.with_suffix(".meta.json").read_bytes()) or {}
        if not layout.turns:
            return
        child = self._stable_id(path.name)
        if not self.history.select_sessions("sessions.id = ?", child):
            base = self.calls.get(text_of(about, "toolUseId"))
            parent = self.history.turn(base).session if base else self.root.id
            self._derive(parent, "child", base, child)
            self.history.describe(child, text_of(about, "description"))
        self.add_tree(file, layout, child)

    def add_tree(self, file: io.BufferedIOBase, layout: Layout, session: str) -> None:
        self.unreadable += layout.unreadable
        ids: dict[Sketch | None, str] = {}
        for turn in layout.turns:
            ids[turn] = self._stable_id(session, ids.get(turn.parent, ""), turn.first, turn.last)
        earlier = self.history.metadata(self.history.readable(session).id)
        tips, sizes = earlier.get(_TIPS, {}), earlier.get(_SIZES, {})
        leaves = _leaves(layout)
        for leaf in leaves:
            if sizes.get(digest(leaf.first), 0) >= len(leaf.offsets):
                continue  # It is known, or this is an older copy of the file.
            path: list[Sketch] = []
            turn_above: Sketch | None = leaf
            while turn_above and not self._has(ids[turn_above]):
                path.append(turn_above)
                turn_above = turn_above.parent
            if path:
                inline_subagent = leaf.sidechain and not leaves[0].sidechain
                origin = "child" if inline_subagent else "branch"
                owner = self._owner(session, leaf, tips, origin, ids.get(turn_above))
                self._add_path(file, path[::-1], ids, owner)
                tips = {first: tip for first, tip in tips.items() if tip[0] != owner}
                tips[leaf.first] = [owner, ids[leaf]]
                self.history.set_metadata(session, _TIPS, tips)
        for turn in layout.turns:
            sizes[digest(turn.first)] = max(sizes.get(digest(turn.first), 0), len(turn.offsets))
        self.history.set_metadata(session, _SIZES, sizes)

    def _owner(
        self, session: str, leaf: Sketch, tips: dict[str, list[str]], origin: str, base: str | None
    ) -> str:
        """The session that an earlier import left on this path and nobody moved, or a new one."""
        turn: Sketch | None = leaf
        while turn:
            owner, tip = tips.get(turn.first, ("", ""))
            if owner and self.history.select_sessions("sessions.id = ? AND head = ?", owner, tip):
                self._supersede(self.history.turn(tip), base)
                return owner
            turn = turn.parent
        if not tips and self.history.session(session).head is None:
            return session
        return self._derive(session, origin, base)

    def _supersede(self, tip: Turn, base: str | None) -> None:
        """A turn that was still going on at the last import comes again, whole."""
        if tip.id != base and tip.parent == base:
            with self.history.database.transaction() as connection:
                rows.charge(connection, tip.session, Usage(*(-n for n in astuple(tip.usage))), 0)
                sql = "DELETE FROM search WHERE rowid = (SELECT turn FROM nodes WHERE id = ?)"
                connection.execute(sql, (tip.id,))

    def _add_path(
        self, file: io.BufferedIOBase, path: list[Sketch], ids: dict[Sketch | None, str], owner: str
    ) -> None:
        # In batches, so that running agents get their turn to write.
        for start in range(0, len(path), _TURNS_PER_COMMIT):
            turns = [
                self._read_turn(file, sketch, ids, owner)
                for sketch in path[start : start + _TURNS_PER_COMMIT]
            ]
            with self.history.database.transaction() as connection:
                for turn in turns:
                    if not self._has(turn.id):
                        rows.insert_turn(connection, turn)
                        rows.charge(connection, owner, turn.usage, None)
                        rows.offer_title(connection, owner, turn.prompt)
                        self.added += 1
                if turns[-1].id == ids[path[-1]]:
                    connection.execute(
                        "UPDATE sessions SET head = ?, updated = ? WHERE id = ?",
                        (turns[-1].id, turns[-1].finished, owner),
                    )

    def _read_turn(
        self, file: io.BufferedIOBase, sketch: Sketch, ids: dict[Sketch | None, str], session: str
    ) -> Turn:
        records = []
        for offset in sketch.offsets:
            file.seek(offset)
            records.append(record_of(parse_row(file.readline()) or {}))
        self.unknown += sum(map(unknown_blocks, records))
        self.gaps += sketch.after_gap
        messages = [GAP] * sketch.after_gap + _messages(records)
        self.calls.update((call.id, ids[sketch]) for m in messages for call in m.calls)
        replies = [record for record in records if record.kind == "reply"]
        return Turn(
            id=ids[sketch],
            parent=ids.get(sketch.parent),
            number=0,
            session=session,
            kind="compaction" if sketch.compaction else "turn",
            messages=tuple(map_text(message, clean) for message in messages),
            started=records[0].at or self.root.created,
            finished=records[-1].at or self.root.created,
            stop_reason=_stop_reason(records),
            backend="claude-code",
            model=text_of(replies[-1].message, "model") if replies else "",
            usage=_usage(replies),
            keep=0 if sketch.compaction else None,
        )

    def _derive(self, source: str, origin: str, base: str | None, session: str = "") -> str:
        self.subagents += origin == "child"
        self.branches += origin == "branch"
        with self.history.database.transaction() as connection:
            session = rows.derive_session(connection, source, origin, None, base, session)
            connection.execute("UPDATE sessions SET title = '' WHERE id = ?", (session,))
        return session

    def _has(self, node: str) -> bool:
        return bool(self.history.database.query("SELECT 1 FROM nodes WHERE id = ?", (node,)))

    def _stable_id(self, *parts: str) -> str:
        # With the session's birth in it, importing again after a purge starts afresh.
        return digest(" ".join((self.root.id, repr(self.root.created), *parts)))


def _open_session(
    history: History, path: Path, layout: Layout, project: Project | None
) -> Conversation:
    session = layout.session if layout.session.isprintable() and len(layout.session) < 65 else ""
    if not session or all(turn.sidechain for turn in layout.turns):
        session = digest(layout.turns[0].first + str(path.resolve()))
    held_in = Path(layout.cwd) if os.path.isabs(layout.cwd) and os.path.isdir(layout.cwd) else None
    project = project or find_project(held_in)
    with history.database.transaction() as connection:
        if not history.select_sessions("sessions.id = ?", session):
            at_home = held_in and find_project(held_in).key == project.key
            history.create(project, held_in if at_home else None, id=session)
            connection.execute("UPDATE sessions SET origin = 'import' WHERE id = ?", (session,))
        return history.readable(session)


@contextmanager
def _seekable(path: Path) -> Iterator[io.BufferedIOBase]:
    """Going back in a compressed file means unpacking it again, so that is done once."""
    with open_transcript(path) as file:
        if not isinstance(file, gzip.GzipFile):
            yield file
            return
        with tempfile.TemporaryFile() as unpacked:
            unpacked.writelines(line for _, line in read_lines(file))
            unpacked.seek(0)
            yield cast(io.BufferedIOBase, unpacked)


def _leaves(layout: Layout) -> list[Sketch]:
    """The end of each branch, starting with the one on which Claude Code would go on."""
    parents = {turn.parent for turn in layout.turns}
    current = {layout.tip} if layout.tip else set()
    for turn in layout.turns:
        if turn.parent in current:
            current.add(turn)
    leaves = [turn for turn in reversed(layout.turns) if turn not in parents]
    return sorted(leaves, key=lambda turn: (turn not in current, turn.sidechain))


def _messages(records: list[Record]) -> list[Message]:
    """One reply is written as a row for each block, and results may stand between them."""
    messages: list[Message] = []
    places: dict[str, int] = {}
    for record in records:
        reply_id = text_of(record.message, "id")
        if record.kind == "error":
            messages.append(notice(Message("notice", record.blocks).text, "error"))
        elif record.kind != "reply":
            messages.append(Message("user", record.blocks))
        elif reply_id and reply_id in places:
            begun = messages[places[reply_id]]
            messages[places[reply_id]] = replace(begun, blocks=begun.blocks + record.blocks)
        else:
            places[reply_id] = len(messages)
            messages.append(Message("assistant", record.blocks))
    return messages


def _usage(replies: list[Record]) -> Usage:
    """Each row of a reply repeats its usage, with the output counted so far."""
    ordered = sorted(replies, key=lambda record: record.usage.output)
    final = {text_of(r.message, "id") or r.uuid: r.usage for r in ordered}
    return sum(final.values(), Usage())


def _stop_reason(records: list[Record]) -> str:
    for record in reversed(records):
        if record.kind == "error":
            return FAILED
        if record.kind == "reply":
            if Message("assistant", record.blocks).calls:
                return INTERRUPTED if record is records[-1] else "tool_use"
            reason = text_of(record.message, "stop_reason")
            return reason if reason in ("max_tokens", "refusal") else "end_turn"
        if any(isinstance(b, Context) and b.text.startswith("[Request int") for b in record.blocks):
            return INTERRUPTED
    return "end_turn"
