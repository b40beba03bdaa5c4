"""List, show, change, forget and restore notes."""

import click

from shannon.cli.memory import notes

command = click.Group("memory", commands=[*notes.COMMANDS], help=__doc__)
