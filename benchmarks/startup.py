"""The harness beside Claude Code's own screen, both with an empty conversation."""

import json
import statistics
import time
from collections.abc import Iterator, Sequence

from benchmarks.screen import SIZE, await_output, drain, key_to_paint, peak_megabytes
from benchmarks.timing import Row, throwaway_user
from tests.support.claude_rig import CLAUDE, MockApi, claude_env
from tests.support.terminal import Session
from tests.support.user import SHANNON, User

STARTS = 11
LETTERS = [chr(0x100 + number) for number in range(15)]
MEASURES = (
    ("first frame", "ms", 1),
    ("ready to send", "ms", None),
    ("key to paint at the prompt", "ms", 1),
    ("peak memory", "MB", 1),
)


def measure() -> Iterator[Row]:
    with throwaway_user() as user, MockApi() as api:
        settled = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["made-up-key"]},
            "projects": {str(user.project): {"hasTrustDialogAccepted": True}},
        }
        user.write("~/.claude.json", json.dumps(settled))
        ours, theirs = [], []
        for _ in range(STARTS + 1):
            ours.append(_visit(user, ("prompt →", "ctx ")))
            theirs.append(_visit(user, ("❯", "❯"), [CLAUDE], claude_env(api, user.home)))
    for column, (what, unit, at_most) in enumerate(MEASURES):
        mine, peer = (statistics.median(v[column] for v in visits[1:]) for visits in (ours, theirs))
        yield Row(f"Harness: {what}", mine, unit, "Claude Code", peer, at_most)


def _visit(
    user: User, marks: Sequence[str], command: Sequence[object] = (SHANNON,), env: object = None
) -> list[float]:
    """One figure for each of `MEASURES`. `marks` show the first frame, and that it is ready."""
    figures, started = [], time.perf_counter()
    with Session(user, size=SIZE, emulate=False, command=command, env=env) as session:
        for mark in marks:
            await_output(session, lambda new, m=mark: m.encode() in new, since=0)
            figures.append((time.perf_counter() - started) * 1000)
        drain(session, 1)
        session.write(b"i")  # Insert mode here, and one more letter there.
        drain(session, 1)
        keys = [key_to_paint(session, k, lambda new, k=k: k.encode() in new) for k in LETTERS]
        figures += [statistics.median(keys), peak_megabytes(session)]
        session.write(b"\x15")  # Clears the line, which would come back as a draft.
        drain(session, 0.3)
    return figures
