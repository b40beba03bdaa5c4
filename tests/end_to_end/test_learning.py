"""Learning in the real Claude Code."""

import json

from tests.support.claude_rig import CLAUDE, MockApi, Text, Tool, claude_env
from tests.support.work import Work

BUILD = Tool("Bash", {"command": "sh build.sh"})
ALLOWED = ["--allowedTools", "Bash", "mcp__shannon"]


def test_a_failure_brings_the_fix_of_an_earlier_session(user, claude):
    user.write("build.sh", "test -d out || { echo 'error: the output folder is missing'; exit 1; }")
    claude("Build it.", [BUILD, Tool("Bash", {"command": "mkdir out"}), BUILD], ALLOWED)
    (user.project / "out").rmdir()
    run = claude("Once more.", [BUILD, Tool("mcp__shannon__patterns", {})], ALLOWED)
    assert run.first_seen("has been fixed here before") == 1
    assert "worked after `mkdir out`" in run.main[1].text().partition("fixed here before")[2]
    assert "`mkdir out`" in run.results()[1].text


def test_a_deep_dream_has_no_tools_and_fires_no_hook(user, claude):
    work = Work(user).fix_yaml()
    user.write("~/private.txt", "plum-42")
    work.run("./notify @~/private.txt")
    user.configure(f'agent.claude_program = "{CLAUDE}"\nlearning.deep = true')
    facts = {"facts": [{"text": "The tests need PyYAML.", "evidence": [1, 2]}]}
    with MockApi([Text(json.dumps(facts))]) as api:
        user.run("dream", "--deep", env=claude_env(api, user.home))
    (request,) = api.requests
    assert "pip install pyyaml" in request.text()
    assert not request.body.get("tools")
    assert "<shannon>\n" not in request.text()
    assert "plum-42" not in request.text()
    assert [proposal.text for proposal in work.store.proposals()] == ["The tests need PyYAML."]
    assert len(work.store.rows("SELECT * FROM sessions")) == 1
