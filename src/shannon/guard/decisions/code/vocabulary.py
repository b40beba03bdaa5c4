"""What is known about names, read from vocabulary.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> frozenset[str]:
    """The runs of letters and digits, in lower case. Checks are looked up by these."""
    return frozenset(_WORD.findall(text.lower()))


def canonical(package: str) -> str:
    return package.lower().replace("_", "-")


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def known(table: str) -> frozenset[str]:
    return frozenset(_tables()[table].split())


@cache
def _groups(ecosystem: str) -> dict[str, tuple[str, ...]]:
    groups = [tuple(group.split()) for group in _tables()["same"].get(ecosystem, ())]
    return {name: group for group in groups for name in group}


def spellings(package: str, ecosystem: str) -> tuple[str, ...]:
    """The names under which a package is installed and imported: `pyyaml` and `yaml`."""
    return _groups(ecosystem).get(package, (package,))


def all_spellings(package: str) -> set[str]:
    return {name for ecosystem in _tables()["same"] for name in spellings(package, ecosystem)}


def idiom(phrase: str) -> str:
    return str(_tables()["idioms"].get(phrase.lower().rstrip(":"), ""))


def clients(technology: str) -> list[str]:
    return str(_tables()["clients"].get(technology, "")).split()
