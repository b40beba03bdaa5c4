"""Learn the harness by doing, offline and in a throwaway folder."""

import sys

import click


@click.command("tutor")
@click.argument("lesson", type=click.IntRange(min=1), default=1)
def command(lesson: int) -> None:
    """Hands-on lessons that need no Vim and no model, and leave nothing behind.

    LESSON is the number of the one to start with.
    """
    from shannon.tui.tutor.playground import run_tutor

    sys.exit(run_tutor(lesson))
