"""A ban given as a bare word or phrase, as Mneme has them: `redis`, `shell=True`, `SELECT *`.

The term does not say whether it is a package, a function or a piece of syntax, so each reading is
tried, and each counts only where the code uses the thing.
"""

import re
from collections.abc import Iterable, Iterator

from shannon.guard.decisions.checks.base import Hit, Span
from shannon.guard.decisions.checks.packages import Imports
from shannon.guard.decisions.checks.phrases import Phrase
from shannon.guard.decisions.checks.words import Word
from shannon.guard.decisions.code.imports import Import
from shannon.guard.decisions.code.locations import is_own
from shannon.guard.decisions.code.manifests import Dependency
from shannon.guard.decisions.code.source import Source
from shannon.guard.decisions.code.vocabulary import clients, known, spellings, words_of

_PACKAGE_NAME = re.compile(r"@?[\w-]+([./:]+[\w-]+)*|\w+( \w+){1,2}")
_ONE_WORD = re.compile(r"(\.?)([^\W\d]\w*)(\(\)?|!\(?\)?)?")


class Terms(Imports):
    kind = "terms"

    def __init__(self, value: str) -> None:
        super().__init__(value)
        term = value.strip()
        self._may_be_package = bool(_PACKAGE_NAME.fullmatch(term))
        self.name = self.name.replace(" ", "-")
        self._reading: Word | Phrase
        if word := _ONE_WORD.fullmatch(term):
            self._reading = Word(word[2], member=bool(word[1]), suffix=(word[3] or "")[:1])
        else:
            self._reading = Phrase(term)

    def clues(self) -> Iterable[frozenset[str]]:
        if not self._may_be_package:
            return [self._reading.clue]
        # `sha1` is also written "SHA-1".
        apart = words_of(re.sub(r"(?<=[a-z])(?=\d)", " ", self.name))
        return [self._reading.clue, apart, *super().clues(), *map(words_of, clients(self.name))]

    def find(self, source: Source, span: Span) -> Iterator[Hit]:
        imports = list(super().find(source, span)) if self._may_be_package else []
        yield from imports
        for hit in self._reading.find(source, span):
            if not any(known_hit.start <= hit.start <= known_hit.end for known_hit in imports):
                yield hit

    def bans(self, dependency: Dependency) -> bool:
        return self._may_be_package and (
            super().bans(dependency) or self._is_relative(dependency.name, dependency.ecosystem)
        )

    def bans_import(self, source: Source, item: Import) -> bool:
        ecosystem = source.language.ecosystem
        if super().bans_import(source, item):
            return "." in self.name or not is_own(source, item)
        return self._is_relative(item.module, ecosystem, imported=True) and not is_own(source, item)

    def _is_relative(self, address: str, ecosystem: str, *, imported: bool = False) -> bool:
        """Whether a package is a variant of the banned one, an adapter or a client of it."""
        parts = re.split("[./:]", address.removeprefix("@types/").lstrip("@"))
        if ecosystem == "java":
            parts = [part for part in parts if part.islower()]
        elif ecosystem != "go":
            # `starlette.requests` is not `requests`.
            parts = parts[:1]
        names = {*spellings(self.name, ecosystem), *clients(self.name)}
        # In Python `pickle_jar` is as likely the project's own module as a package.
        # A framework's plugins, such as `flask_login`, are the exception.
        by_prefix = not (imported and ecosystem == "python") or self.name in known("affixes")
        for part in parts:
            spelled = part.lower().replace("_", "-")
            core = "-".join(w for w in spelled.split("-") if w not in known("affixes"))
            if names & {spelled, core} or (by_prefix and spelled.startswith(f"{self.name}-")):
                return True
        return False
