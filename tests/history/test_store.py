import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from shannon.core.errors import UserError
from shannon.history import operations
from shannon.history.messages import Context, Text, Thinking, ToolResult, ToolUse, Usage, assistant
from shannon.history.messages import user as said
from shannon.history.request import NO_RESULT
from shannon.history.search import search
from shannon.history.store import BusyError, History
from tests.support.histories import (
    MADE_UP_KEY,
    MODEL,
    assert_valid,
    converse,
    files_holding,
    sent_text,
)

STREAMER = """
import sys
from shannon.history.messages import *
from shannon.history.store import History

writer = History().start_turn(sys.argv[1], "tell a story")
writer.add(assistant(ToolUse("t1", "Bash", {"command": "sleep 9"})))
if sys.argv[2] == "streaming":
    writer.add(user(ToolResult("t1", "slept")))
    writer.stream("hmm", thinking=True)
    for piece in ("Once ", "upon ", "a tíme"):
        writer.stream(piece)
print("shown", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("moment", ["streaming", "calling"])
def test_a_killed_turn_is_kept_and_the_next_one_is_valid(history, session, moment):
    command = [sys.executable, "-c", STREAMER, session, moment]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        assert agent.stdout.readline() == b"shown\n"
        assert history.turns(session)[0].stop_reason == "running"
        with pytest.raises(BusyError):
            history.start_turn(session, "me too")
        agent.kill()
    (turn,) = history.turns(session)
    assert turn.stop_reason == "interrupted"
    converse(history, session, "go on")
    request = history.context(session, MODEL)
    assert_valid(request)
    if moment == "streaming":
        assert turn.messages[-1] == assistant(Thinking("hmm"), "Once upon a tíme")
        assert [hit.turn.id for hit in search(history, "upon")] == [turn.id]
    else:
        assert request[2].blocks[0] == ToolResult("t1", NO_RESULT, failed=True)
    assert not list((history.folder / "streams").iterdir())


def test_a_whole_reply_replaces_its_pieces_and_a_notice_does_not(history, session):
    with history.start_turn(session, "hi") as writer:
        writer.stream("dropped by a retry")
        writer.discard_stream()
        writer.stream("Hel")
        writer.notice("recalled 1 note")
        writer.stream("lo")
        assert history.turn(writer.id).reply == "Hello"
        writer.add(assistant("Hello"))
    assert [m.role for m in history.turn(writer.id).messages] == ["user", "notice", "assistant"]
    assert "recalled" not in sent_text(history.context(session))
    with pytest.raises(RuntimeError):
        writer.add(assistant("late"))


@pytest.mark.parametrize("step", [1, 7, 500])
def test_nothing_private_reaches_the_disk_even_in_pieces(user, history, session, step):
    secret = f"{MADE_UP_KEY} and <private>plum-42 {'pad ' * 200} plum-42</private>"
    reply = f"{'befóre ' * 100}{secret}{' áfter' * 100}"
    with history.start_turn(session, said(secret, Context(secret))) as writer:
        writer.record_request({"system": secret})
        writer.set_state({"note": secret})
        writer.add(assistant(ToolUse("t", "Bash", {"command": secret})))
        writer.add(said(ToolResult("t", secret)))
        for start in range(0, len(reply), step):
            writer.stream(reply[start : start + step])
        history.set_metadata(session, "draft", secret)
        assert not files_holding(user.home, "plum-42") + files_holding(user.home, MADE_UP_KEY[8:20])
    expected = f"{'befóre ' * 100}[redacted] and [private]{' áfter' * 100}"
    assert history.turn(writer.id).reply == expected


def test_thinking_is_sent_only_where_its_signature_holds(history, session):
    converse(history, session, "A")
    with history.start_turn(session, "B", model=MODEL) as writer:
        writer.add(assistant(Thinking(f"the key is {MADE_UP_KEY}", "signed"), "done"))

    def thoughts(model):
        blocks = (b for m in history.context(session, model) for b in m.blocks)
        return [block.text for block in blocks if isinstance(block, Thinking)]

    assert thoughts(MODEL) == ["on A"]
    assert thoughts("another-model") == []


def test_a_failed_prompt_is_kept_but_not_sent_again(history, session):
    with pytest.raises(ConnectionError), history.start_turn(session, said(Context("brief"), "A")):
        raise ConnectionError
    converse(history, session, "B")
    failed, _ = history.turns(session)
    assert (failed.prompt, failed.stop_reason) == ("A", "error")
    assert history.context(session)[0].blocks == (Context("brief"), Text("B"))


def test_a_turn_that_cannot_be_finished_is_recovered_later(history, session):
    writer = history.start_turn(session, "A")
    writer.stream("shown")
    history.database.query("PRAGMA query_only = ON")
    with pytest.raises(sqlite3.OperationalError):
        writer.finish()
    history.database.query("PRAGMA query_only = OFF")
    converse(history, session, "B")
    assert [turn.reply for turn in history.turns(session)] == ["shown", "re: B"]


def test_paging_from_the_end(history, session):
    ids = converse(history, session, *"ABCDE")
    page = history.turns(session, limit=2)
    assert [turn.id for turn in page] == ids[3:]
    assert [turn.number for turn in history.turns(session, limit=2, before=ids[3])] == [2, 3]
    assert history.turns(session, before=ids[0]) == []
    found = history.session(session)
    assert (found.length, found.usage, round(found.cost, 2)) == (5, Usage(50, 25), 0.05)


def test_the_end_of_a_long_session_takes_no_more_work(history, project):
    def steps_to_open(length):
        session = history.create(project).id
        converse(history, session, *map(str, range(length)))
        steps = []
        with history.database.connection() as connection:
            connection.set_progress_handler(lambda: steps.append(1), 10)
            history.turns(session, limit=5)
            connection.set_progress_handler(None, 0)
        return len(steps)

    assert steps_to_open(10) >= steps_to_open(300) - 1


def test_requests_are_given_again_as_sent_even_after_an_edit(history, session):
    (first,) = converse(history, session, "A")
    sent = []
    with history.start_turn(session, "B", model=MODEL) as writer:
        for reply in (assistant(ToolUse("t", "Read", {})), assistant("done")):
            writer.record_request({"system": "be brief"})
            sent.append(history.context(session, MODEL))
            writer.add(reply)
            writer.add(said(*[ToolResult(call.id, "text") for call in reply.calls]))
    edited = operations.edit(history, session, first, [said("changed")])
    requests = history.requests(edited.head)
    assert [request.messages for request in requests] == sent
    assert requests[0].envelope == {"system": "be brief"}


def test_a_hundred_sessions_write_at_once(history, project):
    other_process = History()

    def work(number):
        store = (history, other_process)[number % 2]
        session = store.create(project).id
        with store.start_turn(session, f"task {number}") as writer:
            for word in ("reply ", str(number)):
                writer.stream(word)
        return session

    with ThreadPoolExecutor(100) as pool:
        sessions = list(pool.map(work, range(100)))
    other_process.close()
    assert [history.turns(s)[0].reply for s in sessions] == [f"reply {n}" for n in range(100)]


def test_names_and_references(history, project, session):
    converse(history, session, "A")
    history.rename(session, "Größe-fix")
    for reference in ("größe-FIX", session[:6].upper(), "last"):
        assert history.find(reference, project).id == session
    other = history.create(project, id=session[:6] + "-other").id
    for name in ("größe-fix", "two words", "12", "b2", "deadbeef", "--all", "last", "x" * 65):
        with pytest.raises(UserError):
            history.rename(other, name)
    for reference in (session[:6], "", "*", "%", "nothing", "\udc80"):
        with pytest.raises(UserError):
            history.find(reference, project)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("can't log in", 1),
        ("pre-commit", 1),
        ("src/app.py", 1),
        ("C++", 1),
        ("NOT", 1),
        ("数据库", 1),
        ("CAFE", 1),
        ("migrating", 1),
        ("postg", 1),
        ('"log in"', 1),
        ('"in log"', 0),
        ("injected", 0),
        ("login AND (", 0),
        ('"', 0),
        ("", 0),
        ("\0 \udc80 *", 0),
    ],
)
def test_any_text_is_a_query(history, session, query, found):
    prompt = said(
        Context("injected"), "I can't log in, pre-commit does not run. 迁移数据库失败 café"
    )
    with history.start_turn(session, prompt) as writer:
        writer.add(assistant("C++ migrations", ToolUse("t", "Read", {"file_path": "src/app.py"})))
        writer.add(said(ToolResult("t", "postgresql \udc80")))
    assert len(search(history, query)) == found
