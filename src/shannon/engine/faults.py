"""A bounded log of what went wrong, for `shannon doctor`."""

import json
import time
import traceback
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from shannon.core.errors import UserError
from shannon.core.files import private_dir
from shannon.core.paths import data_dir
from shannon.core.text import one_line
from shannon.vault.redact import redact

MAX_BYTES = 128_000


@dataclass(frozen=True, slots=True)
class Fault:
    at: float
    part: str
    message: str
    place: str
    version: int = 1


def _logs() -> tuple[Path, Path]:
    return data_dir() / "faults.1.log", data_dir() / "faults.log"


def record_fault(part: str, error: BaseException) -> str:
    """Returns the message. Never raises: the fault may be a full disk."""
    described = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    message = one_line(redact(described), 400)
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    place = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    older, current = _logs()
    with suppress(OSError):
        private_dir(current.parent)
        if current.exists() and current.stat().st_size > MAX_BYTES:
            current.replace(older)
        current.touch(mode=0o600)
        with current.open("a", encoding="utf-8") as log:
            log.write(json.dumps(asdict(Fault(time.time(), part, message, place))) + "\n")
    return message


def read_faults() -> list[Fault]:
    faults = []
    for log in filter(Path.exists, _logs()):
        for line in log.read_text(encoding="utf-8", errors="replace").splitlines():
            with suppress(ValueError, TypeError):  # A line cut short by a full disk.
                faults.append(Fault(**json.loads(line)))
    return faults


def clear_faults() -> None:
    for log in _logs():
        log.unlink(missing_ok=True)
