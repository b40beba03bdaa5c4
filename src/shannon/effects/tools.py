"""The effects of every tool but the shell."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from shannon.core.events import ToolCall
from shannon.effects.disk import WILDCARD
from shannon.effects.programs.roles import URL
from shannon.effects.trace import READ, Access, Trace

_MAX_FILE = 16_000_000
_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
# They act on the conversation alone. A subagent's own calls come through the gate one by one.
_INERT = frozenset(
    """Agent AskUserQuestion BashOutput EnterPlanMode ExitPlanMode KillShell Skill Task TaskCreate
    TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoRead TodoWrite ToolSearch""".split()  # noqa: SIM905
)
_PATH_KEY = re.compile(r"(?:path|file|filename|dir|directory|source|destination)s?$", re.IGNORECASE)
_CHANGING_TOOL = re.compile(r"write|edit|create|move|rename|delete|remove|save|append|patch")


def read_tool(call: ToolCall, cwd: str, trace: Trace, *, contents: bool) -> bool:
    """Add the call's effects to the trace, and say whether those are all that it has."""
    if call.name in _EDITORS or call.name in ("Read", "NotebookRead"):
        path = os.path.expanduser(call.text("file_path") or call.text("notebook_path"))
        if not path or "\0" in path:
            raise ValueError(path)
        if call.name in _EDITORS:
            content = _new_content(call, os.path.join(cwd, path)) if contents else None
            trace.touch(path, cwd, Access("write", content=content, by_tool=True))
        else:
            trace.touch(path, cwd, READ)
    elif call.name in ("Glob", "Grep", "LS"):
        _search(call, cwd, trace)
    elif call.name == "WebFetch":
        trace.reach(call.text("url"))
    else:
        if call.name not in _INERT:
            _guess(call, cwd, trace)
        return call.name in _INERT
    return True


def _search(call: ToolCall, cwd: str, trace: Trace) -> None:
    folder = os.path.expanduser(call.text("path")) or "."
    if call.name == "Grep":
        name = call.text("glob").rpartition("/")[2]
        only = (name,) if name and not re.search(r"[{,\s]", call.text("glob")) else ()
        trace.touch(
            folder,
            cwd,
            Access("read", recursive=True, only=only, skips_ignored=not call.text("glob")),
        )
        return
    pattern = os.path.expanduser(call.text("pattern"))
    if wildcard := WILDCARD.search(pattern):
        pattern = pattern[: pattern.rfind("/", 0, wildcard.start()) + 1]
    trace.touch(os.path.join(folder, pattern), cwd, Access("read", recursive=True, names_only=True))


def _guess(call: ToolCall, cwd: str, trace: Trace) -> None:
    """A tool that is not understood, such as an MCP tool, may act on what its input names."""
    changes = _CHANGING_TOOL.search(call.name.rpartition("__")[2].lower())
    for key, value in _strings(call.input, "", depth=4):
        if URL.match(value) and not re.search(r"\s", value):
            trace.reach(value, tentative=True)
        elif _PATH_KEY.search(key) and "\0" not in value:
            access = Access("write" if changes else "read", tentative=True)
            trace.touch(os.path.expanduser(value), cwd, access)


def _strings(value: object, key: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif depth and isinstance(value, Mapping):
        for name, item in value.items():
            yield from _strings(item, str(name), depth - 1)
    elif depth and isinstance(value, list):
        for item in value[:200]:
            yield from _strings(item, key, depth - 1)


def _new_content(call: ToolCall, path: str) -> str | None:
    if call.name == "Write":
        return call.text("content")
    text = _present_text(path)
    if text is None:
        return None
    if call.name == "NotebookEdit":
        return _edited_notebook(text, call)
    edits = call.input.get("edits") if call.name == "MultiEdit" else [call.input]
    for edit in edits if isinstance(edits, list) else [None]:
        if text is None or not isinstance(edit, Mapping):
            return None
        text = _edited(text, edit)
    return text


def _present_text(path: str) -> str | None:
    if not os.path.lexists(path):
        return ""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _MAX_FILE:
            return None
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return None


def _edited(text: str, edit: Mapping[str, object]) -> str | None:
    old, new = edit.get("old_string"), edit.get("new_string")
    if not isinstance(old, str) or not isinstance(new, str):
        return None
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old:
        return None if text.strip() else new
    return text.replace(old, new, -1 if edit.get("replace_all") else 1) if old in text else None


def _edited_notebook(text: str, call: ToolCall) -> str | None:
    try:
        notebook = json.loads(text)
        cells: list[dict[str, Any]] = notebook["cells"]
        wanted, mode = call.text("cell_id"), call.text("edit_mode")
        ids = [cell.get("id") for cell in cells]
        position = ids.index(wanted) if wanted in ids else int(wanted.removeprefix("cell-") or -1)
        source = call.text("new_source").splitlines(keepends=True)
        if mode == "insert":
            kind = call.text("cell_type") or "code"
            cells.insert(position + 1, {"cell_type": kind, "metadata": {}, "source": source})
        elif mode == "delete":
            del cells[position]
        else:
            cell = cells[max(position, 0)]
            cell.update(source=source, cell_type=call.text("cell_type") or cell["cell_type"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
