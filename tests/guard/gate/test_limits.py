"""Past a limit the gate asks, and no text makes it fail."""

import random

import pytest

from shannon.effects.patterns import folders
from shannon.effects.programs.handlers import HANDLERS
from shannon.effects.programs.table import current_table
from shannon.effects.reader import MAX_COMMAND
from tests.support.gate import furnish, opinion, ruling, verdict
from tests.support.gate_cases import all_commands

TOO_MUCH = {
    "long": "echo " + "x" * MAX_COMMAND,
    "subshells": "( " * 500 + "ls" + " )" * 500,
    "substitutions": "echo " + "$(echo " * 500 + ")" * 500,
    "parameters": "echo " + "${a:-" * 500 + "}" * 500,
    "wrappers": "env " * 500 + "ls",
    "evals": "eval " * 500 + "ls",
    "steps": "ls; " * 20_000,
    "braces": "echo " + "{a,b}" * 40,
    "loops": "for a in {1..40}; do " * 5 + "ls $a; " + "done; " * 5,
    "recursion": "f() { f | f; }; f",
}


@pytest.mark.parametrize("command", TOO_MUCH.values(), ids=TOO_MUCH)
def test_a_command_past_a_limit_asks_in_both_front_ends(user, command):
    assert (verdict(user, command, "allow *"), opinion(user, command, "allow *")) == ("ask", "ask")


def test_a_large_heredoc_is_within_the_limits(user):
    command = "cat > notes.md <<'END'\n" + "rm -rf $(x) 'text\n" * 7_000 + "END"
    assert verdict(user, command, "allow :write notes.md", "deny rm") == "allow"


def test_an_expression_that_runs_away_asks(user):
    command = "echo " + "a" * 5_000 + "!"
    found = ruling(user, command, r"deny re:(?<=echo )(a|aa)+\1$")
    assert str(found.opinion) == "ask"
    assert "took too long" in found.reason(found.verdict)


def test_many_commands_do_not_each_get_their_own_time(user):
    command = "".join(f"echo {'a' * 60}!{number}; " for number in range(1_000))
    found = ruling(user, command, r"deny re:(?<=echo )(a|aa)+\1$")
    assert str(found.opinion) == "ask"
    assert len(found.findings) < 100


def test_an_expression_that_would_run_away_elsewhere_is_simply_decided(user):
    assert verdict(user, "echo " + "a" * 50_000 + "!", "deny re:(a+)+$") == "allow"


def test_a_folder_too_large_to_look_through_asks(user, monkeypatch):
    furnish(user)
    assert verdict(user, "grep -r x .", "deny :read *.secret") == "allow"
    monkeypatch.setattr(folders, "MAX_ENTRIES", 10)
    assert verdict(user, "grep -r x .", "deny :read *.secret") == "ask"


def test_every_entry_of_the_program_table_is_sound():
    table = current_table()
    assert {table.entry(name).handler for name in table.names()} - {""} == set(HANDLERS)


def test_no_damaged_command_makes_the_gate_fail(user):
    furnish(user)
    random_source, commands = random.Random(3), all_commands()
    rules = ("allow git *", "deny rm -r", "deny :read .env", "deny re:^x", "ask :host *.test")
    scraps = ["''", "-", "--", "$X", '"$X"', "*", "\0", "\ud800", "é", "[", "{}", "=", "~x"]
    seen = set()
    for _ in range(2_000):
        words = random_source.choice(commands).split(" ")
        at = random_source.randrange(len(words))
        scrap = random_source.choice([*scraps, *random_source.choice(commands).split(" ")])
        words[at : at + random_source.randrange(3)] = [scrap] * random_source.randrange(2)
        seen.add(verdict(user, " ".join(words), *rules))
    assert seen == {"allow", "ask", "deny"}
