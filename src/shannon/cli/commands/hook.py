"""Answer one Claude Code hook payload from standard input."""

import click

from shannon.claude import client


@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--part", default="", metavar="N/M", help="Which of an event's M handlers this is.")
def command(part: str) -> None:
    """Answer one Claude Code hook payload from standard input. Always exits with 0."""
    client.main(part)
