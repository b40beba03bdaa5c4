"""Whether every plugin loads."""

from collections.abc import Iterator

from shannon.cli.checks import Finding
from shannon.core.project import find_project
from shannon.engine.plugins import load_plugins


def check(fix: bool) -> Iterator[Finding]:
    for plugin in load_plugins(find_project()):
        if plugin.problem:
            yield Finding("fault", "plugins", plugin.error.problem, plugin.error.fix)
        else:
            yield Finding("ok", "plugins", plugin.name)
