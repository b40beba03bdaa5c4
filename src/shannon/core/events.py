"""What happens in a conversation, as both front ends report it to the engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from shannon.core.project import Project

StartSource = Literal["startup", "resume", "fork", "compact", "clear", "subagent"]

_MACHINE_MADE_OPENINGS = (
    "<task-notification",
    "<system-reminder",
    "<local-command-",
    "<command-",
    "<bash-",
    "<teammate-message",
    "<shannon",
)


@dataclass(frozen=True, slots=True)
class Session:
    """Who is talking, and where."""

    id: str
    project: Project
    cwd: Path
    front_end: Literal["claude", "harness"] = "claude"
    agent_id: str = ""
    """Set inside a subagent, which has a context of its own."""
    interactive: bool = True
    permission_mode: str = "default"
    context_window: int | None = None
    transcript: Path | None = None
    """Claude Code's transcript. It lags behind the events."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The caller's environment. Policies read this: `os.environ` may be the daemon's."""
    rules: tuple[str, ...] = ()
    """Gate rules that hold for this session only."""
    options: Mapping[str, object] = field(default_factory=dict)
    """Options set for this run only."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """Names and inputs are Claude Code's, in both front ends."""

    name: str
    input: Mapping[str, object]
    id: str = ""

    def text(self, key: str) -> str:
        value = self.input.get(key)
        return value if isinstance(value, str) else ""

    @property
    def target(self) -> str:
        """The command, path, address or pattern that the call is about."""
        keys = ("command", "file_path", "notebook_path", "url", "pattern", "query", "description")
        return next(filter(None, map(self.text, keys)), "")


@dataclass(frozen=True, slots=True)
class SessionStarted:
    session: Session
    source: StartSource = "startup"
    room: int | None = None
    """How many characters of context the front end can deliver, if it has a limit."""


@dataclass(frozen=True, slots=True)
class PromptSubmitted:
    session: Session
    prompt: str

    @property
    def machine_made(self) -> bool:
        """Claude Code reports its own notifications as prompts. They are not the user's word."""
        return self.prompt.lstrip().startswith(_MACHINE_MADE_OPENINGS)


@dataclass(frozen=True, slots=True)
class ToolProposed:
    session: Session
    call: ToolCall


@dataclass(frozen=True, slots=True)
class ToolFinished:
    session: Session
    call: ToolCall
    output: str = ""
    """The result, or the error, as plain text."""
    failed: bool = False
    interrupted: bool = False
    response: object = None
    """The result in the front end's own shape, which `Outcome.replaced_output` must keep."""


@dataclass(frozen=True, slots=True)
class Compacting:
    session: Session
    automatic: bool = False


@dataclass(frozen=True, slots=True)
class Stopping:
    """A deny verdict makes the agent take another turn, with the reason."""

    session: Session
    already_blocked: bool = False
    last_message: str = ""


@dataclass(frozen=True, slots=True)
class SessionEnded:
    session: Session


Event = (
    SessionStarted
    | PromptSubmitted
    | ToolProposed
    | ToolFinished
    | Compacting
    | Stopping
    | SessionEnded
)
