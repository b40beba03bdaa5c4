"""Prints docs/reference.md from the commands and options themselves."""

import json
from collections.abc import Iterator
from itertools import groupby

import click

from shannon.cli.main import shannon
from shannon.core.options import all_options

OPENING = """# Commands and options

Written by `make reference`. `--help` says more of each command, and `shannon completion` prints the
completion script for bash, zsh or fish.

## Commands

| Command | Flags | Does |
|---|---|---|"""
OPTIONS = """
## Options

`shannon config set KEY VALUE` writes to `~/.config/shannon/config.toml`. A trusted project's
`.shannon/config.toml` comes on top of that, and then the environment."""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("<", "&lt;")


def code(text: str) -> str:
    return "`{}`".format(text.replace("|", "\\|"))


def command_rows(command: click.Command, context: click.Context) -> Iterator[str]:
    is_group = isinstance(command, click.Group)
    if context.parent and (not is_group or command.invoke_without_command):
        arguments = [
            p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)
        ]
        options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
        flags = " ".join(code(flag) for p in options for flag in (*p.opts, *p.secondary_opts))
        usage = " ".join([*context.command_path.split()[1:], *arguments])
        summary = (command.help or "").strip().partition("\n\n")[0]
        yield f"| {code(usage)} | {flags} | {cell(summary)} |"
    for name in command.list_commands(context) if is_group else ():
        if not (inner := command.get_command(context, name)).hidden:
            yield from command_rows(inner, click.Context(inner, context, info_name=name))


def option_rows() -> Iterator[str]:
    for section, options in groupby(all_options().values(), lambda o: o.key.partition(".")[0]):
        yield f"\n### {section}\n\n| Key | Default | Meaning |\n|---|---|---|"
        for option in options:
            choices = f" One of {', '.join(option.choices)}." if option.choices else ""
            variable = f" Also ${option.env}." if option.env else ""
            default = code(json.dumps(option.default, ensure_ascii=False))
            yield f"| `{option.key}` | {default} | {cell(option.help + choices + variable)} |"


print(OPENING, *command_rows(shannon, click.Context(shannon, info_name="shannon")), sep="\n")
print(OPTIONS, *option_rows(), sep="\n")
