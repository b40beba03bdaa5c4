"""Past each limit, and under a memory cap, the answer is a refusal."""

import json
import resource
import subprocess

import pytest

from tests.support.user import SHANNON, verdict_of

MEMORY_CAP = 700_000_000
PROCESSOR_SECONDS = 60


def capped(user, command, stdin=""):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))

    done = subprocess.run(
        ["sh", "-c", command, SHANNON],
        input=stdin,
        env=user.env,
        capture_output=True,
        text=True,
        preexec_fn=cap,
    )
    assert done.returncode in (0, 1, 2)
    assert not any(sign in done.stderr for sign in ("Traceback", "This is a bug", "MemoryError"))
    return done


@pytest.mark.parametrize(
    "command",
    [
        "remember -",
        "memory add --batch",
        "recall --batch",
        "gate check --batch",
        "keys --batch",
        "check",
        "secret add name",
        "-p Hello --backend stub",
    ],
)
def test_endless_input(user, command):
    done = capped(user, f"""tr '\\0' a </dev/zero | "$0" {command}""")
    assert done.returncode != 0
    assert " over " in done.stderr or "limit" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "$(" * 5_000 + ")" * 5_000,
        "echo " + "{a,b}" * 60 + " > {1..999999999}",
        "a=xxxxxxxxxx; " + "a=$a$a; " * 60 + "$a",
        "f() { f; f; }; f",
        "rm a; " * 500_000,
        "x" * 65_000_000,
    ],
    ids=["nesting", "braces", "doubling", "recursion", "length", "payload"],
)
def test_a_command_too_large_to_read_is_never_allowed(user, command):
    user.run("deny", "rm")
    payload = user.payload("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert verdict_of(json.loads(capped(user, '"$0" hook', payload).stdout)) in ("ask", "deny")


@pytest.mark.parametrize(
    "path",
    [
        "~/.config/shannon/config.toml",
        "~/.config/shannon/gate.rules",
        "~/.config/shannon/programs.toml",
        "~/.claude/settings.json",
        ".shannon/notes/big.md",
        ".shannon/gate.rules",
        ".mneme/project_memory.json",
    ],
)
@pytest.mark.parametrize("fault", ["size", "depth"])
def test_the_doctor_names_a_file_past_its_limit(user, path, fault):
    opening = {"md": "---\na: ", "toml": "a = "}.get(path.rpartition(".")[2], "")
    file = user.write(path, opening + "[" * 30_000 + "\n---\nText.")
    if fault == "size":
        with file.open("r+b") as sparse:
            sparse.truncate(2_000_000_000)
    report = capped(user, '"$0" doctor').stdout
    assert any(file.name in line and not line.startswith("ok") for line in report.splitlines())
