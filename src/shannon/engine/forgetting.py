"""Locking and purging a conversation, together with what the engine kept of it."""

from collections.abc import Collection
from contextlib import closing

from shannon.engine.ledger import Ledger
from shannon.history import erase, locking
from shannon.history.model import Conversation
from shannon.history.sealing import erase_traces
from shannon.history.store import History
from shannon.history.walking import IN_LIST, as_list


def lock_session(history: History, session: str, password: str) -> list[Conversation]:
    locked = locking.lock(history, session, password)
    _forget([member.id for member in locked])
    return locked


def purge_session(history: History, session: str) -> erase.Purged:
    purged = erase.purge_session(history, session)
    _forget(purged.sessions)
    return purged


def purge_turn(history: History, turn: str) -> erase.Purged:
    """The ledger and captured memory know sessions, not turns, so they forget the session."""
    purged = erase.purge_turn(history, turn)
    _forget(purged.sessions)
    return purged


def _forget(sessions: Collection[str]) -> None:
    with closing(Ledger().database) as ledger:
        sql = f"DELETE FROM contexts WHERE session {IN_LIST} RETURNING id"
        if ledger.query(sql, (as_list(sessions),)):
            erase_traces(ledger)
