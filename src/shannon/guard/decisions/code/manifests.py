"""The packages that a manifest declares."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


class Dependency(NamedTuple):
    name: str
    ecosystem: str
    start: int = 0


def requirement_name(requirement: str) -> str:
    """`redis` for `redis[hiredis]>=5`, and for a repository address that ends in it."""
    named = re.search(r"#egg=([\w.-]+)|git\+\S*/([\w-]+?)(?:\.git)?(?:@\S*)?$", requirement)
    plain = re.match(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[<>=!~;@(#\\]|--)", requirement)
    return plain[1] if plain else (named[1] or named[2]) if named else ""


def npm_name(specifier: str) -> str:
    """`moment` for `moment@2` and for `dates@npm:moment@2`."""
    found = re.match(r"(@[\w.-]+/)?\w[\w.-]*(?=@|$)", specifier.rpartition("npm:")[2])
    return found[0] if found else ""


def _sections(table: Any, names: re.Pattern[str]) -> Iterator[Any]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if names.fullmatch(key):
            yield value
        else:
            yield from _sections(value, names)


def _python_names(section: Any) -> Iterator[str]:
    if isinstance(section, list):
        yield from (requirement_name(item) for item in section if isinstance(item, str))
    elif isinstance(section, dict):
        for key, value in section.items():
            is_group = isinstance(value, list) and all("version" not in v for v in value[:1])
            yield from _python_names(value) if is_group else [key]


def _pyproject(text: str) -> Iterator[str]:
    names = re.compile(r"([\w]+-)?dependencies|dependency-groups|requires|dev-packages")
    for section in _sections(tomllib.loads(text), names):
        yield from _python_names(section)


def _pipfile(text: str) -> Iterator[str]:
    for section in _sections(tomllib.loads(text), re.compile("(dev-)?packages")):
        yield from _python_names(section)


def _requirements(text: str) -> Iterable[str]:
    return (requirement_name(line) for line in text.split("\n") if not line.startswith("#"))


def _setup(text: str) -> Iterator[str]:
    lists = r"_requires?\s*=\s*[\[{]((?:\"[^\"]*\"|'[^']*'|[^\]}\"'])*+)"
    for listed in re.findall(lists, re.sub(r"(?<!\S)#.*", "", text)):
        yield from map(requirement_name, re.findall(r"[\"']([^\"']+)[\"'](?!:)", listed))
    for listed in re.findall(r"(?m)^install_requires *=((?:.*\n[ \t]+\S)+.*)", text):
        yield from _requirements(listed)


def _package_json(text: str) -> Iterator[str]:
    for section in _sections(json.loads(text), re.compile("(d|devD|peerD|optionalD)ependencies")):
        for name, version in section.items() if isinstance(section, dict) else ():
            yield npm_name(version) if str(version).startswith("npm:") else name


def _cargo(text: str) -> Iterator[str]:
    for section in _sections(tomllib.loads(text), re.compile("(dev-|build-)?dependencies")):
        for name, details in section.items() if isinstance(section, dict) else ():
            yield str(details.get("package", name)) if isinstance(details, dict) else name


def _go_mod(text: str) -> Iterable[str]:
    # The tools write indirect requirements, and nobody can take one out.
    direct = re.sub(r"(?m)^.*// *indirect.*|^(exclude|replace|retract) *\([^)]*\)", "", text)
    return re.findall(r"(?m)^\s*(?:require\s+)?\"?([\w.~-]+\.[\w./~-]+)\"?\s+v\d", direct)


def _maven(text: str) -> Iterator[str]:
    kept = re.sub(r"(?s)<!--.*?-->|<exclusions>.*?</exclusions>", "", text)
    for block in re.findall(r"(?s)<dependency>(.*?)</dependency>", kept):
        parts = dict(re.findall(r"<(groupId|artifactId)>\s*([^<\s]+)", block))
        yield f"{parts.get('groupId', '')}:{parts.get('artifactId', '')}"


def _gradle(text: str) -> Iterable[str]:
    return re.findall(r"(?m)^\s*(?!exclude)\w+[ (]+(?:platform\()?[\"']([\w.-]+:[\w.-]+)", text)


_MANIFESTS: tuple[tuple[str, str, Callable[[str], Iterable[str]]], ...] = (
    (r"pyproject\.toml", "python", _pyproject),
    (r"Pipfile", "python", _pipfile),
    (r"([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)", "python", _requirements),
    (r"setup\.(py|cfg)", "python", _setup),
    (r"package\.json", "script", _package_json),
    (r"Cargo\.toml", "rust", _cargo),
    (r"go\.mod", "go", _go_mod),
    (r"pom\.xml", "java", _maven),
    (r"build\.gradle(\.kts)?", "java", _gradle),
)


def declared(path: str, text: str) -> list[Dependency] | None:
    """None if the file is no manifest."""
    for name, ecosystem, read in _MANIFESTS:
        if re.search(f"(^|/)({name})$", path):
            try:
                names = list(read(text))
            except (ValueError, TypeError, RecursionError):
                # Halfway through a change: take what is listed, and has a version after it.
                names = re.findall(r"(?m)^\s*\"?([@\w./-]+)\"?\s*[:=<>~]+\s*[\"{]?[\^~\d ]", text)
            return [Dependency(n, ecosystem, _position(n, text)) for n in names if n]
    return None


def _position(name: str, text: str) -> int:
    """The parsers keep no positions, so look for the name where a declaration has it."""
    word = name.rpartition(":")[2]
    start = first = text.find(word)
    while start >= 0:
        before = text[text.rfind("\n", 0, start) + 1 : start]
        after = text[start + len(word) : start + len(word) + 1]
        opens = not before.strip() or before.endswith(('"', "'", ">", ":", "require "))
        if opens and "#" not in before and not (after.isalnum() or after == "-"):
            return start
        start = text.find(word, start + 1)
    return max(first, 0)
