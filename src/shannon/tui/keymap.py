"""The user's mappings. Like Vim's `:noremap`, what they give is never mapped again."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shannon.core.config import Config
from shannon.core.errors import UserError
from shannon.editor.notation import parse_keys
from shannon.tui.registry import BINDINGS
from shannon.tui.settings import located

MODES = ("normal", "insert", "visual", "operator", "command")
MOST_KEYS = 1000
_LEADER = re.compile("<leader>", re.IGNORECASE)
_ACTION = re.compile(r"[a-z]{3,}(?:-[a-z]+)+")
_BEFORE_COMMAND = re.compile(r'\d*(?:".\d*)?')
_AFTER_OPERATOR = re.compile(_BEFORE_COMMAND.pattern + r"(?:[cdy<>=]|g[uU~qw])\d*")
Keys = tuple[str, ...]


class Final(NamedTuple):
    """A key that has been through the mappings."""

    key: str


class Keymap:
    def __init__(self, config: Config) -> None:
        self.problems: list[str] = []
        self._tables: dict[str, dict[Keys, Keys]] = {mode: {} for mode in MODES}
        for mode, table in self._tables.items():
            for typed, given in config.table(f"keymap.{mode}").items():
                try:
                    left, right = read_mapping(mode, typed, given, config.text("keymap.leader"))
                    table[left] = right
                except UserError as error:
                    self.problems.append(located(config, f"keymap.{mode}", error, typed))

    def goes_on(self, mode: str, keys: Keys) -> bool:
        """Whether a longer mapping starts with these keys."""
        size = len(keys)
        return any(len(left) > size and left[:size] == keys for left in self._tables.get(mode, ()))

    def resolve(self, mode: str, keys: Keys) -> Sequence[Final | str]:
        """What the longest mapping at the start gives, then the keys that are left to look up."""
        table = self._tables.get(mode, {})
        size = next((size for size in range(len(keys), 1, -1) if keys[:size] in table), 1)
        return [*map(Final, table.get(keys[:size], keys[:1])), *keys[size:]]


def mode_of(letter: str, pending: str) -> str:
    """Empty in the middle of a command, such as after `f`, where nothing is mapped."""
    if letter in "nv" and _BEFORE_COMMAND.fullmatch(pending):
        return "normal" if letter == "n" else "visual"
    if letter == "n" and _AFTER_OPERATOR.fullmatch(pending):
        return "operator"
    return "" if pending else {"i": "insert", "c": "command"}[letter]


def read_mapping(mode: str, typed: str, given: object, leader: str) -> tuple[Keys, Keys]:
    if not (typed and isinstance(given, str) and len(typed + given) <= MOST_KEYS):
        raise UserError(
            f"{typed[:40]!r} is not mapped to keys.",
            fix=f'Write "<Leader>g" = ":graph<CR>", with at most {MOST_KEYS:,} characters.',
        )
    actions = {b.name: b.chords[0] for b in reversed(BINDINGS) if mode[0] in b.modes}
    if given not in actions and mode not in ("insert", "command") and _ACTION.fullmatch(given):
        raise UserError(f"There is no action {given}.", fix="Give keys, or see :help keys.")
    right = "" if given.lower() == "<nop>" else actions.get(given, given)

    def keys(notation: str) -> Keys:
        return tuple(parse_keys(_LEADER.sub(lambda _: leader, notation)))

    return keys(typed), keys(right)
