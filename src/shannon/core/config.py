"""Options in layers: defaults, the user's file, the project's file, the environment, this run."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import cast

from shannon.core.errors import NewerFormatError, UserError
from shannon.core.files import Stamp, locked, read_text, stamp, write_atomic
from shannon.core.options import all_options, find_option
from shannon.core.paths import config_dir, run_dir, shorten
from shannon.core.project import Project
from shannon.core.trust import is_trusted

VERSION = 1
MAX_BYTES = 1_000_000


@dataclass(frozen=True, slots=True)
class Layer:
    source: str
    """A file's path, `environment` or `this run`."""
    values: Mapping[str, object]
    problems: tuple[str, ...] = ()
    """Each names the file, the line and the fix. The rest of the layer still counts."""
    trusted: bool = True


@dataclass(frozen=True, slots=True)
class Config:
    layers: tuple[Layer, ...] = ()
    """Later layers win."""

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(problem for layer in self.layers for problem in layer.problems)

    def value(self, key: str) -> object:
        for layer in reversed(self.layers):
            if key in layer.values:
                return layer.values[key]
        return all_options()[key].default

    def source(self, key: str) -> str:
        return next((la.source for la in reversed(self.layers) if key in la.values), "default")

    def flag(self, key: str) -> bool:
        return cast(bool, self.value(key))

    def integer(self, key: str) -> int:
        return cast(int, self.value(key))

    def number(self, key: str) -> float:
        return cast(float, self.value(key))

    def text(self, key: str) -> str:
        return cast(str, self.value(key))

    def strings(self, key: str) -> tuple[str, ...]:
        return tuple(cast(list[str], self.value(key)))

    def table(self, key: str) -> dict[str, object]:
        """Tables merge by key across the layers."""
        tables = [all_options()[key].default, *(la.values.get(key, {}) for la in self.layers)]
        return {k: v for table in tables for k, v in cast(dict[str, object], table).items()}


def user_config_file() -> Path:
    return config_dir() / "config.toml"


def load_config(
    project: Project | None = None,
    env: Mapping[str, str] | None = None,
    overrides: Mapping[str, object] | None = None,
) -> Config:
    """Never raises: a mistake is left out and listed in `problems`. Cheap to call again."""
    layers = [file_layer(user_config_file())]
    if project is not None and stamp(shared := project.shared_dir / "config.toml"):
        layers.append(file_layer(shared, trusted=is_trusted(project)))
    layers.append(_environment_layer(os.environ if env is None else env))
    if overrides:
        layers.append(Layer("this run", overrides))
    return Config(tuple(layers))


def file_layer(path: Path, *, trusted: bool = True) -> Layer:
    return _read_layer(path, trusted, stamp(path))


def set_user_option(key: str, value: object | None) -> None:
    """Change one line of the user's file and keep its comments. None restores the default."""
    set_option_in(user_config_file(), key, value)


def set_option_in(path: Path, key: str, value: object | None) -> None:
    import tomlkit

    option = find_option(key)
    with locked(run_dir() / "config.lock"):
        text = read_text(path, limit=MAX_BYTES) if path.exists() else f"version = {VERSION}\n"
        _parse(path, text)
        document = tomlkit.parse(text)
        *sections, name = option.key.split(".")
        table = cast(dict[str, object], document)
        for section in sections:
            inner = table.setdefault(_as_spelled(section, table), tomlkit.table())
            if not isinstance(inner, dict):
                raise UserError(f"{path}: {section} is not a table.", fix="Remove that line.")
            table = inner
        if value is None:
            table.pop(_as_spelled(name, table), None)
        else:
            table[_as_spelled(name, table)] = option.accept(value)
        write_atomic(path, tomlkit.dumps(document))


def _canonical(name: str) -> str:
    return name.lower().replace("-", "_")


def _as_spelled(name: str, table: Mapping[str, object]) -> str:
    return next((present for present in table if _canonical(present) == name), name)


def _parse(path: Path, text: str) -> dict[str, object]:
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = f"{path} is not valid TOML: {error}."
        raise UserError(problem, fix="Correct it with `shannon config edit`.") from error
    version = document.pop("version", VERSION)
    if isinstance(version, int) and version > VERSION:
        raise NewerFormatError(path, version, VERSION)
    return document


@lru_cache(maxsize=64)
def _read_layer(path: Path, trusted: bool, file_stamp: Stamp) -> Layer:
    if file_stamp is None:
        return Layer(str(path), {})  # The file holds only changes, so having none is normal.
    try:
        text = read_text(path, limit=MAX_BYTES)
        document = _parse(path, text)
    except UserError as error:
        return Layer(str(path), {}, (f"{error.problem} {error.fix}",), trusted)
    except OSError as error:
        return Layer(str(path), {}, (f"{path} cannot be read: {error.strerror}.",), trusted)
    values, problems = {}, []
    for key, value in _flatten(document, ""):
        try:
            option = find_option(key)
            if not trusted and not option.tightens:
                raise UserError(
                    f"{option.key} is ignored, because this project is not trusted.",
                    fix="Read the file, then run `shannon trust`.",
                )
            values[option.key] = option.accept(value)
        except UserError as error:
            problems.append(f"{shorten(path)}:{line_of(key, text)}: {error.problem} {error.fix}")
            if len(problems) == 100:
                break
    return Layer(str(path), values, tuple(problems), trusted)


def _flatten(table: Mapping[str, object], prefix: str) -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        key = prefix + name
        if isinstance(value, dict) and _canonical(key) not in all_options() and key.count(".") < 4:
            yield from _flatten(value, key + ".")
        else:
            yield key, value


def line_of(key: str, text: str) -> int:
    """tomllib keeps no positions, so follow the key's parts through the text."""
    position = 0
    for part in key.split("."):
        name = re.compile(rf"^[^#=\n]*?(?<![\w-]){re.escape(part)}[\"']?\s*[=.\]]", re.MULTILINE)
        if found := name.search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1


def _environment_layer(env: Mapping[str, str]) -> Layer:
    values, problems = {}, []
    for option in all_options().values():
        if option.env and (text := env.get(option.env)):
            try:
                values[option.key] = option.accept(text)
            except UserError as error:
                problems.append(f"${option.env}: {error.problem} {error.fix}")
    return Layer("environment", values, tuple(problems))
