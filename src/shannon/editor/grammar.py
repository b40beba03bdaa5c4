"""Reading one command of Normal or Visual mode: register, count, name and argument."""

from shannon.editor.command_line import read_line
from shannon.editor.model import Command, CommandError, Reading
from shannon.editor.notation import Text, character_of
from shannon.editor.shared import REGISTERS
from shannon.editor.view import View

MOST_COUNT = 9_999_999
_DIGITS = tuple("0123456789")
_PREFIXES = ("g", "z", "Z", "[", "]", "<C-w>")
_TAKE_CHARACTER = ("f", "F", "t", "T", "r", "m", "'", "`", "g'", "g`", "@")


def multiplied(one: int | None, other: int | None) -> int | None:
    return min(one * other, MOST_COUNT) if one and other else one or other


def _count(key: str) -> Reading[tuple[int | None, str]]:
    """Read a count that may begin with `key`. Give it and the key after it."""
    count = 0
    while key in _DIGITS and (count or key != "0"):
        count = min(count * 10 + int(key), MOST_COUNT)
        key = yield
    return count or None, key


def _character() -> Reading[str]:
    key = yield
    if key in ("<C-v>", "<C-q>"):
        key = Text(character_of((yield)))
    character = character_of(key)
    if key in ("<Esc>", "<C-c>") or len(character) != 1:
        raise CommandError
    return character


def read_command(view: View, operator: str = "") -> Reading[Command]:
    """With `operator`, read what it is to work on."""
    given, key = yield from _count((yield))
    register = ""
    while key == '"' and not operator:
        register = yield
        if register not in REGISTERS:
            raise CommandError
        more, key = yield from _count((yield))
        given = multiplied(given, more)
    if key in _PREFIXES:
        key += yield
        if key.endswith("<Esc>"):
            raise CommandError
    command = Command(key, given, register, operator=operator)
    is_object = key in ("i", "a") and bool(operator or view.mode.is_visual)
    if is_object or key in _TAKE_CHARACTER or (key == "q" and not (view.recording or operator)):
        command.argument = yield from _character()
    elif key in ("/", "?") and operator != "g" + key:
        command.argument = yield from read_line(view, key)
    if key in ("f", "F", "t", "T"):
        view.shared.last_find = (key, command.argument)
    return command
