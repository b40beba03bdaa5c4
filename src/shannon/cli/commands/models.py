"""List a backend's models."""

import asyncio
from dataclasses import asdict

import click

from shannon.agent.harness import Harness
from shannon.agent.models import ModelInfo
from shannon.cli.console import json_option, say_json, say_table


@click.command()
@click.option("--backend", metavar="NAME", help="Default: the one that `shannon` would use.")
@json_option
def command(backend: str | None, as_json: bool) -> None:
    """Ask a backend which models it has."""
    models = asyncio.run(_models(backend or ""))
    if as_json:
        say_json([asdict(model) for model in models])
        return
    say_table(
        (
            model.id,
            "" if model.name == model.id else model.name,
            f"{model.context_window:,} tokens" if model.context_window else "",
        )
        for model in models
    )


async def _models(backend: str) -> list[ModelInfo]:
    harness = Harness(resident=False)
    try:
        return await harness.models(backend)
    finally:
        await harness.close()
