"""What `shannon doctor` looks at. Each module has `check(fix: bool) -> Iterable[Finding]`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    status: Literal["ok", "note", "fault"]
    """Only a fault makes the doctor exit with 1."""
    subject: str
    text: str
    fix: str = ""
