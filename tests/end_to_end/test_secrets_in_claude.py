"""The real Claude Code. Tests named `gap` show what its hooks cannot cover."""

import json
from pathlib import Path

import pytest

from shannon.vault.secret import PLACEHOLDER
from tests.support.claude_rig import CLAUDE, MockApi, Tool, claude_env
from tests.support.made_up import api_key, files_holding, github_token
from tests.support.terminal import Session

AWKWARD = "plum 'pud\"ding' $HOME `id`\n42"
TOOLS = ("--allowedTools", "Bash,Read,Edit,Write")


def bash(command, **fields):
    return Tool("Bash", {"command": command, **fields})


def placeholder_in(request):
    return [found[0] for found in PLACEHOLDER.finditer(request.text())][-1]


@pytest.fixture
def dotenv(user):
    user.run("allow", ":read .env")
    user.run("allow", ":write .env")
    return user.write(".env", f"PORT=80\nGITHUB_TOKEN={github_token()}\n")


def test_a_read_arrives_masked_and_edits_keep_the_value(user, claude, dotenv):
    path = str(dotenv)

    def rewrite(request):
        content = f"PORT=81\nGITHUB_TOKEN={placeholder_in(request)}\n"
        return Tool("Write", {"file_path": path, "content": content})

    script = [
        Tool("Read", {"file_path": path}),
        bash("cat .env | base64"),
        bash("cat .env missing"),
        rewrite,
        Tool("Edit", {"file_path": path, "old_string": "PORT=80", "new_string": "PORT=82"}),
    ]
    run = claude("Change the port.", script, TOOLS)
    read, encoded, failed, write, edit = run.results()
    assert "GITHUB_TOKEN={{secret." in read.text
    assert ":base64" in encoded.text
    assert failed.is_error
    assert "GITHUB_TOKEN={{secret." in failed.text
    assert write.is_error
    assert "in place of the real value" in write.text
    assert not edit.is_error
    assert dotenv.read_text() == f"PORT=82\nGITHUB_TOKEN={github_token()}\n"
    assert not run.reached_model(github_token())
    assert files_holding(user.home, github_token()) == []


def test_a_placeholder_works_in_a_command(user, claude):
    user.write("use.sh", '#!/bin/sh\nprintf %s "$1" | tee got; exit 3').chmod(0o755)
    placeholder = user.run(
        "secret", "add", "a", "--program", "./use.sh", stdin=AWKWARD
    ).stdout.strip()
    user.run("allow", "./use.sh *")
    script = [bash(f"./use.sh '{placeholder}'"), bash(f"echo {placeholder}")]
    run = claude(f"Use {placeholder}.", script)
    used, unbound = run.results()
    assert (user.project / "got").read_text() == AWKWARD
    assert used.text.split() == ["Exit", "code", "3", placeholder]
    assert "uses the secret" in unbound.text
    assert not run.reached_model("plum")
    assert files_holding(user.home, "plum") == []


def test_claude_codes_own_deny_rules_still_hold_for_a_rewritten_command(user, claude):
    placeholder = user.run(
        "secret", "add", "a", "--program", "touch", stdin="plum-42"
    ).stdout.strip()
    user.run("allow", "touch *")
    user.run("allow", ":write **")
    run = claude("Go.", [bash(f"touch {placeholder}")], ("--disallowedTools", "Bash(touch:*)"))
    assert run.results()[0].is_error
    assert not (user.project / "plum-42").exists()


@pytest.mark.parametrize(
    "prompt", [f"Try {api_key()} now.", "Look at @.env please."], ids=["key", "@"]
)
def test_a_prompt_that_would_send_a_secret_is_held_back(user, claude, dotenv, prompt):
    run = claude(prompt)
    assert run.requests == []
    assert "held this prompt back" in run.stdout + run.stderr
    assert files_holding(user.data, api_key(), github_token()) == []


def test_output_too_long_to_show_is_masked_where_it_is_saved(user, claude):
    user.write("long.txt", f"{github_token()}\n{'filler line' * 9000}\n{github_token(1)}\n")
    run = claude("Go.", [bash("cat long.txt")], TOOLS)
    assert "{{secret." in run.results()[0].text
    assert not run.reached_model(github_token())
    assert files_holding(user.home, github_token(), github_token(1)) == []


@pytest.mark.parametrize(("filtered", "leaks"), [("sensitive", True), ("all", False)])
def test_gap_a_failing_script_and_background_output(user, claude, filtered, leaks):
    user.configure(f'[secrets]\nfilter = "{filtered}"')
    user.write("fail.sh", f"echo {github_token()}; exit 1")
    user.write("job.sh", f"echo {github_token(1)}; touch done")
    script = [
        bash("sh job.sh", run_in_background=True),
        bash("sh fail.sh"),
        bash("until [ -e done ]; do sleep 0.1; done; sleep 1"),
    ]
    run = claude("Go.", script, TOOLS)
    assert run.reached_model(github_token()) is leaks
    assert bool(files_holding(user.home, github_token(1))) is leaks
    assert files_holding(user.data, github_token(), github_token(1)) == []


@pytest.mark.parametrize(
    ("name", "env", "leaks"),
    [
        ("app.ini", {}, True),
        (".env", {}, False),
        ("app.ini", {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}, False),
    ],
)
def test_gap_the_notice_about_a_changed_file(user, claude, dotenv, name, env, leaks):
    """Claude Code itself leaves the lines of a .env file out of that notice."""
    path = str(user.write(name, dotenv.read_text()))
    script = [
        Tool("Read", {"file_path": path}),
        Tool("Edit", {"file_path": path, "old_string": "PORT=80", "new_string": "PORT=81"}),
        bash(f"sleep 1; sed -i s/PORT=81/PORT=82/ {name}"),
    ]
    run = claude("Go.", script, TOOLS, env=env)
    assert "PORT=82" in Path(path).read_text()
    assert run.reached_model("is a placeholder")
    assert run.reached_model(github_token()) is leaks


def test_gap_a_command_that_the_user_runs(user, claude, dotenv):
    settings = user.home / ".claude.json"
    introduced = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["made-up-key"]},
        "projects": {str(user.project): {"hasTrustDialogAccepted": True}},
    }
    settings.write_text(json.dumps(json.loads(settings.read_text()) | introduced))
    command = (CLAUDE, "--permission-mode", "default")
    with MockApi() as api, Session(user, command=command, env=claude_env(api, user.home)) as screen:
        screen.wait_for("shortcuts").type("!").wait_for("mode").paste("cat .env")
        screen.wait_for("cat .env").type("<CR>").wait_for("PORT=80")
        screen.paste("Go on.").wait_for("Go on.").type("<CR>")
        screen.wait_until(lambda: any("Go on." in request.text() for request in api.requests))
    assert any(github_token() in request.text() for request in api.requests)
    assert files_holding(user.data, github_token()) == []
