"""`shannon replay` over 100,000 past calls, no two of them alike."""

import json
import random
import time
from collections.abc import Iterator

from benchmarks.timing import Row, throwaway_user
from tests.support.past import transcribe

CALLS = 100_000
_CONVERSATIONS = 200
_COMMANDS = (
    "git diff HEAD~{n} -- src/{name}.py | head -50",
    "cd src && grep -rn '{name}' . | sort | uniq -c",
    "uv run pytest tests/test_{name}.py -q 2>&1 | tail -20",
    "git add src/{name}.py && git commit -m 'Mend {name}'",
    "cat src/{name}.py",
    "rm -rf build/{name}",
    "npm run build -- --filter {name}",
    "curl -s https://example.org/{name} | jq .items",
    "for f in src/{name}/*.py; do wc -l $f; done",
    "git push origin {name}",
)
_RULES = ("deny git push --force", "deny :write generated/", "allow uv run pytest *", "ask rm -r")


def _call(number: int, chance: random.Random, root: str) -> object:
    name = f"part{number}"
    path = f"{root}/src/{name}.py"
    code = f"def {name}(values):\n    return sorted(values)\n"
    return chance.choice(
        [
            *[chance.choice(_COMMANDS).format(n=number, name=name)] * 5,
            *[("Read", {"file_path": path})] * 2,
            ("Edit", {"file_path": path, "old_string": "pass", "new_string": code}),
            ("Write", {"file_path": path, "content": code * 20}),
            ("Grep", {"pattern": name, "path": "src"}),
        ]
    )


def measure() -> Iterator[Row]:
    chance = random.Random(0)
    with throwaway_user() as user:
        for number in range(200):
            user.write(f"src/module{number}.py", "pass\n")
        user.write("~/.config/shannon/gate.rules", "\n".join(("version 1", *_RULES)))
        user.write(".shannon/decisions/http.md", "---\nforbid: {imports: [requests]}\n---\nNo.")
        for first in range(_CONVERSATIONS):
            numbers = range(first, CALLS, _CONVERSATIONS)
            transcribe(user, [_call(n, chance, str(user.project)) for n in numbers], f"c{first}")
        started = time.perf_counter()
        counts = json.loads(user.run("replay", "--json").stdout)
        seconds = time.perf_counter() - started
    assert counts["calls"] == CALLS
    yield Row(f"Replay {CALLS:,} different calls", seconds, "s", at_most=60)
