"""The gate: the whole hook with 1,000 rules, and reading and deciding in one process."""

import time
from collections.abc import Iterator

from benchmarks.hooks import BARE, BAREST, HOOK
from benchmarks.timing import Row, process, race, throwaway_user, wait_until_daemon_rests
from shannon.core.events import ToolCall
from shannon.core.project import find_project
from shannon.effects.reader import read_effects
from shannon.guard.gate.sources import load_gate
from tests.support.gate import furnish
from tests.support.gate_cases import all_commands

COMMAND = "git status --short && make test 2>&1 | grep -v ok | tee build/test.log"
DECIDING = ("allow make *", "allow tee", "allow :write build/**")
KINDS = (
    "allow tool{n} run *",
    "deny git command{n} --force",
    "ask make target{n}",
    "allow :write out{n}/**",
    "deny :read *.secret{n}",
    "deny :write config/{n}/*.yaml",
    "allow :fetch *.host{n}.example.org",
    "ask :tool mcp__server{n}__*",
    "deny re:^deploy{n} .*--prod",
    "allow npm run script{n}",
)


def measure() -> Iterator[Row]:
    with throwaway_user() as user:
        furnish(user)
        filler = [KINDS[n % len(KINDS)].format(n=n) for n in range(1_000 - len(DECIDING))]
        user.write("~/.config/shannon/gate.rules", "\n".join([*DECIDING, *filler]))
        payload = user.payload("PreToolUse", tool_name="Bash", tool_input={"command": COMMAND})
        hook = process(user, HOOK, payload)
        assert b'"permissionDecision": "allow"' in hook()
        wait_until_daemon_rests()
        peers = {"bare Python with `socket`": BARE, "bare Python with `_socket`": BAREST}
        jobs = {name: process(user, command) for name, command in peers.items()}
        taken = race({"hook": hook, **jobs}, rounds=100)
        for peer, at_most in zip(peers, (1.3, None), strict=True):
            what = "Hook for a four-part command, 1,000 rules"
            yield Row(what, taken["hook"], peer=peer, theirs=taken[peer], at_most=at_most)
        project = find_project(user.project)
        gate = load_gate(project).for_still_disk()
        calls = [ToolCall("Bash", {"command": command}) for command in all_commands()]
        passes = []
        for _ in range(3):
            started = time.process_time()
            for call in calls:
                gate.decide(read_effects(call, user.project, project, contents=False))
            passes.append((time.process_time() - started) * 1_000_000 / len(calls))
        yield Row("Reading and deciding one labelled command, 1,000 rules", min(passes), "µs")
