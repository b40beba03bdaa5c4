"""Which of a project's files a checkpoint covers. Git is asked, and never written to."""

import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shannon.core.files import private_dir

_ALWAYS_IGNORED = ("node_modules/", ".venv/", "__pycache__/")
_SUBMODULE = "160000"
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
    with ThreadPoolExecutor(1) as beside:
        ignored = beside.submit(_run, [*listing, "--ignored", "--directory"], root)
        others = _run(listing, root)
        staged = [line.partition("\t") for line in _run([*git, "ls-files", "-z", "--stage"], root)]
    for name in ignored.result():
        yield prefix + name, True
    # Git names a repository inside this one as a folder, or, if it is a submodule, by its mode.
    tracked = (name + "/" * about.startswith(_SUBMODULE) for about, _, name in staged)
    for name in (*others, *tracked):
        if not name.endswith("/"):
            yield prefix + name, False
        elif (root / name / ".git").exists() and not (root / name).is_symlink():
            yield from list_files(root / name, scratch, prefix + name)
        else:
            yield prefix + name, True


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
