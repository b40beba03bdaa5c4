"""Bans on packages: in imports, manifests and install commands."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from shannon.guard.decisions.checks.base import Check, Hit, Span
from shannon.guard.decisions.code.imports import Import
from shannon.guard.decisions.code.locations import is_own
from shannon.guard.decisions.code.manifests import Dependency
from shannon.guard.decisions.code.source import Source
from shannon.guard.decisions.code.vocabulary import all_spellings, canonical, spellings, words_of


class Imports(Check):
    """A module and everything below it."""

    kind = "imports"

    def __init__(self, value: str) -> None:
        super().__init__(value)
        self.name = canonical(value.strip().replace("::", ".").removeprefix("node:"))

    def clues(self) -> Iterable[frozenset[str]]:
        if "*" in self.name:
            return [words_of(re.sub(r"[^\W_]*\*[^\W_]*", " ", self.name))]
        # A long `from a import (...)` can gain `b` far from the line that names `a`.
        return [words_of(re.split("[./:]", n.rstrip("./:"))[-1]) for n in all_spellings(self.name)]

    def find(self, source: Source, span: Span) -> Iterator[Hit]:
        for item in source.imports:
            if span.meets(item.start, item.end) and self.bans_import(source, item):
                yield Hit(item.start, item.end, item.module)
        yield from self.find_packages(source)

    def find_packages(self, source: Source) -> Iterator[Hit]:
        for dependency in source.dependencies:
            if self.bans(dependency):
                yield Hit(dependency.start, dependency.start, dependency.name, is_package=True)

    def bans(self, dependency: Dependency) -> bool:
        name, ecosystem = canonical(dependency.name), dependency.ecosystem
        return any(
            _is_within(name, banned, "/:")
            or (ecosystem in ("go", "java") and self._names_part(banned, name))
            for banned in spellings(self.name, ecosystem)
        )

    def bans_import(self, source: Source, item: Import) -> bool:
        ecosystem = source.language.ecosystem
        module = canonical(item.module.removeprefix("node:"))
        path = f"{module}.{canonical(item.member)}" if item.member else module
        names = spellings(self.name, ecosystem)
        if ecosystem == "java":
            names += spellings(self.name.rpartition(":")[2], ecosystem)
        separators = "/" if ecosystem in ("script", "go") else "./"
        if any(banned == path or _is_within(module, banned, separators) for banned in names):
            return True
        return (
            ecosystem in ("go", "java")
            and any(self._names_part(banned, item.module) for banned in names)
            and not is_own(source, item)
        )

    @staticmethod
    def _names_part(banned: str, address: str) -> bool:
        """Go and Java packages have long addresses and go by a part: `gin`, `pkg/errors`."""
        return bool(re.search(rf"(^|[./:]){re.escape(banned)}($|[./:])", address))


class Dependencies(Imports):
    """As imports, but the package may not be installed even where the decision has exceptions."""

    kind = "dependencies"


def _is_within(name: str, banned: str, separators: str) -> bool:
    if "*" in banned:
        return fnmatchcase(name, banned)
    return name.startswith(banned) and name[len(banned) : len(banned) + 1] in separators
