"""The kinds of check, by their key under `forbid:`. Plugins add to the table."""

import re

from shannon.core.errors import UserError
from shannon.guard.decisions.checks.base import Check
from shannon.guard.decisions.checks.packages import Dependencies, Imports
from shannon.guard.decisions.checks.places import Layers, Paths
from shannon.guard.decisions.checks.terms import Terms
from shannon.guard.decisions.checks.text import Literals, Patterns, Regexes

MAX_VALUE_LENGTH = 2000
KINDS: dict[str, type[Check]] = {
    kind.kind: kind
    for kind in (Imports, Dependencies, Layers, Paths, Literals, Regexes, Patterns, Terms)
}
_OTHER_SPELLINGS = {"dependency": "dependencies", "text": "literals", "regex": "regexes"}
_NOT_ONE_NAME = re.compile(r"[\s,=]|\w[<>@]\W?\d")


def add_kind(kind: type[Check]) -> None:
    KINDS[kind.kind] = kind


def make_check(kind: str, value: str) -> Check:
    spelled = kind.strip().lower()
    found = KINDS.get(_OTHER_SPELLINGS.get(spelled, spelled)) or KINDS.get(spelled + "s")
    if found is None:
        raise UserError(f"There is no check called {kind!r}.", fix=f"Use {', '.join(KINDS)}.")
    if not value.strip() or len(value) > MAX_VALUE_LENGTH:
        raise UserError(
            f"A value of {found.kind} is empty or too long.",
            fix=f"Give 1 to {MAX_VALUE_LENGTH:,} characters.",
        )
    if found in (Imports, Dependencies) and _NOT_ONE_NAME.search(value.strip()):
        raise UserError(
            f"{value!r} is not the name of one module or package.",
            fix="Give each name by itself and without a version, as in requests.",
        )
    return found(value)
