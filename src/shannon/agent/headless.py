"""Events and results as JSON, for scripts."""

import re
from dataclasses import asdict
from typing import Any

from shannon.agent.events import COST_LIMIT, TURN_LIMIT, AgentEvent, Result, TurnEnded
from shannon.history.model import FAILED, INTERRUPTED

VERSION = 1
_EXIT_STATUSES = {
    "end_turn": 0,
    FAILED: 1,
    TURN_LIMIT: 3,
    COST_LIMIT: 3,
    INTERRUPTED: 130,
}
_INCOMPLETE = 4


def exit_status(result: Result) -> int:
    return _EXIT_STATUSES.get(result.stop_reason, _INCOMPLETE)


def result_record(result: Result) -> dict[str, Any]:
    return {"type": "result", "version": VERSION, **asdict(result)}


def event_record(event: AgentEvent) -> dict[str, Any]:
    name = re.sub(r"(?<=.)([A-Z])", r"_\1", type(event).__name__).lower()
    if isinstance(event, TurnEnded):
        return {"type": name, "stop_reason": event.result.stop_reason}
    return {"type": name, **asdict(event)}
