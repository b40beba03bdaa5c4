"""The loop and the engine together, on every backend that has a model behind it."""

import asyncio
import sys

import pytest

from shannon.agent.asking import AddRule, Allow, Amend, Deny
from shannon.agent.events import CallEnded, Compacted
from shannon.agent.harness import Harness
from shannon.agent.tally import Limits
from shannon.core.errors import UserError
from shannon.history import operations
from tests.support.agents import (
    REAL_BACKENDS,
    bash,
    edit,
    of_kind,
    read,
    stored,
    write,
)
from tests.support.claude_rig import Text, Tool
from tests.support.corpus import filler, store_notes
from tests.support.decisions import note_text
from tests.support.model_server import SUMMARY

everywhere = pytest.mark.parametrize("backend", REAL_BACKENDS)
on_both_loops = pytest.mark.parametrize("backend", ["anthropic", "claude-code"])
LESSON = "The orchard cluster must be drained first."


@everywhere
def test_one_task_with_a_denied_call_and_a_blocked_edit(user, server, start, backend):
    file = user.write("sums.py", "def add(a, b):\n    return a - b\n")
    user.write("check.py", "from sums import add\nassert add(2, 3) == 5\nprint('1 passed')\n")
    user.write(".shannon/decisions/a.md", note_text("no-numpy", forbid={"imports": ["numpy"]}))
    tests = bash(f"{sys.executable} -B check.py")
    server.script = [
        read(file),
        tests,
        bash("rm check.py"),
        edit(file, "def add", "import numpy\ndef add"),
        edit(file, "a - b", "a + b"),
        tests,
        Text("Fixed."),
    ]
    result = start(backend, rules=[f"allow {sys.executable} *", "deny rm"]).ask("Fix the sum.")
    assert (result.text, result.stop_reason) == ("Fixed.", "end_turn")
    source, failing, denied, blocked, _, passing = server.results()
    assert "return a - b" in source
    assert "AssertionError" in failing
    assert "deny rm" in denied
    assert "[no-numpy]" in blocked
    assert "1 passed" in passing
    assert [call.name for call in result.denied] == ["Bash", "Edit"]
    assert file.read_text() == "def add(a, b):\n    return a + b\n"
    assert sum(len(message.calls) for message in stored()[0].messages) == 6


@on_both_loops
def test_each_answer_to_an_ask(user, server, start, backend):
    answers = [
        Allow(),
        Deny("Not that one."),
        Amend({"command": "rm once"}),
        Amend({"command": "echo changed"}),
    ]
    asked = []

    def answer(question):
        asked.append(question.call.target)
        return answers.pop(0) if answers else AddRule(question.rules)

    names = ("once", "denied", "worse", "better", "ruled", "ruled")
    server.script = [bash(f"touch {name}") for name in names]
    assert start(backend, asker=answer, rules=["deny rm"]).ask("go").error == ""
    assert asked == [f"touch {name}" for name in names[:-1]]
    assert sorted(path.name for path in user.project.glob("[a-z]*")) == ["once", "ruled"]
    told = server.results()
    assert "Not that one." in told[1]
    assert "deny rm" in told[2]
    assert "rm once" in told[2]
    assert "This is the result of: echo changed" in server.main[-1].text()
    assert not start("stub").ask("!touch ruled").denied


@on_both_loops
def test_notes_are_briefed_reminded_and_briefed_again_after_compaction(
    user, server, start, backend
):
    user.run("remember", "--pin", LESSON)
    user.write(".shannon/notes/logs.md", "---\nwhen: [git log]\n---\nUse --oneline here.")
    user.run("trust")
    server.script = [bash("git log"), Text("An early answer.")]
    agent = start(backend)
    agent.ask("one")
    agent.ask("two")
    assert server.main[-1].text().count(LESSON) == 1
    assert "Use --oneline here." in server.main[1].text()
    assert agent.compact().error == ""
    agent.ask("three")
    after = server.main[-1].text()
    assert (after.count(LESSON), after.count(SUMMARY), after.count("An early answer.")) == (1, 1, 0)
    assert [turn.kind for turn in stored()] == ["turn", "turn", "compaction", "turn"]
    assert stored()[0].reply == "An early answer."


def test_a_note_too_many_for_the_briefing_is_recalled_on_its_subject(user, server, start):
    user.run("remember", LESSON)
    store_notes(user, [filler(number, 300) for number in range(600)])
    agent = start()
    agent.ask("Rename the header component.")
    assert not server.reached_model(LESSON)
    agent.ask("Must the orchard cluster be drained?")
    assert server.reached_model(LESSON)


