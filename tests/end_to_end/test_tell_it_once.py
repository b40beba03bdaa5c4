"""What the model is sent by the real Claude Code."""

import json

from tests.support.claude_rig import Text, Tool
from tests.support.corpus import filler, store_notes

LESSON = "Deploys to the orchard staging cluster need the flag --drain-first, or pickers lose jobs."


def test_a_note_reaches_a_new_session_and_comes_again_after_compaction(user, claude):
    user.run("remember", LESSON)
    first = claude("hello", args=["--output-format", "json"])
    assert first.first_seen(LESSON) == 0
    resume = ["--resume", json.loads(first.stdout)["session_id"]]
    assert claude("more", args=resume).main[0].text().count(LESSON) == 1
    claude("/compact", args=resume)
    after = claude("go on", args=resume).main[0].text()
    assert "Scripted summary" in after
    assert after.count(LESSON) == 1
    assert user.git("status", "--porcelain") == ""


def test_thirty_kilobytes_reach_the_model_whole(user, claude):
    texts = store_notes(user, [filler(n, 1024) for n in range(30)])
    sent = claude("hello").main[0].text()
    assert [text for text in texts if text not in sent] == []


def test_in_a_large_corpus_a_note_comes_only_on_a_related_prompt(user, claude):
    user.run("remember", "--id", "deploys", LESSON)
    store_notes(user, [filler(n, 300) for n in range(600)])
    assert not claude("Rename the header component.").reached_model("--drain-first")
    assert claude("Deploy this to the orchard staging cluster.").first_seen(LESSON) == 0


def test_a_subagent_gets_the_pinned_notes(user, claude):
    user.run("remember", "--pin", LESSON)
    task = {"description": "look", "prompt": "look around", "run_in_background": False}
    run = claude("hello", [Tool("Agent", task)], subagent=[Text("looked")])
    assert LESSON in next(request for request in run.requests if request.kind == "subagent").text()


def test_what_the_agent_keeps_is_there_next_time(user, claude):
    keep = Tool("Bash", {"command": f"shannon remember '{LESSON}'"})
    claude("remember this", [keep], ["--allowedTools", "Bash"])
    assert claude("hello").first_seen(LESSON) == 0
