"""List, show, change, forget and restore notes."""

from importlib import import_module
from pathlib import Path

import click

from shannon.cli import memory

command = click.Group("memory", help=__doc__)
for file in sorted(Path(memory.__file__).parent.glob("[a-z]*.py")):
    for subcommand in import_module(f"{memory.__name__}.{file.stem}").COMMANDS:
        command.add_command(subcommand)
