"""The time that a loop adds to each tool call, beside the real Claude Code without Shannon.

The scripted model answers at once, so the gap between two of its requests is the loop's work:
reading the reply, deciding and running the call, storing it, and sending the next request.
"""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from benchmarks.timing import Row, throwaway_user
from tests.support.agents import bash, read, write
from tests.support.claude_rig import CLAUDE, Tool
from tests.support.model_server import ModelServer
from tests.support.user import SHANNON, User

CALLS = 40
ROUNDS = 3
CLAUDE_CODE = (CLAUDE, "-p", "go", "--permission-mode", "acceptEdits")
TOOLS: dict[str, Callable[[Path], Tool]] = {
    "Read": read,
    "Write": lambda file: write(file.with_suffix(f".{time.time_ns()}"), "new\n"),
    "Bash": lambda file: bash(f"cat {file.name}"),
}


def measure() -> Iterator[Row]:
    commands = {
        "Claude Code": CLAUDE_CODE,
        **{
            backend: (SHANNON, "-p", "go", "--backend", backend)
            for backend in ("anthropic", "openai", "claude-code")
        },
    }
    for tool, call in TOOLS.items():
        with throwaway_user() as user:
            user.configure(f'[agent]\nclaude_program = "{CLAUDE}"\n')
            files = [user.write(f"{number}.txt", f"text {number}\n") for number in range(CALLS)]
            gaps: dict[str, list[float]] = {name: [] for name in commands}
            for _ in range(ROUNDS):
                for name, command in commands.items():
                    gaps[name] += _gaps(user, command, [call(file) for file in files])
        theirs = statistics.median(gaps.pop("Claude Code"))
        for backend, taken in gaps.items():
            # On the claude-code backend the loop is Claude Code's, with the gate added.
            at_most = None if backend == "claude-code" else 1
            what = f"agent: one {tool} call, {backend} backend"
            yield Row(what, statistics.median(taken), "ms", "Claude Code", theirs, at_most)


def _gaps(user: User, command: Sequence[object], calls: Sequence[Tool]) -> list[float]:
    asked: list[float] = []

    def answer(request: object) -> Tool:
        asked.append(time.perf_counter())
        return calls[len(asked) - 1]

    with ModelServer([answer] * len(calls)) as server:
        user.start(*command, env=server.env)
        results = server.results()
    worked = ("text ", "Created", "created")
    assert [any(word in text for word in worked) for text in results] == [True] * len(calls)
    return [(later - earlier) * 1000 for earlier, later in pairwise(asked)]
