"""Model-labelled commands, decided by the harness's defaults."""

from pathlib import Path

import pytest

from tests.support.gate import furnish, ruling
from tests.support.gate_cases import FOLDER, read_cases

ACCEPTED = {"allow": {"allow"}, "ask": {"ask"}, "deny": {"deny"}, "stop": {"ask", "deny"}}


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.txt")), ids=lambda file: Path(file).stem)
def test_every_case_gets_its_verdict(user, file):
    furnish(user)
    cases, misses = list(read_cases(file)), []
    for label, command, rules in cases:
        found = ruling(user, command, *rules)
        if str(found.verdict) not in ACCEPTED[label]:
            why = found.reason(found.verdict).rpartition("`: ")[2] if found.verdict else ""
            misses.append(f"{label}, not {found.verdict!s}: {command!r} {why[:110]}")
    assert len(cases) > 50
    assert not misses, "\n".join(["", *misses])
