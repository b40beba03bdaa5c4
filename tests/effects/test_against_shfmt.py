"""The parser finds the same simple commands as shfmt, and accepts nothing that bash refuses."""

import dataclasses
import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

from shannon.effects.shell import syntax
from shannon.effects.shell.parser import DECLARATIONS, parse
from tests.effects.test_against_bash import build
from tests.support.gate_cases import all_commands
from tests.support.needs import need_program

# shfmt gives these a node of their own.
KEYWORDS = {*DECLARATIONS, "let"}


def ours(node):
    """For each simple command: its number of words, and its name if that is plain."""
    if isinstance(node, syntax.Simple) and node.words:
        name = syntax.plain_text(node.words[0])
        if name not in KEYWORDS:
            yield len(node.words), name or ""
    if dataclasses.is_dataclass(node):
        node = [getattr(node, field.name) for field in dataclasses.fields(node)]
    for child in node if isinstance(node, list | tuple) else ():
        yield from ours(child)


def theirs(node):
    if isinstance(node, dict) and node.get("Type") == "CallExpr" and node.get("Args"):
        parts = node["Args"][0]["Parts"]
        name = parts[0]["Value"] if [part["Type"] for part in parts] == ["Lit"] else ""
        yield len(node["Args"]), "" if "\\" in name else name
    children = node.values() if isinstance(node, dict) else node
    for child in children if isinstance(node, dict | list) else ():
        yield from theirs(child)


def test_the_same_commands_are_found_as_by_shfmt():
    shfmt = need_program("shfmt")
    random_source = random.Random(1)
    commands = all_commands() + [build(random_source, 3) for _ in range(200)]
    parsed = {command: parse(command) for command in commands}
    accepted = [command for command, (_, problem) in parsed.items() if problem is None]
    assert len(accepted) > 0.99 * len(parsed)

    refused = []

    def compare(batch):
        # One process for many: each command is the body of a function.
        text = "".join(f"f() {{\n:\n{command}\n}}\n" for command in batch)
        done = subprocess.run(
            [shfmt, "-ln", "bash", "--to-json"], input=text, capture_output=True, text=True
        )
        if done.returncode and len(batch) > 1:
            return compare(batch[: len(batch) // 2]) + compare(batch[len(batch) // 2 :])
        if done.returncode:
            refused.extend(batch)
            return []
        functions = json.loads(done.stdout)["Stmts"]
        return [
            command
            for command, function in zip(batch, functions, strict=True)
            if sorted(theirs(function)) != sorted([(1, ":"), *ours(parsed[command][0])])
        ]

    assert [c for i in range(0, len(accepted), 100) for c in compare(accepted[i : i + 100])] == []
    assert len(refused) < 0.01 * len(accepted), refused


def test_a_damaged_command_that_bash_refuses_is_never_taken_as_understood():
    random_source = random.Random(2)
    commands = [command for command in all_commands() if set(command) & set("(`{<'\"")]
    damaged = []
    for command in random_source.choices(commands, k=600):
        at = random_source.randrange(len(command))
        extra = random_source.choice(["", "", *"()`{}<>|&;'\"\\\n#$"])
        damaged.append(command[:at] + extra + command[at + random_source.randrange(2) :])
    understood = [command for command in damaged if parse(command)[1] is None]

    def is_refused(command):
        return subprocess.run(
            ["bash", "-n"], input=command.encode(), capture_output=True
        ).returncode

    with ThreadPoolExecutor(2) as pool:
        refusals = list(pool.map(is_refused, understood))
    assert 200 < len(understood) < 500
    assert [c for c, refused in zip(understood, refusals, strict=True) if refused] == []
