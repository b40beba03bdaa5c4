"""The few writes from which every change to the graph is made. Call them in a transaction."""

import sqlite3
import time
from collections.abc import Sequence
from dataclasses import astuple

from shannon.core.text import one_line
from shannon.history.index import index_turn
from shannon.history.messages import Message, Usage
from shannon.history.model import RUNNING, Turn
from shannon.history.schema import blocks_to_json, clean_json, message_of, new_id, to_json

_TITLE_LENGTH = 80


def insert_turn(connection: sqlite3.Connection, turn: Turn, original: int | None = None) -> int:
    """Store a turn whose messages are already filtered, and its first node. Returns its key."""
    ((key,),) = connection.execute(
        """INSERT INTO turns (node, session, kind, started, finished, stop_reason, backend, model,
            effort, input, output, cache_read, cache_write, cost, state, sources, original,
            files_before, files_after)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key""",
        (
            *(turn.id, turn.session, turn.kind, turn.started, turn.finished, turn.stop_reason),
            *(turn.backend, turn.model, turn.effort, *astuple(turn.usage), turn.cost),
            *(clean_json(turn.state), to_json(turn.sources), original),
            *(turn.files_before, turn.files_after),
        ),
    ).fetchall()
    insert_node(connection, turn.parent, key, moved=turn.moved, keep=turn.keep, node=turn.id)
    insert_messages(connection, key, 0, turn.messages)
    if turn.stop_reason != RUNNING:
        index_turn(connection, key, turn.messages)
    return int(key)


def insert_node(
    connection: sqlite3.Connection,
    parent: str | None,
    turn_key: int,
    *,
    moved: bool,
    keep: int | None,
    node: str = "",
) -> str:
    node = node or new_id()
    connection.execute(
        """INSERT INTO nodes VALUES
        (?, ?, coalesce((SELECT number FROM nodes WHERE id = ?), 0) + 1, ?, ?, ?)""",
        (node, parent, parent, turn_key, moved, keep),
    )
    return node


def insert_messages(
    connection: sqlite3.Connection, key: int, first: int, messages: Sequence[Message]
) -> None:
    connection.executemany(
        "INSERT INTO messages VALUES (?, ?, ?, ?)",
        [(key, place, m.role, blocks_to_json(m)) for place, m in enumerate(messages, first)],
    )


def stored_messages(connection: sqlite3.Connection, key: int) -> list[Message]:
    rows = connection.execute("SELECT * FROM messages WHERE turn = ? ORDER BY position", (key,))
    return [message_of(row) for row in rows]


def move_head(connection: sqlite3.Connection, session: str, head: str | None) -> None:
    connection.execute(
        "UPDATE sessions SET head = ?, updated = ? WHERE id = ?", (head, time.time(), session)
    )


def offer_title(connection: sqlite3.Connection, session: str, prompt: str) -> None:
    connection.execute(
        "UPDATE sessions SET title = ? WHERE id = ? AND title = ''",
        (one_line(prompt, _TITLE_LENGTH), session),
    )


def charge(connection: sqlite3.Connection, session: str, usage: Usage, cost: float | None) -> None:
    connection.execute(
        """UPDATE sessions SET input = input + ?, output = output + ?, cache_read = cache_read + ?,
        cache_write = cache_write + ?, cost = cost + ? WHERE id = ?""",
        (*astuple(usage), cost or 0, session),
    )


def derive_session(
    connection: sqlite3.Connection,
    source: str,
    origin: str,
    head: str | None,
    base: str | None,
    session: str = "",
) -> str:
    """A new, unnamed session in the project and folder of `source`."""
    session, now = session or new_id(), time.time()
    connection.execute(
        """INSERT INTO sessions (id, project, cwd, title, head, origin, parent, base, created,
            updated)
        SELECT ?, project, cwd, title, ?, ?, id, ?, ?, ? FROM sessions WHERE id = ?""",
        (session, head, origin, base, now, now, source),
    )
    return session


def keep_earlier(connection: sqlite3.Connection, session: str, why: str) -> str:
    """Keep the session's present path reachable, before its head moves elsewhere."""
    head = connection.execute("SELECT head FROM sessions WHERE id = ?", (session,)).fetchone()[0]
    kept = derive_session(connection, session, "earlier", head, None)
    connection.execute("UPDATE sessions SET description = ? WHERE id = ?", (f"before {why}", kept))
    return kept
