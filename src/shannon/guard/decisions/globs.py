"""Paths in decisions. As in git, a name without a slash counts at any depth."""

import re
from functools import lru_cache

from shannon.core.errors import UserError

_WILDCARD = re.compile(r"[*?\[{\\]")
_MAX_WILDCARDS = 6
_MAX_CHOICES = 64


def matches(glob: str, name: str) -> bool:
    """Whether `name`, a path from the project's root, is the glob's file or is in its folder."""
    prefix, pattern = _prepare(glob)
    if not f"{name}/".startswith(prefix):
        return False
    return not pattern or bool(_compile(pattern).match(name))


def plain_names(glob: str) -> list[str]:
    """The parts of the glob that every matching path has."""
    parts = re.sub(r"\{.*\}", "*", glob).split("/")
    return [part for part in parts if part.strip(".") and not _WILDCARD.search(part)]


def accept(glob: str) -> str:
    """Refuse a glob that could be slow: each wildcard multiplies the time of a failing match."""
    choices = 1
    for group in glob.split("{")[1:]:
        choices *= group.count(",") + 1 + _MAX_CHOICES * (".." in group)
    if len(re.findall(r"\*+", glob)) > _MAX_WILDCARDS or choices > _MAX_CHOICES:
        raise UserError(
            f"The path {glob!r} has over {_MAX_WILDCARDS} wildcards or {_MAX_CHOICES} choices.",
            fix="List several simpler paths.",
        )
    return glob


def from_mneme(glob: str) -> str:
    """Ours for one of Mneme's globs, which start at the root and know only `*` and `**`."""
    escaped = re.sub(r"([?\[\]{}])", r"\\\1", glob)
    return escaped if "/" in escaped else "/" + escaped


@lru_cache(maxsize=20_000)
def _prepare(glob: str) -> tuple[str, str]:
    """What every match starts with, and the full pattern unless that start already decides."""
    anchored = "/" in glob.rstrip("/")
    pattern = glob.removeprefix("./").strip("/")
    if pattern in ("", ".", "**"):
        return "", ""
    if not anchored:
        pattern = "**/" + pattern
    folder = pattern.removesuffix("/**")
    if not _WILDCARD.search(folder):
        return folder + "/", ""
    if glob.endswith("/") or not _WILDCARD.search(pattern.rpartition("/")[2]):
        pattern += "{,/**}"
    return _WILDCARD.split(pattern, maxsplit=1)[0], pattern


@lru_cache(maxsize=20_000)
def _compile(pattern: str) -> re.Pattern[str]:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
    expressions, _ = glob.translate(pattern, flags=flags)
    return re.compile("|".join(expressions))
