"""Stored conversations of a chosen length, for the harness to open."""

from shannon.core.project import find_project
from shannon.history.messages import assistant
from shannon.history.store import History

LINES_PER_TURN = 50


def reply_of(turn):
    """With its prompt and the blank lines around it, one turn of the transcript."""
    prose = [f"- Point {turn}.{n}: the **cache** is keyed by `path`, and so on." for n in range(28)]
    code = [f"    total_{n} = scale(values[{turn}], {n})  # step {n}" for n in range(15)]
    return "\n".join([f"## Answer {turn}", *prose, "```python", "def run(values):", *code, "```"])


def store_conversation(user, name, turns, reply=reply_of, backend="stub", **ran_on):
    history = History(user.data / "history")
    session = history.create(find_project(user.project), user.project).id
    for turn in range(1, turns + 1):
        with history.start_turn(session, f"question {turn}", backend=backend, **ran_on) as writer:
            writer.add(assistant(reply(turn)))
            writer.finish("end_turn", state={"ran": True} if ran_on else None)
    history.rename(session, name)
    history.close()
    return session


def stored_turns(user):
    """The turns of each of the user's sessions."""
    history = History(user.data / "history")
    turns = [history.turns(session.id) for session in history.sessions()]
    history.close()
    return turns
