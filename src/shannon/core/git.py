"""Running git on Shannon's own repositories, whatever the user's git setup is."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from shannon.core.errors import UserError

_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.autocrlf=false",
    "core.excludesFile=/dev/null",
    "core.attributesFile=/dev/null",
    "commit.gpgSign=false",
    "push.gpgSign=false",
    "protocol.ext.allow=never",
)
_KEPT_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH")
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
    **{f"GIT_{role}_NAME": "Shannon" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "shannon@localhost" for role in ("AUTHOR", "COMMITTER")},
}


class GitError(UserError):
    pass


def run_git(folder: Path, *arguments: str, stdin: bytes = b"", timeout: float = 120) -> bytes:
    """Never asks for a password, and never finds a repository above `folder`."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    env |= _ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(folder.resolve().parent)}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        process = subprocess.Popen(
            ["git", "-C", folder, *settings, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            umask=0o077 if arguments[0] != "push" else -1,  # A remote may be a shared folder.
            start_new_session=True,  # Without a terminal, ssh cannot prompt either.
        )
    except FileNotFoundError as error:
        raise GitError("git is not on PATH.", fix="Install git.") from error
    try:
        output, errors = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired as error:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()
        problem = f"git {arguments[0]} took over {timeout:.0f} s."
        raise GitError(problem, fix="Check the connection, and try again.") from error
    if process.returncode:
        said = " ".join(errors.decode(errors="replace").split()) or f"status {process.returncode}"
        raise GitError(f"git {arguments[0]} failed: {said}", fix="Nothing was lost. Try again.")
    return output
