"""A tool call's input, which models stream as JSON text."""

import json

from shannon.history.messages import Json

UNREADABLE = "unreadable_arguments"


def parse_arguments(text: str) -> Json:
    """Text that is not a JSON object is kept under `UNREADABLE`, and such a call never runs."""
    try:
        parsed = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {UNREADABLE: text}
