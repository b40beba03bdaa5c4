"""Claude Code's conversations: which there are, and what happened in each.

The files are only ever read. Text comes out as it stands there, so filter it before storing it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from shannon.core.events import ToolCall
from shannon.core.paths import claude_dir, claude_project_dir
from shannon.core.text import one_line
from shannon.history.messages import Message, ToolResult, ToolUse
from shannon.history.records import Record, read_records
from shannon.vault.redact import redact

_ROWS_READ_FOR_A_TITLE = 200


@dataclass(frozen=True, slots=True)
class Transcript:
    path: Path
    id: str
    title: str
    cwd: str
    modified: float
    size: int


@dataclass(frozen=True, slots=True)
class Place:
    session: str
    uuid: str
    at: float
    cwd: str
    agent: str
    """Set inside a subagent, whose prompts another agent wrote."""
    permission_mode: str


@dataclass(frozen=True, slots=True)
class Prompt:
    place: Place
    text: str


@dataclass(frozen=True, slots=True)
class Reply:
    place: Place
    text: str


@dataclass(frozen=True, slots=True)
class Call:
    place: Place
    call: ToolCall
    output: str | None = None
    """None where the transcript holds no result."""
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Compaction:
    place: Place
    summary: str


Step = Prompt | Reply | Call | Compaction


def transcript_paths(folder: Path | None = None) -> list[Path]:
    """Of the conversations started in `folder`, or anywhere; newest first."""
    if folder:
        paths = claude_project_dir(folder).glob("*.jsonl")
    else:
        paths = (claude_dir() / "projects").glob("*/*.jsonl")
    mains = (path for path in paths if path.is_file() and not path.name.startswith("agent-"))
    return sorted(mains, key=lambda path: path.stat().st_mtime, reverse=True)


def subagent_paths(transcript: Path) -> list[Path]:
    return sorted(transcript.with_suffix("").glob("subagents/**/agent-*.jsonl"))


def list_transcripts(folder: Path | None = None) -> list[Transcript]:
    """Only the beginning of each file is read."""
    return [found for path in transcript_paths(folder) if (found := _describe(path))]


def read_steps(path: Path, *, subagents: bool = False) -> Iterator[Step]:
    """What happened, on every branch, in the file's order. A call comes when its result does.

    Whatever hooks injected is left out, so that a note is never learned again from its own echo.
    """
    seen: set[str] = set()
    waiting: dict[str, Call] = {}
    place = Place(path.name.partition(".")[0], "", 0, "", "", "default")
    for record in read_records(path):
        if record.kind == "other" or record.uuid in seen:
            continue
        if record.uuid:
            seen.add(record.uuid)
        place = _place_of(record, place)
        text = Message("user", record.blocks).text
        if record.kind == "prompt":
            yield from waiting.values()
            waiting.clear()
        if record.kind == "summary":
            yield Compaction(place, text)
        elif text and record.kind != "error":
            yield (Reply if record.kind == "reply" else Prompt)(place, text)
        for block in record.blocks:
            if isinstance(block, ToolUse):
                waiting[block.id] = Call(place, ToolCall(block.name, block.input, block.id))
            elif isinstance(block, ToolResult) and (call := waiting.pop(block.call_id, None)):
                yield replace(call, output=block.text, failed=block.failed)
    yield from waiting.values()
    if subagents:
        for subagent in subagent_paths(path):
            yield from read_steps(subagent)


def _place_of(record: Record, last: Place) -> Place:
    return Place(
        session=record.text("sessionId") or last.session,
        uuid=record.uuid,
        at=record.at or last.at,
        cwd=record.text("cwd") or last.cwd,
        agent=(record.text("agentId") or "subagent") if record.row.get("isSidechain") else "",
        permission_mode=record.text("permissionMode") or last.permission_mode,
    )


def _describe(path: Path) -> Transcript | None:
    try:
        status = path.stat()
        for record in islice(read_records(path), _ROWS_READ_FOR_A_TITLE):
            if record.kind in ("prompt", "summary", "reply"):
                title = one_line(redact(Message("user", record.blocks).text), 80)
                cwd = record.text("cwd")
                return Transcript(path, path.stem, title, cwd, status.st_mtime, status.st_size)
    except OSError:
        pass  # Claude Code removes old transcripts while we list them.
    return None
