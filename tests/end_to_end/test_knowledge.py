"""The stop check and the hand-over, in the real Claude Code."""

import json

from tests.support.claude_rig import Text, Tool

CHECKLIST = "the knowledge base was not updated"
WRITING = ["--allowedTools", "Write,TaskCreate,TodoWrite", "--output-format", "json"]


def writes(user, **options):
    files = (user.project / f"picker{n}.py" for n in range(3))
    return [Tool("Write", {"file_path": str(f), "content": "x = 1\n"}, **options) for f in files]


def resume(run):
    return ["--resume", json.loads(run.stdout)["session_id"]]


def test_stopping_is_blocked_once(user, claude):
    user.run("config", "set", "knowledge.stop_check", "block")
    run = claude("Rework the pickers.", [*writes(user), Text("Done."), Text("Nothing.")], WRITING)
    assert run.first_seen(CHECKLIST) == 4
    assert len(run.main) == 5


def test_in_print_mode_the_checklist_waits_for_the_next_prompt(user, claude):
    user.run("knowledge", "page", "Build", "make pickers")
    run = claude("Rework the pickers.", writes(user), WRITING)
    assert not run.reached_model(CHECKLIST)
    assert claude("Next.", args=resume(run)).first_seen(CHECKLIST) == 0


def test_work_in_progress_is_handed_over_after_compaction(user, claude):
    task = Tool("TaskCreate", {"subject": "Port the ladder module", "description": "later"})
    run = claude("Rework the orchard pickers.", [task, *writes(user)], WRITING)
    claude("/compact", args=resume(run))
    after = claude("Go on.", args=resume(run)).main[0].text()
    handed_over = after.partition("Work in progress before the compaction")[2][:1000]
    for text in ("Rework the orchard pickers.", "Port the ladder module", "picker2.py"):
        assert text in handed_over


def test_the_agent_is_told_once_to_save_its_state(user, claude):
    user.run("config", "set", "knowledge.save_state_at", "0.1")
    wait = Tool("Bash", {"command": "sleep 0.4"}, input_tokens=120_000)
    run = claude("Wait.", [wait] * 3, ["--allowedTools", "Bash"])
    assert run.main[-1].text().count("Save what you must not lose") == 1
