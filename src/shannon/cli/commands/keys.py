"""Run vim keys on a text, without a screen."""

import click

from shannon.cli import console
from shannon.core.errors import UserError
from shannon.editor.buffer import Buffer
from shannon.editor.editor import Editor
from shannon.editor.model import Position


def answer(request: console.Record) -> console.Record:
    editor = Editor(Buffer(console.field(request, "text", str)))
    cursor = console.field(request, "cursor", list, [0, 0])
    if len(cursor) != 2 or not all(type(part) is int and part >= 0 for part in cursor):
        raise UserError('"cursor" is not a place.', fix="Give [row, column], counting from 0.")
    editor.move_to(Position(*cursor))
    editor.type(console.field(request, "keys", str))
    register = editor.shared.registers.get('"')
    return {
        "text": editor.buffer.text,
        "cursor": list(editor.cursor),
        "register": register.text if register else "",
    }


@click.command()
@click.argument("keys", required=False)
@click.option("--batch", is_flag=True, help='Answer JSON lines of {"text", "cursor", "keys"}.')
@console.json_option
def command(keys: str | None, batch: bool, as_json: bool) -> None:
    """Type KEYS, in vim notation, into the text on standard input and print the result.

    Example: echo 'one two' | shannon keys 'cwthree<Esc>'
    """
    if batch == (keys is not None):
        raise click.UsageError("Give either KEYS or --batch.")
    if batch:
        console.run_batch(answer)
        return
    result = answer({"text": console.read_stdin().removesuffix("\n"), "keys": keys})
    if as_json:
        console.say_json(result)
    else:
        console.say(result["text"])
