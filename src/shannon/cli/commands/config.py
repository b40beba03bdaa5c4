"""Show and change options."""

import json

import click

from shannon.cli.console import (
    edit_file,
    json_option,
    require_editor,
    say,
    say_json,
    say_table,
    warn,
)
from shannon.core.config import VERSION, load_config, set_user_option, user_config_file
from shannon.core.files import write_atomic
from shannon.core.options import all_options, find_option
from shannon.core.project import find_project
from shannon.core.text import one_line

command = click.Group("config", help=__doc__)


def _spelled(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="Also those at their defaults.")
@json_option
def list_options(everything: bool, as_json: bool) -> None:
    """List the options that you changed, and where."""
    config = load_config(find_project())
    keys = [key for key in all_options() if everything or config.source(key) != "default"]
    if as_json:
        say_json({key: {"value": config.value(key), "source": config.source(key)} for key in keys})
    elif keys:
        say_table((k, one_line(_spelled(config.value(k)), 40), config.source(k)) for k in keys)
    else:
        say("Every option is at its default. --all lists them.")
    for problem in config.problems:
        warn(problem)


@command.command()
@click.argument("key")
@json_option
def get(key: str, as_json: bool) -> None:
    """Print one option's value, where it comes from and what it means."""
    option, config = find_option(key), load_config(find_project())
    if as_json:
        say_json(config.value(option.key))
        return
    say(f"{option.key} = {_spelled(config.value(option.key))}  ({config.source(option.key)})")
    say(option.help, dim=True)


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def set_option(key: str, value: str) -> None:
    """Keep a value in your config file."""
    option = find_option(key)
    set_user_option(key, value)
    say(f"{option.key} = {_spelled(option.accept(value))}")


@command.command()
@click.argument("key")
def unset(key: str) -> None:
    """Go back to an option's default."""
    option = find_option(key)
    set_user_option(key, None)
    say(f"{option.key} = {_spelled(option.default)}  (default)")


@command.command()
def edit() -> None:
    """Open your config file in $VISUAL or $EDITOR, and check it afterwards."""
    require_editor("Use `shannon config set`.")
    if not user_config_file().exists():
        write_atomic(user_config_file(), f"version = {VERSION}\n")
    edit_file(user_config_file())
    for problem in load_config().problems:
        warn(problem)
