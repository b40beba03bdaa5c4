"""The sandbox works, if it is switched on."""

from collections.abc import Iterator

from shannon.cli.checks import Finding
from shannon.core.config import load_config
from shannon.core.project import find_project


def check(fix: bool) -> Iterator[Finding]:
    if not load_config(find_project()).flag("sandbox.enabled"):
        return
    from shannon.guard.sandbox.launch import why_unavailable

    if reason := why_unavailable():
        advice = "On Linux, install bubblewrap and permit user namespaces."
        yield Finding("fault", "sandbox", f"Not available, so commands ask: {reason}.", advice)
    else:
        yield Finding("ok", "sandbox", "a test command could write only where it was allowed")
