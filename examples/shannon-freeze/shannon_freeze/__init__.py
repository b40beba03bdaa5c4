"""A release freeze: while the project has a FREEZE file, nothing is released.

It uses each kind of extension once. What only the harness needs is in `harness`, which the hook
never imports.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from shannon.api import (
    Check,
    Hit,
    Outcome,
    Plugin,
    Run,
    Scene,
    Source,
    Span,
    ToolProposed,
    UserError,
    Verdict,
)

if TYPE_CHECKING:
    import click

    from shannon.api import App, Backend, Tool, Typed

HERE = Path(__file__).parent
RELEASES = {("shipit", "release"), ("npm", "publish"), ("git", "push")}


def register(plugin: Plugin) -> None:
    plugin.on(ToolProposed, stop_releases, name="freeze", fails_to_ask=True)
    plugin.add_programs(HERE / "programs.toml")
    plugin.add_check(LongLines)
    plugin.add_command("freeze", freeze_command)
    plugin.add_harness_command("freeze", say_status)
    plugin.add_tool(status_tool)
    plugin.add_backend("frozen", frozen_backend)
    plugin.add_theme("frost", HERE / "frost.toml")


def status(root: Path) -> str:
    file = root / "FREEZE"
    return f"Frozen: {file.read_text(errors='replace').strip()}" if file.is_file() else ""


def stop_releases(event: ToolProposed, scene: Scene) -> Outcome | None:
    runs = [effect for effect in scene.effects if isinstance(effect, Run)]
    releases = any((run.program, *run.words[:1]) in RELEASES for run in runs)
    if releases and (reason := status(scene.project.root)):
        return Outcome(Verdict.DENY, reason)
    return None


class LongLines(Check):
    """In a decision: `forbid: {lines-over: [120]}`."""

    kind = "lines-over"

    def __init__(self, value: str) -> None:
        if not value.isdecimal():
            raise UserError(f"{value!r} is not a length.", fix="Give a whole number.")
        super().__init__(value)

    def find(self, source: Source, span: Span) -> Iterator[Hit]:
        for line in re.compile(".+").finditer(source.text, *span):
            if len(line[0]) > int(self.value):
                yield Hit(*line.span())


def freeze_command() -> click.Command:
    import click

    @click.command()
    @click.argument("reason")
    def freeze(reason: str) -> None:
        """Stop releases from this folder until its FREEZE file is deleted."""
        Path("FREEZE").write_text(reason + "\n")
        click.echo(status(Path.cwd()))

    return freeze


def say_status(app: App, typed: Typed) -> None:
    """Say whether releases are frozen."""
    app.say(status(app.project.root) or "Not frozen.")


def status_tool() -> Tool:
    from shannon_freeze.harness import STATUS_TOOL

    return STATUS_TOOL


def frozen_backend() -> Backend:
    from shannon_freeze.harness import FrozenBackend

    return FrozenBackend()
