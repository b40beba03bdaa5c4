"""Can the notes be committed, and did the last sync work?"""

import time
from collections.abc import Iterator

from shannon.cli.checks import Finding
from shannon.core.paths import knowledge_dir
from shannon.memory.sync.merging import FLAG
from shannon.memory.sync.syncing import credential_error, last_sync
from shannon.notes.repository import commit_changes, git, has_remote, knowledge_lock


def check(fix: bool) -> Iterator[Finding]:
    if not knowledge_dir().exists():
        return
    with knowledge_lock():
        if stopped := commit_changes("Keep edits made in the files"):
            raise credential_error(stopped)
    if not has_remote():
        return
    for name in git("ls-files", "-z").split("\0"):
        path = knowledge_dir() / name
        if path.is_file() and FLAG.encode() in path.read_bytes():
            yield Finding("note", "sync", f"{name} holds two versions", "Edit it down to one.")
    if last := last_sync():
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(last[0]))
        yield Finding(
            "note" if last[1] else "ok", "sync", f"last tried at {when}. {last[1]}".strip()
        )
