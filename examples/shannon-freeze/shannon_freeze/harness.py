"""A tool, and a backend with no model behind it that calls the tool and reports the result."""

from collections.abc import Sequence
from uuid import uuid4

from shannon.api import (
    Backend,
    Config,
    Invocation,
    Json,
    Message,
    ModelInfo,
    Output,
    Reply,
    Setting,
    Sink,
    TextDelta,
    Tool,
    ToolResult,
    ToolUse,
    assistant,
)
from shannon_freeze import status


async def _report(invocation: Invocation) -> Output:
    return Output(status(invocation.turn.project.root) or "Not frozen.")


STATUS_TOOL = Tool(
    "FreezeStatus", "Says whether releases are frozen.", {"type": "object"}, _report, writes=False
)


class FrozenBackend(Backend):
    async def models(self, config: Config) -> list[ModelInfo]:
        return [ModelInfo("frozen")]

    def body(self, envelope: Json, messages: Sequence[Message]) -> Json:
        return {**envelope, "messages": [message.text for message in messages]}

    async def reply(self, setting: Setting, messages: Sequence[Message], sink: Sink) -> Reply:
        for block in messages[-1].blocks:
            if isinstance(block, ToolResult):
                sink(TextDelta(block.text))
                return Reply(assistant(block.text))
        return Reply(assistant(ToolUse(uuid4().hex, STATUS_TOOL.name, {})), "tool_use")
