"""`shannon -p`, as a whole process."""

import json
import os
import shlex
import signal
import subprocess

import pytest

from tests.support.agents import bash, eventually, has_ended, pid_in, stored
from tests.support.claude_rig import CLAUDE, Text
from tests.support.model_server import Cut, Status
from tests.support.needs import need
from tests.support.user import SHANNON

OPENAI = ("--backend", "openai")


def launch(user, *arguments):
    return subprocess.Popen(
        [SHANNON, *arguments],
        env=user.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def test_piped_input_names_and_going_on(user, server):
    server.script = [[Text("Looking."), bash("ls")], Text("It is a typo.")]
    done = user.run("-p", "- explain this", *OPENAI, "--name", "typo", stdin="\ufeffa log\r\n")
    assert (done.stdout, done.stderr) == ("It is a typo.\n", "")
    user.run("-p", "--continue", stdin="only piped")
    user.run("-p", "third", "--resume", "typo", "--model", "stub")
    assert [(turn.prompt, turn.backend) for turn in stored("typo")] == [
        ("- explain this\n\na log", "openai"),
        ("only piped", "openai"),
        ("third", "stub"),
    ]


def test_json_and_streamed_json(user, server):
    server.script = [bash("touch a")]
    lines = user.run("-p", "go", *OPENAI, "--output-format", "stream-json").stdout.splitlines()
    *events, result = map(json.loads, lines)
    kinds = [event["type"] for event in events if event["type"] != "injected"]
    assert " ".join(kinds) == (
        "turn_started reply_ended call_started call_ended text_delta reply_ended turn_ended"
    )
    assert result["denied"][0]["input"] == {"command": "touch a"}
    assert (result["text"], result["usage"]["output"], result["version"]) == ("done", 20, 1)
    assert user.json("-p", "again", *OPENAI).keys() == result.keys()


def test_with_nobody_to_ask_the_denial_names_the_rules_that_work(user):
    arguments = ("-p", "!touch 'a b'", "--backend", "stub")
    lines = user.run(*arguments).stderr.splitlines()
    assert not (user.project / "a b").exists()
    for line in lines:
        if line.startswith("shannon allow"):
            user.run(*shlex.split(line)[1:])
    user.run(*arguments)
    assert (user.project / "a b").exists()


def test_allow_holds_for_one_run(user):
    arguments = ("-p", "!touch a", "--backend", "stub")
    assert not user.json(*arguments, "--allow", "touch", "--allow", ":write a")["denied"]
    assert user.json(*arguments)["denied"]


@pytest.mark.parametrize(
    ("arguments", "script", "status", "words"),
    [
        (["go"], [Status(401)], 1, "The session is kept"),
        (["go", "--max-turns", "1"], [bash("ls")], 3, "--max-turns"),
        (["go", "--max-cost", "1"], [bash("ls")], 1, "price is not known"),
        (["go", "--continue"], [], 1, "no session yet"),
        (["go", "--effort", "huge"], [], 1, "low, medium"),
        (["go", "--allow", "re:("], [], 1, "regular expression"),
        ([], [], 2, "no prompt"),
    ],
)
def test_exit_statuses(user, server, arguments, script, status, words):
    server.script = list(script)
    done = user.run(*OPENAI, "-p", *arguments, check=False)
    assert done.returncode == status
    assert words in done.stderr


def test_a_refused_name_leaves_no_session(user):
    assert user.run("-p", "go", "--backend", "stub", "--name", "a b", check=False).returncode == 1
    assert user.json("sessions") == []


def test_a_reader_that_leaves_interrupts_the_turn(user):
    script = "seq 999 | shannon -p go --backend stub --output-format stream-json | head -1"
    assert user.start("sh", "-c", script).stderr.startswith("shannon: Interrupted.")
    assert stored()[0].stop_reason == "interrupted"


def test_what_was_shown_survives_a_kill_in_mid_stream(user, server):
    server.script = [Cut(Text("Shown before the kill"), "hangs")]
    with launch(user, "-p", "my prompt", *OPENAI, "--output-format", "stream-json") as process:
        assert any("Shown before" in line for line in process.stdout)
        process.kill()
    (turn,) = stored()
    assert (turn.prompt, turn.reply) == ("my prompt", "Shown before the kill")
    assert turn.stop_reason == "interrupted"
    assert user.run("-p", "go on", "-c", *OPENAI).stdout == "done\n"
    assert "Shown before the kill" in server.main[-1].text()


@pytest.mark.parametrize("backend", ["openai", "claude-code"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_after_a_stop_during_a_call_each_call_has_one_result(user, server, backend, number):
    need(backend == "openai" or CLAUDE.exists(), "Claude Code is not installed")
    user.configure(f'[agent]\nbackend = "{backend}"\nclaude_program = "{CLAUDE}"\n')
    user.write("slow", "#!/bin/sh\nsleep 600 & echo $! > pid; wait\n").chmod(0o755)
    server.script = [[bash("./slow"), bash("./slow")]]
    with launch(user, "-p", "go", "--allow", "./slow") as process:
        try:
            pid = pid_in(user.project / "pid")
        finally:
            process.send_signal(number)
        assert process.wait(60) == (130 if number == signal.SIGINT else -number)
    if number == signal.SIGKILL:
        os.killpg(os.getpgid(pid), number)  # Nothing was left that could end the command.
    assert eventually(lambda: has_ended(pid))
    assert user.run("-p", "go on", "-c").stdout == "done\n"
    assert ["interrupted" in text for text in server.results()] == [True, True]


def test_a_session_that_chose_the_stub_is_not_told_to_set_up_a_model(user):
    user.run("-p", "one", "--backend", "stub")
    assert user.run("-p", "two", "--continue").stderr == ""
