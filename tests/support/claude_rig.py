"""The real Claude Code, run against a scripted Messages API on loopback."""

from __future__ import annotations

import contextlib
import json
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal

# `make test` installs it. A `claude` on PATH is never used: it may be logged in.
CLAUDE = Path(__file__).parents[2] / ".cache/claude/node_modules/.bin/claude"

Json = dict[str, Any]
Kind = Literal["main", "subagent", "compact", "side"]

SUMMARY = "<summary>Scripted summary of the work so far.</summary>"
# Wording and markers observed in Claude Code 2.1.358; recheck after an upgrade.
COMPACT_MARK = "create a detailed summary of"
SUBAGENT_MARK = "cc_is_subagent=true"


@dataclass(frozen=True)
class Text:
    """The model says something. A large `input_tokens` provokes auto-compaction."""

    text: str
    input_tokens: int = 100


@dataclass(frozen=True)
class Tool:
    """The model calls a tool."""

    name: str
    input: Json
    input_tokens: int = 100


@dataclass(frozen=True)
class Request:
    """One request to the Messages API, as the model would have received it."""

    kind: Kind
    body: Json

    def text(self) -> str:
        """Every string in the system prompt and the messages, unescaped."""
        return "\n".join(_strings([self.body.get("system"), self.body["messages"]]))


@dataclass(frozen=True)
class ToolResult:
    """What the model was told about one tool call."""

    name: str
    text: str
    is_error: bool


# One turn: a block, several blocks (parallel calls), or a function of the request.
Reply = Text | Tool | Sequence[Text | Tool] | Callable[[Request], Text | Tool]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def classify(body: Json) -> Kind:
    """Tell the agent loop from compaction, subagents and side calls."""
    turns = [m for m in body["messages"] if m["role"] == "user"]
    if any(COMPACT_MARK in s for s in _strings(turns[-1:])):
        return "compact"
    # Titles and prompt hooks carry neither; a loop run with `--tools ""` still thinks.
    if not body.get("tools") and body.get("thinking", {}).get("type") in (None, "disabled"):
        return "side"
    system = "".join(_strings(body.get("system")))
    return "subagent" if SUBAGENT_MARK in system else "main"


def _message(model: str, blocks: Sequence[Text | Tool]) -> Json:
    content = [
        {"type": "text", "text": b.text}
        if isinstance(b, Text)
        else {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex[:20]}",
            "name": b.name,
            "input": b.input,
        }
        for b in blocks
    ]
    calls = any(isinstance(b, Tool) for b in blocks)
    return {
        "id": f"msg_{uuid.uuid4().hex[:20]}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_sequence": None,
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": blocks[0].input_tokens, "output_tokens": 10},
    }


def _events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": message["usage"]}
    yield {"type": "message_stop"}


class MockApi:
    """Context manager serving the scripts; a spent script answers "done"."""

    def __init__(self, script: Sequence[Reply] = (), subagent: Sequence[Reply] = ()) -> None:
        self.requests: list[Request] = []
        self._scripts = {"main": iter(script), "subagent": iter(subagent)}
        self._lock = threading.Lock()
        api = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                raw = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, mime, text = api._answer(self.path.partition("?")[0], raw)
                self.send_response(status)
                self.send_header("content-type", mime)
                self.send_header("content-length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, format: str, *args: object) -> None:
                """Stay quiet."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> MockApi:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path: str, raw: bytes) -> tuple[int, str, str]:
        if path == "/v1/messages/count_tokens":
            return 200, "application/json", json.dumps({"input_tokens": len(raw) // 4})
        if path != "/v1/messages":
            return 404, "application/json", "{}"
        body = json.loads(raw)
        request = Request(classify(body), body)
        fallback = Text(SUMMARY if request.kind == "compact" else "done")
        with self._lock:
            self.requests.append(request)
            reply = next(self._scripts.get(request.kind, iter(())), fallback)
        if callable(reply):
            reply = reply(request)
        message = _message(body["model"], [reply] if isinstance(reply, (Text, Tool)) else reply)
        if not body.get("stream"):
            return 200, "application/json", json.dumps(message)
        frames = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(message))
        return 200, "text/event-stream", "".join(frames)


@dataclass(frozen=True)
class Run:
    """The outcome of one `claude -p` process."""

    requests: list[Request] = field(repr=False)
    stdout: str
    stderr: str
    returncode: int

    @property
    def main(self) -> list[Request]:
        """Main-loop requests; number N was answered by script entry N."""
        return [r for r in self.requests if r.kind == "main"]

    def reached_model(self, text: str) -> bool:
        """Whether any request, of any kind, held `text`."""
        return any(text in r.text() for r in self.requests)

    def first_seen(self, text: str) -> int | None:
        """Index of the first main-loop request that held `text`."""
        return next((i for i, r in enumerate(self.main) if text in r.text()), None)

    def results(self) -> list[ToolResult]:
        """Tool results sent to the main-loop model, oldest first."""
        names: dict[str, str] = {}
        found: dict[str, ToolResult] = {}
        for message in (m for r in self.main for m in r.body["messages"]):
            for block in message["content"] if isinstance(message["content"], list) else ():
                if block["type"] == "tool_use":
                    names[block["id"]] = block["name"]
                elif block["type"] == "tool_result":
                    key, content = block["tool_use_id"], block.get("content", "")
                    if not isinstance(content, str):
                        content = "\n".join(part.get("text", "") for part in content)
                    result = ToolResult(names[key], content, bool(block.get("is_error")))
                    found.setdefault(key, result)
        return list(found.values())


def claude_env(api: MockApi, home: Path) -> dict[str, str]:
    """The whole environment of a test run: nothing is inherited."""
    return {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "ANTHROPIC_BASE_URL": api.url,
        "ANTHROPIC_API_KEY": "made-up-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def run_claude(
    cwd: Path,
    prompt: str,
    script: Sequence[Reply] = (),
    args: Sequence[str] = (),
    *,
    subagent: Sequence[Reply] = (),
    home: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 180,
) -> Run:
    """Run `claude -p` once, with `prompt` on stdin.

    HOME is thrown away unless `home` is given; give the same one twice to resume
    a session or to read transcripts from `home/.claude/projects`.
    """
    with (
        MockApi(script, subagent) as api,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            [str(CLAUDE), "-p", *args],
            cwd=cwd,
            env={**claude_env(api, home or Path(scratch)), **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process,
    ):
        try:
            stdout, stderr = process.communicate(prompt, timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # SIGKILL at once would orphan its background shells
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            raise
    return Run(api.requests, stdout, stderr, process.returncode)
