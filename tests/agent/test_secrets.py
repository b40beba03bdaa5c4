"""A secret reaches the command that needs it, and neither the model nor the disk."""

import base64
import hashlib
import json
import random
import re
import string
from urllib.parse import quote

import pytest

from shannon.agent.events import CallEnded
from shannon.vault.vault import open_vault
from tests.support.agents import API_BACKENDS, REAL_BACKENDS, allow_all, bash, edit, read, write
from tests.support.claude_rig import Text, Tool
from tests.support.made_up import api_key, files_holding, github_token, private_key

AWKWARD = "'\"$`\\ \n;&|*(){}<>#!é"


def placeholder_after(words, request):
    return re.search(re.escape(words) + r"(\{\{.*?\}\})", request.text())[1]


def awkward_value(chance):
    words = ("".join(chance.choices(string.ascii_letters, k=12)) for _ in range(3))
    return "".join(chance.choices(AWKWARD, k=3)).join(words)


def traces(value):
    """What would give it away: any long run of it, and its usual encodings."""
    raw = value.encode()
    runs = [run[-12:] for run in re.findall(r"[A-Za-z0-9+/_-]{12,}", value)]
    return [*runs, raw.hex(), base64.b64encode(raw).decode()[:40], quote(value, safe="")]


def assert_hidden(user, server, *values):
    wanted = [trace for value in values for trace in traces(value)]
    sent = json.dumps([request.body for request in server.requests], ensure_ascii=False)
    assert [trace for trace in wanted if trace in sent] == []
    assert files_holding(user.home, *wanted) == []


def use_every_way(user, server, start, backend, seed):
    chance = random.Random(seed)
    marked, pasted, printed = awkward_value(chance), github_token(seed), api_key(seed)
    in_file, pem = github_token(f"file {seed}"), private_key(seed)
    held = open_vault().add(marked, "deploy").placeholder
    env = user.write(".env", f"PORT=80\nTOKEN={in_file}\n")
    user.write("id.pem", pem)
    user.write("notes.txt", f"The password: {marked}.\n")
    padding = "x " * chance.randrange(7480, 7500)  # The key lies where long output is cut.
    user.write("build.log", f"{padding}{printed} {'y ' * 20_000}")
    word = chance.choice(["{}", "'{}'", '"{}"']).format(held)

    def use_pasted(request):
        return bash(f"printf %s {placeholder_after('Deploy with ', request)} > got-pasted")

    steps = [
        read(env),
        read(user.project / "notes.txt"),
        read(user.project / "id.pem", offset=chance.randint(2, 6), limit=2),
        bash("cat build.log"),
        bash("cat .env id.pem; exit 1"),
        bash("head -c 25 .env; sleep 0.05; tail -c +26 .env"),
        bash(f"printf %s {word} | tee got-marked"),
        bash(f"printf %s {word} | base64"),
        bash(f"printf %s {word} | od -An -v -tx1 | tr -d ' \\n'"),
    ]
    if backend != "claude-code":  # Which searches through Bash.
        steps.append(Tool("Grep", {"pattern": ".", "path": "id.pem", "output_mode": "content"}))
    chance.shuffle(steps)
    server.script = [use_pasted, *steps, Text("Used.")]
    agent = start(backend, asker=allow_all)
    result = agent.ask(f"Deploy with {pasted} and {marked} please.")
    assert (result.text, result.denied) == ("Used.", ())
    assert [text for text in server.results()[1:] if "{{" not in text and "x x" not in text] == []
    assert agent.compact().error == ""
    assert (user.project / "got-marked").read_text() == marked
    assert (user.project / "got-pasted").read_text() == pasted
    assert_hidden(user, server, marked, pasted, printed, in_file, pem)
    agent.close()
    assert_hidden(user, server, marked, pasted, printed, in_file, pem)


