"""What the real Claude Code writes is snapshotted, imported, and continued on another backend."""

import json

from tests.support.claude_rig import MockApi, Text, Tool

LESSON = "Releases are tagged from the stable branch only."


def test_a_real_conversation_is_snapshotted_imported_and_continued(user, claude):
    user.run("remember", LESSON)
    files = [str(user.write(name, f"inside {name}")) for name in ("one.txt", "two.txt")]
    task = {"description": "Look around", "prompt": "explore", "run_in_background": False}
    script = [
        [Tool("Read", {"file_path": file}) for file in files],
        Tool("Agent", task),
        Text("ok"),
    ]
    in_process = {"SHANNON_DAEMON": "0"}
    first = claude("read both", script, ["--output-format", "json"], env=in_process)
    session = json.loads(first.stdout)["session_id"]
    claude("/compact", args=["--resume", session], env=in_process)
    claude("and then?", [Text("That is all.")], ["--resume", session], env=in_process)

    snapshot = user.run("transcript", "convert").stdout
    assert all(text in snapshot for text in ("read both", "inside one.txt", "inside two.txt"))
    assert LESSON not in snapshot

    (imported,) = user.json("sessions", "import", "--all")
    assert (imported["branches"], imported["subagents"], imported["remarks"]) == (0, 1, [])
    turns = user.json("sessions", "show", session)["turns"]
    assert [turn["kind"] for turn in turns] == ["turn", "compaction", "turn"]
    assert LESSON not in json.dumps(turns)

    with MockApi([Text("Continued.")]) as api:
        env = {"ANTHROPIC_BASE_URL": api.url, "ANTHROPIC_API_KEY": "made-up"}
        user.run("-p", "go on", "--backend", "anthropic", "--resume", session, env=env)
        sent = api.requests[-1]
        shown = json.loads(user.run("sessions", "request", f"{session}:-1").stdout)
        user.run("sessions", "squash", f"{session}:3", f"{session}:4", env=env)
    assert all(text in sent.text() for text in ("Scripted summary", "That is all.", LESSON))
    assert "inside one.txt" not in sent.text()
    assert shown[-1]["messages"] == sent.body["messages"]
    summary = user.json("sessions", "show", session)["turns"][-1]
    assert (summary["kind"], summary["number"]) == ("summary", 3)
    assert summary["usage"]["input"] > 0
