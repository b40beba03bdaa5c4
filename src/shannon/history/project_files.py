"""Which of a project's files a checkpoint covers. Git is asked, and never written to."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from shannon.core.files import private_dir

_ALWAYS_IGNORED = ("node_modules/", ".venv/", "__pycache__/")
_SECONDS = 20


def list_files(root: Path, scratch: Path, prefix: str = "") -> Iterator[tuple[str, bool]]:
    """Each relative path, and whether git ignores it. An ignored folder ends in a slash.

    Raises OSError or SubprocessError where git is missing or fails.
    """
    git = ["git", "-c", "core.fsmonitor=false"]
    if not (root / ".git").exists():
        git += [f"--git-dir={_empty_repository(scratch)}", f"--work-tree={root}"]
    listing = [*git, "ls-files", "-z", "--others", "--exclude-standard"]
    listing += [f"--exclude={pattern}" for pattern in _ALWAYS_IGNORED]
    for name in _run([*listing, "--ignored", "--directory"], root):
        yield prefix + name, True
    names = set(_run([*listing, "--cached"], root))
    for name in names:
        folder = f"{root}/{name}"
        if os.path.exists(f"{folder}/.git") and not os.path.islink(folder):
            yield from list_files(Path(folder), scratch, f"{prefix}{name.rstrip('/')}/")
        else:
            yield prefix + name, False


def _empty_repository(folder: Path) -> Path:
    """Lets git apply .gitignore files in a folder that is no repository."""
    if not (folder / "HEAD").exists():
        for part in ("objects", "refs"):
            private_dir(folder / part)
        (folder / "HEAD").touch(0o600)
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
    return folder


def _run(command: list[str], root: Path) -> list[str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(
        command,
        cwd=root,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=_SECONDS,
    )
    return os.fsdecode(done.stdout).split("\0")[:-1]
