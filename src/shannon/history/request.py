"""From any path through the graph to messages that an API accepts.

Stored turns may be cut short, edited or reordered, so validity is made here, in one place.
The result for a path starts with the result for its beginning, which keeps prompt caches warm.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from shannon.history.messages import (
    Block,
    Context,
    Image,
    Message,
    Role,
    Text,
    Thinking,
    ToolResult,
    ToolUse,
)
from shannon.history.model import FAILED, Turn

NO_RESULT = "The call was interrupted, and its result is unknown."
_OPENING = Context("The conversation goes on from here.", "history")
_SUMMARY_HEADINGS = {
    "compaction": "The conversation so far was compacted into this summary.",
    "summary": "This summary stands for a part of the conversation.",
}
_NOT_IN_ID = re.compile(r"[^A-Za-z0-9_-]")


def in_context(path: Sequence[Turn]) -> list[Turn]:
    """The turns that the model sees, in the order in which it sees them."""
    for place in range(len(path) - 1, -1, -1):
        if (keep := path[place].keep) is not None:
            kept = [turn for turn in path[max(0, place - keep) : place] if turn.keep is None]
            return [path[place], *(replace(turn, moved=True) for turn in kept), *path[place + 1 :]]
    return list(path)


def build_messages(turns: Sequence[Turn], model: str = "") -> list[Message]:
    """Roles alternate from `user`; each call has a unique id and one result, straight after it.

    Thinking is kept only where its signature holds: same model, same turns before it.
    """
    builder = _Builder()
    for turn in turns:
        signed = not turn.moved and bool(model) and turn.model == model
        for message in _sendable(turn):
            if message.role == "assistant":
                builder.add_reply(message.blocks, signed)
            elif message.role == "user":
                builder.add_input(message.blocks)
        builder.answer_open_calls()
    return builder.messages()


def _sendable(turn: Turn) -> Iterator[Message]:
    if heading := _SUMMARY_HEADINGS.get(turn.kind):
        yield Message("user", (Context(heading, "history"),))
    unanswered = turn.stop_reason == FAILED and all(m.role != "assistant" for m in turn.messages)
    for message in turn.messages:
        if unanswered:
            # The prompt will be sent again, but the ledger counts its notes as shown.
            yield Message(message.role, tuple(b for b in message.blocks if isinstance(b, Context)))
        else:
            yield message


class _Builder:
    def __init__(self) -> None:
        self._messages: list[tuple[Role, list[Block]]] = []
        self._used_ids: set[str] = set()
        self._open_calls: list[tuple[str, str]] = []
        """Each call's id as stored, and as sent."""

    def add_reply(self, blocks: Sequence[Block], signed: bool) -> None:
        if self._messages and self._messages[-1][0] == "user":
            self.answer_open_calls()
        follows_reply = bool(self._messages) and self._messages[-1][0] == "assistant"
        kept: list[Block] = []
        for block in blocks:
            if isinstance(block, Thinking):
                if signed and block.signature and not follows_reply:
                    kept.append(block)
            elif isinstance(block, Text) and block.text.strip():
                kept.append(block)
            elif isinstance(block, ToolUse):
                kept.append(self._open(block))
        while kept and isinstance(kept[-1], Thinking):
            kept.pop()  # A reply may not end in thinking.
        if kept and not self._messages:
            self._extend("user", [_OPENING])
        self._extend("assistant", kept)

    def add_input(self, blocks: Sequence[Block]) -> None:
        kept: list[Block] = []
        for block in blocks:
            if isinstance(block, ToolResult):
                kept.extend(self._close(block))
            elif isinstance(block, Image) or (
                isinstance(block, Text | Context) and block.text.strip()
            ):
                kept.append(block)
        self._extend("user", kept)

    def answer_open_calls(self) -> None:
        calls, self._open_calls = self._open_calls, []
        self._extend("user", [ToolResult(sent, NO_RESULT, failed=True) for _, sent in calls])

    def messages(self) -> list[Message]:
        return [
            Message(role, tuple(sorted(blocks, key=lambda b: not isinstance(b, ToolResult))))
            for role, blocks in self._messages
        ]

    def _open(self, call: ToolUse) -> ToolUse:
        # A turn may be picked twice, and some servers number their calls from 0 in each reply.
        sent = _NOT_IN_ID.sub("_", call.id) or "call"
        while sent in self._used_ids:
            sent = f"{sent}_{len(self._used_ids)}"
        self._used_ids.add(sent)
        self._open_calls.append((call.id, sent))
        return call if sent == call.id else replace(call, id=sent)

    def _close(self, result: ToolResult) -> list[Block]:
        for place, (stored, sent) in enumerate(self._open_calls):
            if stored == result.call_id:
                del self._open_calls[place]
                text = result.text or ("The call failed." if result.failed else "")
                return [ToolResult(sent, text, result.failed, result.images)]
        if not result.text.strip():
            return []
        return [Context(f"Result of an earlier tool call:\n{result.text}", "history")]

    def _extend(self, role: Role, blocks: list[Block]) -> None:
        if self._messages and self._messages[-1][0] == role:
            self._messages[-1][1].extend(blocks)
        elif blocks:
            self._messages.append((role, blocks))
