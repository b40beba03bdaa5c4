"""The question put to the user when the gate asks, and the answers to it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from shannon.core.events import ToolCall
from shannon.core.outcome import Verdict


@dataclass(frozen=True, slots=True)
class Question:
    call: ToolCall
    reason: str
    cwd: Path
    pieces: tuple[tuple[str, Verdict, str], ...] = ()
    """Each simple command, with its verdict and why."""
    diff: str = ""
    rules: tuple[str, ...] = ()
    """The narrowest rules that would allow the call."""
    agent: str = ""
    """The subagent that made the call, if one did."""


@dataclass(frozen=True, slots=True)
class Allow:
    """Run the call, this once."""


@dataclass(frozen=True, slots=True)
class Deny:
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Amend:
    """Run this input instead. It passes through the gate again."""

    input: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class AddRule:
    """Keep these rules, then decide the call again."""

    rules: tuple[str, ...]
    scope: Literal["user", "project", "session"] = "user"


Answer = Allow | Deny | Amend | AddRule
Asker = Callable[[Question], Awaitable[Answer]]
