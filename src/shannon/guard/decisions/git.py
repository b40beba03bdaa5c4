"""What git knows about a project's files, and about how they changed."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shannon.core.errors import UserError
from shannon.guard.decisions.proposals import as_text, text_on_disk
from shannon.guard.decisions.rulebook import NotCheckedError

_NOT_SOURCE = ("node_modules", "__pycache__", "venv", "target", "dist", "build", "vendor")
_MAX_MOVES_COMPARED = 50


class Changed(NamedTuple):
    name: str
    old_name: str | None
    """None for a new file."""


class Repository:
    def __init__(self, root: Path, timeout: float | None = None) -> None:
        self.root = root
        self.exists = (root / ".git").exists()
        self._timeout = timeout

    def commit(self, revision: str = "HEAD") -> str:
        """Before the first commit, HEAD is the empty tree."""
        found = self._git("rev-parse", "--verify", "-q", "--end-of-options", revision, check=False)
        if not found and revision != "HEAD":
            raise UserError(f"Git has no {revision!r}.", fix="Fetch it, or name another base.")
        return (found or self._git("hash-object", "-t", "tree", os.devnull)).decode().strip()

    def fork_point(self, revision: str) -> str:
        commit = self.commit(revision)
        return self._git("merge-base", commit, "HEAD", check=False).decode().strip() or commit

    def files(self, folder: Path) -> list[Path]:
        """Those that are not ignored."""
        if not self.exists or not folder.is_relative_to(self.root):
            return sorted(_walk(folder))
        names = self._names("ls-files", "-z", "-co", "--exclude-standard", "--", str(folder))
        return sorted({self.root / name for name in names})

    def changes(self, commit: str, *, staged: bool = False) -> list[Changed]:
        options = ("--name-status", "-z", "-M", *(["--cached"] if staged else []))
        fields = iter(self._names("diff", *options, commit, "--"))
        changed, deleted = [], []
        for status in fields:
            name = next(fields)
            if status == "D":
                deleted.append(name)
            else:
                new_name = next(fields) if status[0] in "RC" else name
                changed.append(Changed(new_name, None if status == "A" else name))
        if not staged:
            for name in self._names("ls-files", "-z", "-o", "--exclude-standard"):
                changed.append(Changed(name, self._origin(name, commit, deleted)))
        return changed

    def text_at(self, commit: str, name: str) -> str:
        """An empty `commit` is the index."""
        return as_text(self._git("cat-file", "blob", f"{commit}:{name}", check=False))

    def _origin(self, name: str, commit: str, deleted: list[str]) -> str | None:
        """Git sees a plain `mv` as a deletion and an untracked file."""
        origin = next((old for old in deleted if Path(old).name == Path(name).name), None)
        alike = [old for old in deleted if Path(old).suffix == Path(name).suffix]
        if origin is None and 0 < len(alike) <= _MAX_MOVES_COMPARED:
            text = text_on_disk(self.root / name)
            origin = next((old for old in alike if self.text_at(commit, old) == text), None)
        if origin:
            deleted.remove(origin)
        return origin

    def _names(self, *arguments: str) -> list[str]:
        return [os.fsdecode(name) for name in self._git(*arguments).split(b"\0") if name]

    def _git(self, *arguments: str, check: bool = True) -> bytes:
        command = ("git", "--no-optional-locks", "--literal-pathspecs", *arguments)
        try:
            done = subprocess.run(
                command,
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self._timeout,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            problem = f"git gave no answer: {error}."
            raise NotCheckedError(problem, fix="Check that `git status` works.") from error
        if done.returncode and check:
            problem = f"git failed: {done.stderr.decode(errors='replace').strip()}"
            raise NotCheckedError(problem, fix="Check that `git status` works.")
        return b"" if done.returncode else done.stdout


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_SOURCE]
        yield from (Path(parent, name) for name in names)
