"""Turns the gate's path patterns into paths, since a sandbox takes no patterns."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from wcmatch import glob

from shannon.core.errors import UserError
from shannon.guard.gate.gate import PathRule

MOST_ENTRIES = 200_000
# Packages ship certificates and test keys, which are nobody's credentials.
_NOT_THE_USERS = {".git", "node_modules", "site-packages", "__pycache__", "target", "vendor"}
_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.IGNORECASE


def is_whole_folder(rule: PathRule) -> bool:
    """Whether the rule names one path with all below it, rather than a pattern."""
    return Path(rule.glob.removesuffix("/**").replace("\\", "") or "/") == rule.base


def paths_matching(
    rules: Sequence[PathRule], roots: Sequence[Path]
) -> Iterator[tuple[Path, PathRule]]:
    """A pattern that could match anywhere is looked for in `roots` and at the top of the home."""
    searches: dict[tuple[Path, bool], list[PathRule]] = {}
    for rule in rules:
        if is_whole_folder(rule):
            yield rule.base, rule
        elif "**" not in rule.glob.removesuffix("/**"):
            for path in glob.iglob(rule.glob.removesuffix("/**"), flags=_FLAGS):
                yield Path(path), rule
        elif Path.home().is_relative_to(rule.base):
            for root in roots:
                searches.setdefault((root, rule.shipped), []).append(rule)
            home = (entry.path for entry in _entries(Path.home()))
            yield from ((Path(p), rule) for p in home if _pattern((rule.glob,)).match(p))
        else:
            searches.setdefault((rule.base, rule.shipped), []).append(rule)
    for (folder, shipped), group in searches.items():
        for path in _search(folder, _pattern(tuple(rule.glob for rule in group)), shipped):
            yield from ((Path(path), r) for r in group if _pattern((r.glob,)).match(path))


@lru_cache(maxsize=512)
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    patterns, _ = glob.translate([each.removesuffix("/**") for each in globs], flags=_FLAGS)
    return re.compile("|".join(patterns))


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _search(folder: Path, pattern: re.Pattern[str], shipped: bool) -> Iterator[str]:
    waiting = deque([str(folder)])
    skipped = _NOT_THE_USERS if shipped else set()
    seen = 0
    while waiting and seen < MOST_ENTRIES:
        for entry in _entries(waiting.popleft()):
            seen += 1
            if pattern.match(entry.path):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False) and entry.name not in skipped:
                waiting.append(entry.path)
    if waiting and not shipped:
        raise UserError(
            f"The sandbox cannot apply a ** rule: {folder} has over {MOST_ENTRIES:,} entries.",
            fix="Make the rule name a folder, or set sandbox.enabled to false.",
        )
