"""`python -m shannon.tui.reference` prints docs/harness-reference.md, from the declarations."""

import re
from collections.abc import Iterable, Iterator

from shannon.core.options import all_options
from shannon.tui.manual import commands_by_area, keys_by_view, modes_of, synopsis, values_of
from shannon.tui.registry import load_tables
from shannon.tui.settings import spelled
from shannon.tui.status import FIELDS

_BAR = "\\|"
_SECTIONS = ("tui.", "keymap.", "alerts.")
_INTRODUCTION = """\
# Harness reference

Made by `python -m shannon.tui.reference` from the declarations that also give completion and
`:help`. [The guide](harness.md) explains the whole. `:q[uit]` is `:q` or `:quit`, and a session is
a name, the start of an id, `bN` or `%`."""


def reference() -> str:
    load_tables()
    return "\n\n".join(_parts()) + "\n"


def _parts() -> Iterator[str]:
    yield from (_INTRODUCTION, "## Commands")
    for area, commands in commands_by_area():
        yield f"### {area.capitalize()}"
        yield _table(
            ("Command", "Effect"),
            (
                (_code(synopsis(c), *(f":{s}" for s in c.spellings[1:])), _prose(c.help))
                for c in commands
            ),
        )
    yield "## Keys"
    for view, bindings in keys_by_view():
        yield f"### {view.capitalize()}"
        yield _table(
            ("Keys", "Modes", "Action", "Effect"),
            ((_code(*b.chords), modes_of(b), b.name, _prose(b.help)) for b in bindings),
        )
    yield "## Options"
    yield "`shannon config list --all` and `:help options` also have those of the other features."
    yield _table(
        ("Option", "Default", "Values", "Meaning"),
        (
            (_code(key), _code(spelled(option.default)), values_of(option), _prose(option.help))
            for key, option in all_options().items()
            if key.startswith(_SECTIONS)
        ),
    )
    yield "## Status line values"
    yield _table(("Value", "Meaning"), ((_code(f"${n}"), f.help) for n, f in FIELDS.items()))


def _code(*texts: str) -> str:
    return " ".join(f"`{text}`" for text in texts)


def _prose(text: str) -> str:
    """A key's name in angle brackets would be taken for HTML."""
    return re.sub(r"`[^`]*`|((?:<[^<>\s]+>)+)", lambda m: _code(m[0]) if m[1] else m[0], text)


def _table(heads: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', _BAR) for c in cells)} |" for cells in lines)


if __name__ == "__main__":
    print(reference(), end="")
