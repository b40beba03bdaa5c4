"""Check the pending changes against the project's decisions."""

from functools import partial

import click

from shannon.cli.console import json_option
from shannon.cli.findings import format_option, mode_option, run_checks
from shannon.guard.decisions.review import review


@click.command()
@click.option("--staged", is_flag=True, help="Check what is staged, not the work tree.")
@click.option("--base", default="", metavar="REF", help="Check everything since forking from REF.")
@format_option
@json_option
@mode_option
def command(staged: bool, base: str, form: str, as_json: bool, mode: str | None) -> None:
    """Check what the uncommitted changes introduce. Old violations do not count.

    Exits with 1 if a decision is broken, and with 2 if the check could not be made.
    """
    run_checks(partial(review, base=base, staged=staged), "json" if as_json else form, mode)