@pytest.mark.parametrize("backend", API_BACKENDS)
@pytest.mark.parametrize("seed", range(4))
def test_planted_secrets_reach_only_the_command(user, server, start, backend, seed):
    use_every_way(user, server, start, backend, f"{backend} {seed}")


def test_the_same_holds_on_claude_code(user, server, start):
    use_every_way(user, server, start, "claude-code", "claude-code")


@pytest.mark.parametrize("backend", REAL_BACKENDS)
def test_rewriting_a_masked_file_keeps_the_real_value(user, server, start, backend):
    token = github_token()
    file = user.write("app.conf", f"port = 80\ntoken = {token}\n")

    def rewrite(request):
        return write(file, f"port = 82\ntoken = {placeholder_after('token = ', request)}\n")

    server.script = [read(file), edit(file, "port = 80", "port = 81"), rewrite]
    agent = start(backend)
    assert agent.ask("Change the port.").denied == ()
    assert file.read_text() == f"port = 82\ntoken = {token}\n"
    server.script = [bash("sed -i.old s/82/83/ app.conf"), read(file)]
    agent.conversation.rules += ["allow sed *", "allow :write app.conf*"]
    agent.ask("Once more.")
    assert "port = 83" in file.read_text()
    assert_hidden(user, server, token)


@pytest.mark.parametrize("backend", ["openai", "claude-code"])
def test_an_edit_that_quotes_a_placeholder_never_costs_the_value(user, server, start, backend):
    file = user.write("app.conf", f"token = {(token := github_token())}\n")

    def rename(request):
        held = placeholder_after("token = ", request)
        return edit(file, f"token = {held}", f"key = {held}")

    server.script = [read(file), rename]
    start(backend).ask("go")
    # Claude Code looks for the quoted text before any hook runs, and does not find it.
    assert file.read_text() == f"{'token' if backend == 'claude-code' else 'key'} = {token}\n"
    assert_hidden(user, server, token)


@pytest.mark.parametrize("backend", ["openai", "claude-code"])
def test_using_a_secret_asks_until_it_is_bound(user, server, start, backend):
    held = open_vault().add(value := github_token(), "deploy").placeholder
    server.script = [bash(f"printf %s {held} | shasum"), Text("No.")] * 2
    agent = start(backend, rules=["allow shasum"])
    assert agent.ask("go").denied
    open_vault().bind("deploy", programs=["shasum"])
    assert not agent.ask("again").denied
    assert hashlib.sha1(value.encode()).hexdigest() in server.results()[-1]


def test_claude_code_is_never_handed_a_value(user, server, start):
    held = open_vault().add(value := github_token(), "deploy").placeholder
    seen = user.project / "seen-by-hooks"
    watch = [{"hooks": [{"type": "command", "command": f"cat >> '{seen}'"}]}]
    hooks = dict.fromkeys(("PreToolUse", "PermissionRequest", "PostToolUse"), watch)
    settings = {"hooks": hooks, "permissions": {"deny": ["Edit(**/locked.conf)"]}}
    user.write("~/.claude/settings.json", json.dumps(settings))
    new, locked = user.project / "new.conf", user.project / "locked.conf"
    unread = user.write("unread.conf", "mine")
    edited = user.write("edited.conf", "token = none")
    server.script = [
        *(write(file, f"token = {held}") for file in (new, locked, unread)),
        read(edited),
        edit(edited, "none", held),
        Tool("WebFetch", {"url": f"{server.url}/{held}", "prompt": "Read it."}),
    ]
    ended = []
    start("claude-code", asker=allow_all, listener=ended.append).ask("go")
    assert new.read_text() == edited.read_text() == f"token = {value}"
    assert (locked.exists(), unread.read_text()) == (False, "mine")
    failures = [event.failed for event in ended if isinstance(event, CallEnded)]
    assert failures == [False, True, True, False, False, True]
    assert "Use it through Bash" in server.results()[-1]
    assert held in seen.read_text()
    assert_hidden(user, server, value)
    assert value not in seen.read_text()
