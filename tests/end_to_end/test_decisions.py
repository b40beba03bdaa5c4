"""Decisions in the real Claude Code. Only the model is scripted."""

from tests.support.claude_rig import Text, Tool
from tests.support.decisions import note_text

ACCEPT_EDITS = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash")


def start(user, **header):
    note = note_text("no-requests", forbid={"imports": ["requests"]}, **header)
    user.write(".shannon/decisions/http.md", note)
    return user.write("utils.py", "import json\n")


def edit(file, module):
    return Tool("Edit", {"file_path": str(file), "old_string": "json", "new_string": module})


def test_a_violating_edit_is_blocked_and_the_corrected_one_lands(user, claude):
    file = start(user)
    between = []

    def correct(request):
        between.append(file.read_text())
        return edit(file, "httpx")

    run = claude("Fetch it", [edit(file, "requests"), correct, Text("Done")], ACCEPT_EDITS)
    assert between == ["import json\n"]
    assert "[no-requests]" in run.results()[0].text
    assert file.read_text() == "import httpx\n"


def test_in_warn_mode_the_edit_lands_and_the_model_is_told(user, claude):
    file = start(user, mode="warn")
    run = claude("Fetch it", [edit(file, "requests"), Text("Done")], ACCEPT_EDITS)
    assert file.read_text() == "import requests\n"
    assert run.first_seen("utils.py:1: import requests") == 1


def test_what_a_failing_command_wrote_is_reported_after_it_and_at_stop(user, claude):
    start(user)
    command = Tool("Bash", {"command": "sed -i.bak s/json/requests/ utils.py; false"})
    run = claude("Fetch it", [command, Text("Done"), Text("Still done")], ACCEPT_EDITS)
    assert run.first_seen("After that command") == 1
    assert run.first_seen("still break a decision") == 2