def test_near_the_limit_it_compacts_and_goes_on(user, server, start):
    file = user.write("a.txt", "apple")
    server.script = [Tool("Read", {"file_path": str(file)}, input_tokens=9000), Text("Finished.")]
    agent = start(options={"agent.context_window": 10_000})
    assert agent.ask("go").text == "Finished."
    assert len(of_kind(agent.events, Compacted)) == 1
    assert SUMMARY in server.main[-1].text()


@on_both_loops
def test_edited_and_branched_history_is_what_the_model_sees(server, start, backend):
    server.script = [Text("first answer"), Text("second answer")]
    agent = start(backend)
    store, session = agent.harness.store, agent.ask("first prompt").session
    agent.ask("second prompt")
    first = stored()[0]
    branch = operations.branch(store, first.id)
    operations.edit(store, session, first.id, operations.with_text(first, reply="a better answer"))
    agent.ask("third prompt")
    edited = server.main[-1].text()
    assert "first answer" not in edited
    assert edited.index("a better answer") < edited.index("second answer")
    start(backend, resume=branch.id).ask("another way")
    assert "first answer" in server.main[-1].text()
    assert "second prompt" not in server.main[-1].text()


@on_both_loops
def test_instructions_are_sent_once_and_a_folders_own_on_entering_it(user, server, start, backend):
    user.write("CLAUDE.md", "Rule one. See @docs/more.md")
    user.write("docs/more.md", "Rule two.")
    user.write("AGENTS.md", "Rule three.")
    user.write("lib/AGENTS.md", "Rule four.")
    server.script = [Text("Yes."), read(user.write("lib/a.py", "pass"))]
    agent = start(backend)
    agent.ask("one")
    agent.ask("two")
    rules = [f"Rule {number}." for number in ("one", "two", "three", "four")]
    assert [server.main[0].text().count(rule) for rule in rules] == [1, 1, 1, 0]
    assert [server.main[-1].text().count(rule) for rule in rules] == [1, 1, 1, 1]


@on_both_loops
def test_a_subagents_calls_are_gated_and_only_its_report_returns(user, server, start, backend):
    task = Tool("Agent", {"description": "look", "prompt": "Look around."})
    file = user.write("a.txt", "private detail")
    server.script = [task, read(file), bash("touch made"), Text("The report."), Text("Thanks.")]
    agent = start(backend)
    result = agent.ask("go")
    assert (result.text, [call.target for call in result.denied]) == ("Thanks.", ["touch made"])
    assert "The report." in server.results()[0]
    assert "private detail" not in server.main[-1].text()
    assert [bool(event.agent) for event in of_kind(agent.events, CallEnded)] == [True, True, False]
    assert not (user.project / "made").exists()


@on_both_loops
@pytest.mark.parametrize(
    ("limits", "requests", "reason"),
    [(Limits(replies=2), 2, "turn_limit"), (Limits(dollars=1e-6), 1, "cost_limit")],
)
def test_a_limit_stops_further_requests(server, start, backend, limits, requests, reason):
    server.script = [bash("ls")] * 5
    assert start(backend, limits=limits).ask("go").stop_reason == reason
    assert len(server.main) == requests


@on_both_loops
def test_rewinding_takes_back_a_write_and_a_command(user, server, start, backend):
    kept = user.write("kept.txt", "mine")
    server.script = [write(user.project / "new.txt", "x"), bash("rm kept.txt")]
    start(backend, rules=["allow rm", "allow :delete kept.txt"]).ask("go")
    assert [path.name for path in user.project.glob("*.txt")] == ["new.txt"]
    user.run("sessions", "rewind", "last:0", "--files", "--yes")
    assert list(user.project.glob("*.txt")) == [kept]


def test_prompts_queue_and_a_child_works_apart_without_asking(user):
    async def never(question):
        raise AssertionError(question)

    async def converse():
        harness = Harness(options={"agent.stub_delay": 0.0, "agent.max_children": 1})
        parent = harness.conversation(choice=harness.choose("stub"), asker=never)
        parent.send("one")
        parent.send("two")
        assert parent.queue == ["two"]
        await parent.wait()
        child = parent.child("!touch made")
        with pytest.raises(UserError, match="max_children"):
            parent.child("another")
        result = await child.wait()
        children = harness.store.children(parent.session)
        await harness.close()
        return parent.session, result, children

    session, result, children = asyncio.run(converse())
    assert [turn.prompt for turn in stored(session)] == ["one", "two"]
    assert [child.id for child in children] == [result.session]
    assert [call.target for call in result.denied] == ["touch made"]
