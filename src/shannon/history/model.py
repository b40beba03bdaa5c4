"""Sessions and turns, as the store hands them out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from shannon.history.messages import Json, Message, Usage

TurnKind = Literal["turn", "summary", "compaction", "purged"]

RUNNING = "running"
INTERRUPTED = "interrupted"
FAILED = "error"
SHORT_ID = 8


@dataclass(frozen=True, slots=True)
class Turn:
    """One prompt through to its final reply, at one place in the graph."""

    id: str
    parent: str | None
    number: int
    """Its place on its path, from 1."""
    session: str
    """The session in which it was first said."""
    kind: TurnKind
    messages: tuple[Message, ...]
    started: float
    finished: float | None = None
    stop_reason: str = "end_turn"
    backend: str = ""
    model: str = ""
    effort: str = ""
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    """Dollars, where the price is known."""
    state: Json = field(default_factory=dict)
    """What the backend needs to go on from here. Empty once `moved`."""
    moved: bool = False
    """The turns before it are no longer those that the model saw."""
    keep: int | None = None
    """Set on a compaction: the model sees it in place of all but this many turns before it."""
    sources: tuple[str, ...] = ()
    """The turns that it summarises, or was edited from."""
    files_before: str = ""
    files_after: str = ""
    """Checkpoints of the project's files. Empty if none was taken."""

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def prompt(self) -> str:
        return next((m.text for m in self.messages if m.role == "user" and m.text), "")

    @property
    def reply(self) -> str:
        """The last thing that the model wrote."""
        return next((m.text for m in self.messages[::-1] if m.role == "assistant" and m.text), "")


@dataclass(frozen=True, slots=True)
class Conversation:
    """A session: a movable pointer to the last turn of one path through the graph."""

    id: str
    project: str
    cwd: Path
    name: str
    title: str
    """The start of the first prompt."""
    description: str
    head: str | None
    length: int
    origin: str
    """`new`, `child`, `import`, `earlier` (as it was before a change), or an operation's name."""
    parent: str | None
    """The session that it came from."""
    base: str | None
    """The turn at which it left its parent, or to which a child is attached."""
    created: float
    updated: float
    usage: Usage
    cost: float
    """Spent in this session: turns shared with its parent count there."""
    deleted: bool
    locked: bool

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def label(self) -> str:
        return self.name or self.short_id
