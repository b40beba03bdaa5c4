"""Shorthand for scripting the agent and for looking at what it did."""

import os
import time
from contextlib import closing
from pathlib import Path

from shannon.agent.asking import Allow
from shannon.core.project import find_project
from shannon.history.store import History
from tests.support.claude_rig import Tool

API_BACKENDS = ("anthropic", "openai")
REAL_BACKENDS = (*API_BACKENDS, "claude-code")
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c636000000002000148afa4710000000049454e44ae426082"
)


def bash(command, **more):
    return Tool("Bash", {"command": command, **more})


def read(file, **more):
    return Tool("Read", {"file_path": str(file), **more})


def edit(file, old, new, **more):
    return Tool("Edit", {"file_path": str(file), "old_string": old, "new_string": new, **more})


def write(file, content):
    return Tool("Write", {"file_path": str(file), "content": content})


def allow_all(question):
    return Allow()


def of_kind(events, kind):
    return [event for event in events if isinstance(event, kind)]


def stored(session="last"):
    with closing(History()) as history:
        return history.turns(history.find(session, find_project()).id)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def pid_in(file):
    """Waits for a command to write it."""
    return int(eventually(lambda: file.exists() and file.read_text().strip()))


def has_ended(pid):
    """Where nothing reaps orphans, as in a container, an ended process stays a zombie."""
    try:
        os.kill(pid, 0)
        return Path("/proc").exists() and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return True
