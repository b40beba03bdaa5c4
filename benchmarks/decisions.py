"""The whole PreToolUse hook with 1,000 decisions, beside mneme-hook on the same files."""

import json
from collections.abc import Iterator

from benchmarks.timing import MNEME_HOOK, Row, process, race, throwaway_user
from tests.support.decisions import memory_text
from tests.support.user import SHANNON, User

DECISIONS = 1_000
HARMLESS, VIOLATING = "    return total + 1\n", "    import oldlib500\n    return total\n"


def _record(number: int) -> dict[str, object]:
    """A mix of what Mneme's files hold: package bans, phrases, constraints and typed rules."""
    rule = {"type": "FORBID_LITERAL", "value": f"legacy_call_{number}", "include_paths": ["app/**"]}
    kinds = (
        {"anti_patterns": [f"oldlib{number}"]},
        {"anti_patterns": [f"client{number}.connect"]},
        {"constraints": [f"no toolkit{number}"]},
        {"rules": [rule]},
    )
    return {"scope": [f"area{number}"], **kinds[number % len(kinds)]}


def _edit(user: User, lines: int, new: str) -> str:
    """The payload of a one-line edit in the middle of a file of that many lines."""
    functions = [
        f"def step_{n}(rows):\n    total = sum(row.amount * {n} for row in rows)\n"
        f"    return total - {n}\n\n"
        for n in range(lines // 4)
    ]
    file = user.write(f"app/steps_{lines}.py", "".join(functions))
    old = f"    return total - {lines // 8}\n"
    given = {"file_path": str(file), "old_string": old, "new_string": new}
    return user.payload("PreToolUse", tool_name="Edit", tool_input=given, tool_use_id="toolu_1")


def _installed_hook(user: User) -> list[object]:
    user.run("install")
    settings = json.loads((user.home / ".claude/settings.json").read_text())
    hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]
    return [hook["command"], *hook["args"]] if "args" in hook else ["sh", "-c", hook["command"]]


def measure() -> Iterator[Row]:
    with throwaway_user() as user:
        user.write(".mneme/project_memory.json", memory_text(*map(_record, range(DECISIONS))))
        hook = _installed_hook(user)
        user.start(SHANNON, "daemon", "start")
        for kind, new in (("harmless", HARMLESS), ("violating", VIOLATING)):
            short, long = _edit(user, 2_000, new), _edit(user, 20_000, new)
            jobs = {"short": process(user, hook, short), "long": process(user, hook, long)}
            for job in jobs.values():
                if (b"D-501" in job()) != (new is VIOLATING):
                    raise RuntimeError(f"The hook gave the wrong verdict on the {kind} edit.")
            if MNEME_HOOK.exists():
                jobs["mneme"] = process(user, [MNEME_HOOK], short)
            times = race(jobs, rounds=11)
            what = f"Hook, 1,000 decisions, {kind} edit"
            ours, theirs = times["short"], times.get("mneme")
            target = 0.1 if theirs else None
            yield Row(f"{what}, 2,000 lines", ours, "ms", "mneme-hook", theirs, target)
            yield Row(f"{what}, 20,000 lines", times["long"], "ms", "2,000 lines", ours, 10)
