import random
from contextlib import suppress
from dataclasses import replace

import pytest

from shannon.core.errors import UserError
from shannon.core.text import digest
from shannon.history import journal, operations
from shannon.history.messages import Context, Thinking, ToolResult, ToolUse, assistant
from shannon.history.messages import user as said
from shannon.history.outline import outline
from shannon.history.request import build_messages
from shannon.history.search import search
from shannon.history.store import BusyError
from tests.support.histories import MODEL, assert_valid, converse, prompts, sent_text


@pytest.fixture
def tree(history, session):
    """`A B C`, and the branch `A B X Y`."""
    ids = dict(zip("ABC", converse(history, session, *"ABC"), strict=True))
    side = operations.branch(history, ids["B"]).id
    ids |= dict(zip("XY", converse(history, side, *"XY"), strict=True))
    return ids | {"main": session, "side": side}


OPERATIONS = {
    "A B C": lambda h, t: operations.clone(h, t["main"]),
    "A B X Y C": lambda h, t: operations.merge(h, t["side"]),
    "A B P C": lambda h, t: operations.fold(h, t["side"], "P"),
    "Y A": lambda h, t: operations.pick(h, [t["Y"], t["A"]]),
    "P C": lambda h, t: operations.squash(h, t["main"], t["B"], t["A"], "P"),
    "A E C": lambda h, t: operations.edit(h, t["main"], t["B"], [said("E"), assistant("e")]),
    "B": lambda h, t: operations.delete_turns(h, t["main"], [t["A"], t["C"]]),
    "A": lambda h, t: operations.rewind(h, t["main"], t["A"]),
    "": lambda h, t: operations.rewind(h, t["main"], None),
    "A B C P": lambda h, t: operations.compact(h, t["main"], "P"),
}


@pytest.mark.parametrize("expected", OPERATIONS)
def test_each_operation_its_undo_and_its_redo(history, project, tree, expected):
    def visible():
        return {s.id: prompts(history, s) for s in history.sessions(project)}

    before = visible()
    assert prompts(history, OPERATIONS[expected](history, tree)) == expected
    after = visible()
    assert after[tree["side"]] == "A B X Y"
    journal.undo(history, project)
    assert visible() == before
    journal.redo(history, project)
    assert visible() == after


def test_undo_keeps_what_was_said_since(history, project, tree):
    operations.rewind(history, tree["main"], tree["A"])
    converse(history, tree["main"], "newer")
    journal.undo(history, project)
    assert prompts(history, tree["main"]) == "A B C"
    assert prompts(history, search(history, "newer")[0].session) == "A newer"


def test_a_new_operation_ends_redo(history, project, tree):
    journal.undo(history, project)
    operations.clone(history, tree["main"])
    with pytest.raises(UserError, match="nothing to redo"):
        journal.redo(history, project)


def test_turns_after_a_change_lose_their_thinking_and_backend_state(history, tree):
    edited = operations.with_text(history.turn(tree["B"]), reply="better")
    operations.edit(history, tree["main"], tree["B"], edited)
    turns = history.turns(tree["main"])
    assert [turn.reply for turn in turns] == ["re: A", "better", "re: C"]
    assert [turn.state for turn in turns] == [{"after": "A"}, {}, {}]
    blocks = [b for m in history.context(tree["main"], MODEL) for b in m.blocks]
    assert [block.text for block in blocks if isinstance(block, Thinking)] == ["on A"]


def test_compaction_hides_from_the_model_only(history, tree):
    operations.compact(history, tree["main"], "SUMMARY", keep=1)
    converse(history, tree["main"], "D")
    lines = sent_text(history.context(tree["main"])).splitlines()
    assert lines[1:] == ["SUMMARY", "C", "re: C", "D", "re: D"]
    assert prompts(history, tree["main"]) == "A B C SUMMARY D"


def test_merging_across_compactions_hides_neither_side(history, tree):
    operations.compact(history, tree["main"], "MAIN")
    operations.compact(history, tree["side"], "SIDE")
    lines = sent_text(history.context(operations.merge(history, tree["side"]).id)).splitlines()
    assert {"MAIN", "X", "Y"} <= set(lines)


def test_merging_brings_nothing_in_twice_nor_back(history, tree):
    operations.edit(history, tree["main"], tree["A"], [said("E")])
    merged = operations.merge(history, tree["side"])
    assert prompts(history, merged) == "E B X Y C"
    with pytest.raises(UserError, match="no turns"):
        operations.merge(history, tree["side"], merged.id)


def test_merging_where_the_fork_turn_was_edited(history, tree):
    operations.edit(history, tree["main"], tree["B"], [said("E")])
    assert prompts(history, operations.merge(history, tree["side"])) == "A E X Y C"


def test_merging_where_the_fork_turn_was_squashed(history, tree):
    converse(history, tree["main"], "D")
    operations.squash(history, tree["main"], tree["B"], tree["C"], "P")
    assert prompts(history, operations.merge(history, tree["side"])) == "A P X Y D"


