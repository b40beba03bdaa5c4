"""The projects whose config may loosen rules and run code."""

import json
from functools import lru_cache
from pathlib import Path

from shannon.core.errors import NewerFormatError
from shannon.core.files import Stamp, locked, read_text, stamp, write_atomic
from shannon.core.paths import data_dir, run_dir
from shannon.core.project import Project

VERSION = 1


def trust_file() -> Path:
    return data_dir() / "trust.json"


def is_trusted(project: Project) -> bool:
    """Trust goes by folder, never by remote: any clone can claim a remote."""
    path = trust_file()
    try:
        return str(project.main_root) in _folders(path, stamp(path))
    except NewerFormatError:
        return False


def set_trusted(project: Project, trusted: bool) -> None:
    path = trust_file()
    with locked(run_dir() / "trust.lock"):
        folders = _folders(path, stamp(path)) - {str(project.main_root)}
        if trusted:
            folders |= {str(project.main_root)}
        write_atomic(path, json.dumps({"version": VERSION, "folders": sorted(folders)}, indent=2))


@lru_cache(maxsize=1)
def _folders(path: Path, _stamp: Stamp) -> frozenset[str]:
    try:
        stored = json.loads(read_text(path))
        if stored["version"] > VERSION:
            raise NewerFormatError(path, stored["version"], VERSION)
        return frozenset(stored["folders"])
    except (OSError, ValueError, KeyError, TypeError):
        return frozenset()  # Trusting nothing is the safe reading.
