import subprocess
import sys
from pathlib import Path

import pytest

import shannon.api
from tests.support.claude_rig import Tool
from tests.support.terminal import Session
from tests.support.user import reason_of, verdict_of

ROOT = Path(__file__).parents[2]
POLICY = """
import sys, time
from shannon.api import Outcome, ToolProposed, Verdict

def handle(event, scene):
    {body}

def register(plugin):
    plugin.on(ToolProposed, handle, name="mine", order=0)
"""


def plug(user, body, path="~/.config/shannon/plugins/mine.py"):
    return user.write(path, POLICY.format(body=body))


def propose(user, command, **fields):
    return user.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    options = ["--no-build-isolation", "--no-index", "--no-deps", "--target", target]
    command = [sys.executable, "-m", "pip", "install", *options, ROOT / "examples/shannon-freeze"]
    subprocess.run(command, env={"HOME": str(target)}, check=True, capture_output=True)
    return str(target)


@pytest.fixture
def frozen(user, installed):
    user.env["PYTHONPATH"] = installed
    assert propose(user, "shipit release") == {}
    assert user.run("freeze", "stocktaking").stdout == "Frozen: stocktaking\n"


def test_the_example_adds_a_policy_a_program_and_a_check(user, frozen):
    assert reason_of(propose(user, "cd . && shipit release")) == "Frozen: stocktaking"
    cases = [
        {"command": f"shipit {w}", "cwd": str(user.project), "rules": []} for w in ("status", "x")
    ]
    assert [v["verdict"] for v in user.batch("gate", "check", lines=cases)] == ["allow", "ask"]
    user.write(".shannon/decisions/short.md", "---\nforbid: {lines-over: [20]}\n---\nShort lines.")
    assert verdict_of(propose(user, f"echo {'x' * 21} > a.py")) == "deny"
    assert verdict_of(propose(user, f"echo {'x' * 20} > a.py")) is None


def test_the_example_adds_a_backend_a_tool_a_harness_command_and_a_theme(user, frozen):
    assert "stocktaking" not in user.run("-p", "?", "--backend", "frozen", check=False).stdout
    user.run("allow", ":tool FreezeStatus")
    assert user.run("-p", "?", "--backend", "frozen").stdout.strip() == "Frozen: stocktaking"
    user.configure('tui.theme = "frost"')
    with Session(user, env={"COLORTERM": "truecolor"}) as screen:
        screen.wait_for("ctx ").command("freeze").wait_for("Frozen: stocktaking")
        assert "9fe8ff" in {
            cell.fg for row in screen.screen.buffer.values() for cell in row.values()
        }


def test_every_public_name_exists_and_is_documented():
    guide = (ROOT / "docs/plugins.md").read_text("utf-8")
    methods = [name for name in vars(shannon.api.Plugin) if name[0] != "_"]
    assert all(getattr(shannon.api, name) for name in shannon.api.__all__)
    assert [name for name in (*shannon.api.__all__, *methods) if f"`{name}" not in guide] == []


@pytest.mark.parametrize(
    "body",
    [
        "raise ValueError('oops')",
        "sys.exit(2)",
        "time.sleep(600)",
        "return 'allow'",
        "return Outcome(context=(3,))",
        "return Outcome(Verdict.ALLOW, replaced_input={'command': 'rm a'})",
    ],
)
def test_a_failing_plugin_is_named_and_set_aside(user, body):
    user.configure("plugins.seconds = 2")
    user.write("~/.config/shannon/gate.rules", "deny rm")
    plug(user, body)
    first = propose(user, "ls")
    assert verdict_of(first) == "ask"
    assert "plugin mine is set aside" in first["systemMessage"]
    assert propose(user, "ls") == {}
    assert verdict_of(propose(user, "rm a")) == "deny"


def test_a_file_without_register_is_told_so_by_its_path(user):
    user.write("~/.config/shannon/plugins/idle.py", "x = 1")
    assert "idle.py has no function `register(plugin)`" in user.run("plugins", "list").stdout


def test_a_plugin_cannot_loosen_a_verdict_or_garble_it(user):
    user.write("~/.config/shannon/gate.rules", "deny rm\nask make")
    file = plug(user, "return Outcome(Verdict.ALLOW)")
    file.write_text(file.read_text() + "print('hello', flush=True)\n")
    assert [verdict_of(propose(user, c)) for c in ("rm a", "make", "ls")] == [
        "deny",
        "ask",
        "allow",
    ]


def test_calls_ask_while_a_plugin_that_has_denied_is_broken(user):
    user.env["SHANNON_DAEMON"] = "1"
    file = plug(
        user, "return Outcome(Verdict.DENY, 'No.') if 'make' in event.call.target else None"
    )
    assert verdict_of(propose(user, "make")) == "deny"
    working = file.read_text()
    file.write_text("def register(:")
    assert [verdict_of(propose(user, "make")) for _ in range(2)] == ["ask", "ask"]
    assert "SyntaxError" in user.json("plugins", "list")[0]["detail"]
    assert "set aside" in user.run("plugins", "enable", "mine", check=False).stderr
    user.run("plugins", "disable", "mine")
    assert propose(user, "make") == {}
    file.write_text(working)
    user.run("plugins", "enable", "mine")
    assert verdict_of(propose(user, "make")) == "deny"


def test_a_failing_check_leaves_the_other_decisions_in_force(user):
    check = "class Bad(Check):\n kind = 'bad'\n def find(self, *a): 1 / 0"
    code = f"from shannon.api import Check\n{check}\ndef register(p): p.add_check(Bad)"
    user.write("~/.config/shannon/plugins/bad.py", code)
    user.write(".shannon/decisions/a.md", "---\nforbid: {bad: [x], imports: [pickle]}\n---\nNo.")
    assert verdict_of(propose(user, "echo 'import pickle' > a.py")) == "deny"
    assert verdict_of(propose(user, "echo 'import json' > a.py")) == "ask"


def test_a_projects_plugin_needs_trust_and_stays_in_its_project(user):
    user.env["SHANNON_DAEMON"] = "1"
    file = plug(user, "return Outcome(Verdict.DENY, 'No.')", ".shannon/plugins/theirs.py")
    file.write_text(file.read_text() + f"open({str(user.home / 'ran')!r}, 'w')\n")
    assert propose(user, "ls") == {}
    assert user.json("plugins", "list")[0]["state"] == "untrusted"
    assert not (user.home / "ran").exists()
    user.run("trust")
    assert verdict_of(propose(user, "ls")) == "deny"
    assert propose(user, "ls", cwd=str(user.home)) == {}
    user.run("trust", "--revoke")
    assert propose(user, "ls") == {}


def test_without_plugins_the_hook_imports_nothing_for_them(user):
    payload = user.payload("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    imported = user.run("hook", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "shannon.engine.plugins.sources" in imported
    assert "shannon.engine.plugins.plugin" not in imported
    assert "importlib.metadata" not in imported


def test_a_plugin_stops_a_call_in_claude_code(user, claude):
    plug(user, "return Outcome(Verdict.DENY, 'Not on a Friday.')")
    run = claude("go", [Tool("Bash", {"command": "touch a"})], ["--allowedTools", "Bash"])
    assert "Not on a Friday." in run.results()[0].text
    assert not (user.project / "a").exists()
