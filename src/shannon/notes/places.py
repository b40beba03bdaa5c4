"""Which folders hold notes."""

import json
from functools import lru_cache
from pathlib import Path

from shannon.core.config import Config
from shannon.core.errors import NewerFormatError, UserError
from shannon.core.files import Stamp, read_text, stamp, write_atomic
from shannon.core.paths import claude_dir, claude_project_dir, data_dir, knowledge_dir
from shannon.core.project import Project
from shannon.notes.format import Scope

FORMAT_VERSION = 1
SEEDS = Path(__file__).parent / "seeds"


def global_notes_dir() -> Path:
    return knowledge_dir() / "global"


def project_dir(key: str) -> Path:
    return knowledge_dir() / "projects" / key


def project_notes_dir(key: str) -> Path:
    return project_dir(key) / "notes"


def packs_dir() -> Path:
    """A pinned copy of each enabled pack."""
    return data_dir() / "packs"


def forgotten_dir() -> Path:
    return knowledge_dir() / "forgotten"


def note_folders(project: Project, config: Config) -> tuple[tuple[Path, Scope], ...]:
    """Nearest to the user first: of two notes with one id, the earlier keeps it."""
    auto_memory = _auto_memory_dir(project) if config.flag("memory.claude") else None
    return _folders(project, auto_memory, config.flag("memory.seeds"), (data_dir(), claude_dir()))


@lru_cache(maxsize=64)
def _folders(
    project: Project, auto_memory: Path | None, seeds: bool, _homes: object
) -> tuple[tuple[Path, Scope], ...]:
    folders: list[tuple[Path, Scope]] = [(project_notes_dir(k), "project") for k in project.keys]
    folders.append((global_notes_dir(), "global"))
    if auto_memory:
        folders += [(auto_memory, "claude"), (claude_dir() / "memory", "claude-global")]
    folders.append((packs_dir(), "pack"))
    if seeds:
        folders.append((SEEDS, "seed"))
    folders += [(project.shared_dir / name, "team") for name in ("notes", "decisions")]
    return tuple(folders)


def _auto_memory_dir(project: Project) -> Path:
    settings = claude_dir() / "settings.json"
    moved = _moved_auto_memory(settings, stamp(settings))
    return moved or claude_project_dir(project.main_root) / "memory"


@lru_cache(maxsize=1)
def _moved_auto_memory(settings: Path, _stamp: Stamp) -> Path | None:
    try:
        return Path(json.loads(read_text(settings))["autoMemoryDirectory"]).expanduser()
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, UserError):
        return None


def prepare_knowledge() -> None:
    """Call before any write: marks a new folder with its format, and refuses a newer one."""
    marker = knowledge_dir() / "format"
    if not marker.exists():
        write_atomic(marker, f"{FORMAT_VERSION}\n")
    elif (found := read_text(marker).strip()).isdecimal() and int(found) > FORMAT_VERSION:
        raise NewerFormatError(knowledge_dir(), found, FORMAT_VERSION)
