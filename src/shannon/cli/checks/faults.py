"""What went wrong lately, from the fault log."""

import time
from collections import Counter
from collections.abc import Iterator

from shannon.cli.checks import Finding
from shannon.engine.faults import clear_faults, read_faults

_SHOWN = 5


def check(fix: bool) -> Iterator[Finding]:
    faults = read_faults()
    times = Counter((fault.part, fault.message) for fault in faults)
    latest = {(fault.part, fault.message): fault for fault in faults}
    for key, fault in sorted(latest.items(), key=lambda item: -item[1].at)[:_SHOWN]:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(fault.at))
        text = f"{fault.part}, {times[key]}×, last at {when}: {fault.message} {fault.place}"
        yield Finding("note", "faults", text.strip())
    if not faults:
        yield Finding("ok", "faults", "none logged")
    elif fix:
        clear_faults()
