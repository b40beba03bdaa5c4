"""List, search, reshape, import, export and lock conversations."""

import click

from shannon.cli.sessions import erasing, importing, reading, reshaping, rewinding


@click.group(
    "sessions",
    invoke_without_command=True,
    commands=[
        command
        for part in (reading, reshaping, rewinding, importing, erasing)
        for command in part.COMMANDS
    ],
)
@click.option("--json", "as_json", is_flag=True, help="List the sessions as JSON.")
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, search, reshape, import, export and lock conversations.

    A SESSION is a name, the start of an id, or `last`. A TURN is the start of an id that
    `shannon graph` shows, or SESSION:NUMBER, where -1 is the last turn.
    """
    if context.invoked_subcommand is None:
        context.invoke(reading.list_sessions, as_json=as_json)
