"""Serve the memory to an MCP client, on standard input and output."""

import click

from shannon.claude import mcp_relay


@click.command("mcp", help=__doc__)
@click.option("--idle", is_flag=True, hidden=True)
def command(idle: bool) -> None:
    mcp_relay.main(idle)
