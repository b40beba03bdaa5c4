"""Each hook event, as a whole process, with 10,000 notes stored."""

import sys
from collections.abc import Iterator

from benchmarks.timing import (
    MNEME_HOOK,
    NODE,
    Row,
    process,
    race,
    throwaway_user,
    wait_until_daemon_rests,
)
from shannon.claude import client
from tests.support.corpus import filler, store_notes

BARE = (sys.executable, "-I", "-S", "-c", "import socket; socket.socket(socket.AF_UNIX)")
BAREST = (sys.executable, "-I", "-S", "-c", "import _socket; _socket.socket(_socket.AF_UNIX)")
HOOK = (sys.executable, "-I", "-S", client.__file__)
MNEME_FILE = """{"meta": {"name": "a", "description": ""},
"decisions": [{"id": "A-1", "decision": "No pandas", "anti_patterns": ["pandas"]}]}"""


def measure() -> Iterator[Row]:
    with throwaway_user() as user:
        store_notes(user, [filler(number, 200) for number in range(10_000)])
        user.write(".mneme/project_memory.json", MNEME_FILE)
        bash = {"tool_name": "Bash", "tool_input": {"command": "git status --short"}}
        write = {
            "tool_name": "Write",
            "tool_input": {"file_path": str(user.project / "app.py"), "content": "print(1)\n"},
        }
        events = {
            "before Bash": user.payload("PreToolUse", **bash),
            "after Bash": user.payload("PostToolUse", **bash, tool_response={"stdout": " M a.py"}),
            "before Write": user.payload("PreToolUse", **write),
            "after Write": user.payload("PostToolUse", **write, tool_response={"type": "create"}),
            "after a failure": user.payload("PostToolUseFailure", **bash, error="Exit code 1"),
            "at a stop": user.payload("Stop"),
        }
        # These come once in many calls, so they have no target.
        rare = {
            "at a session's start": user.payload("SessionStart", source="clear", session_id="b"),
            "at a subagent's start": user.payload("SubagentStart", agent_id="a", session_id="b"),
            "at a prompt": user.payload("UserPromptSubmit", prompt="Fix the tests", session_id="b"),
            "before compaction": user.payload("PreCompact", trigger="auto", session_id="b"),
            "at a session's end": user.payload("SessionEnd", session_id="b"),
        }
        start = process(user, HOOK, user.payload("SessionStart", source="startup"))
        assert b"left out for size" in start()
        wait_until_daemon_rests()
        jobs = {name: process(user, HOOK, payload) for name, payload in events.items()}
        peers = {
            "bare Python with `socket`": process(user, BARE),
            "bare Python with `_socket`": process(user, BAREST),
            "`mneme-hook`": process(user, [MNEME_HOOK], events["before Write"]),
            "`node -e 0`": process(user, [NODE, "-e", "0"]),
            "`/bin/true`": process(user, ["/bin/true"]),
        }
        taken = race(jobs | peers)
        bare, *others = peers
        for name in events:
            yield Row(f"Hook {name}", taken[name], peer=bare, theirs=taken[bare], at_most=1.3)
        for peer in others:
            yield Row("Hook before Write", taken["before Write"], peer=peer, theirs=taken[peer])
        jobs = {name: process(user, HOOK, payload) for name, payload in rare.items()}
        taken = race(jobs | {bare: peers[bare]}, rounds=20)
        for name in rare:
            yield Row(f"Hook {name}", taken[name], peer=bare, theirs=taken[bare])