def test_a_child_returns_its_task_and_answer(history, project, tree):
    child = history.create(project, child_of=tree["main"])
    assert child.base == tree["C"]
    converse(history, child.id, "find it", "sure?")
    report = history.turn(operations.return_to_parent(history, child.id).head).prompt
    assert "find it" in report
    assert report.endswith("re: sure?")


def test_deleting_a_session_spares_its_branch_and_frees_its_name(history, project, tree):
    history.rename(tree["main"], "work")
    operations.delete_session(history, tree["main"])
    history.rename(tree["side"], "work")
    assert not search(history, "C")
    assert [hit.session.id for hit in search(history, "B")] == [tree["side"]]
    assert operations.restore_session(history, tree["main"]).name == ""


def test_a_running_turn_cannot_be_reshaped(history, tree):
    with history.start_turn(tree["main"], "D") as writer:
        for operation in ("A E C", "B", "A", "A B C P", "A B X Y C"):
            with pytest.raises(BusyError):
                OPERATIONS[operation](history, tree)
        with pytest.raises(BusyError):
            operations.branch(history, writer.id)
        assert prompts(history, operations.clone(history, tree["main"])) == "A B C"


def test_the_outline_draws_each_turn_once_under_its_fork(history, project, tree):
    operations.rewind(history, tree["side"], tree["X"])
    rows = outline(history, project)
    drawn = [(r.depth, history.turn(r.turn).prompt if r.turn else r.session.origin) for r in rows]
    assert drawn == [
        *((0, "new"), (0, "A"), (0, "B")),
        *((1, "branch"), (1, "X"), (2, "earlier"), (2, "Y")),
        (0, "C"),
    ]


def random_messages(chance):
    """Well formed or not: calls without results, results without calls, ids used twice."""
    ids = ("call_0", "call.1", "")
    choices = (
        lambda: said(f"prompt {chance.random()}"),
        lambda: said(" "),
        lambda: said(Context("a reminder")),
        lambda: said(ToolResult(chance.choice(ids), chance.choice(("", "output")))),
        lambda: assistant("reply"),
        lambda: assistant(Thinking("cut off", "signed")),
        lambda: assistant(*(ToolUse(chance.choice(ids), "Bash", {}) for _ in range(2))),
        lambda: assistant(Thinking("hmm", "signed"), ToolUse(chance.choice(ids), "Read", {})),
    )
    return [chance.choice(choices)() for _ in range(chance.randint(1, 5))]


def random_turn(history, session, chance):
    with history.start_turn(session, "go", model=MODEL) as writer:
        before = digest(repr(history.context(session, MODEL)))
        for message in random_messages(chance):
            # As strict a signature as there can be: it covers all that came before.
            blocks = [
                Thinking(block.text, before) if isinstance(block, Thinking) else block
                for block in message.blocks
            ]
            writer.add(type(message)(message.role, tuple(blocks)))
        writer.finish(chance.choice(("end_turn", "interrupted", "error")))
    return history.turn(writer.id)


def random_operation(history, project, chance):
    session, other = (chance.choice(history.sessions(project)).id for _ in range(2))
    turns = [turn.id for turn in history.turns(session)] or ["none"]
    one, two = chance.choice(turns), chance.choice(turns)
    chance.choice(
        (
            lambda: operations.branch(history, one),
            lambda: operations.clone(history, session),
            lambda: operations.merge(history, session, chance.choice((None, other))),
            lambda: operations.fold(history, session, "folded"),
            lambda: operations.pick(history, [one, two, one]),
            lambda: operations.squash(history, session, one, two, "squashed"),
            lambda: operations.edit(history, session, one, random_messages(chance)),
            lambda: operations.delete_turns(history, session, [one, two]),
            lambda: operations.rewind(history, session, one),
            lambda: operations.compact(history, session, "compacted", chance.randint(0, 3)),
            lambda: operations.return_to_parent(history, session),
            lambda: journal.undo(history, project),
            lambda: journal.redo(history, project),
        )
    )()


@pytest.mark.parametrize("seed", range(12))
def test_random_operations_keep_every_path_valid_and_every_turn(history, project, session, seed):
    chance = random.Random(seed)
    originals = [random_turn(history, session, chance) for _ in range(3)]
    for _ in range(60):
        if chance.random() < 0.3:
            chosen = chance.choice(history.sessions(project)).id
            originals.append(random_turn(history, chosen, chance))
        else:
            with suppress(UserError):
                random_operation(history, project, chance)
    assert len(journal.operations(history, project)) > 10
    for (node,) in history.database.query("SELECT id FROM nodes"):
        turns = history.context_turns(node)
        assert_valid(request := build_messages(turns, MODEL))
        valid_signatures = {
            digest(repr(build_messages([*turns[:n], _just_started(turn)], MODEL)))
            for n, turn in enumerate(turns)
            if not turn.moved
        }
        signatures = {b.signature for m in request for b in m.blocks if isinstance(b, Thinking)}
        assert signatures <= valid_signatures
    assert [history.turn(turn.id) for turn in originals] == originals


def _just_started(turn):
    return replace(turn, messages=turn.messages[:1], stop_reason="running")
