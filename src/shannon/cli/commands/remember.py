"""Keep a note, for this project or for all."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime

import click

from shannon.cli.console import ProseCommand, json_option, read_stdin, warn
from shannon.cli.notes import report_kept
from shannon.core.project import find_project
from shannon.notes.format import split_header
from shannon.notes.writing import Draft, keep_note


def note_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        json_option,
        click.option("--replace", is_flag=True, help="Replace the note that has this id."),
        click.option("--hold", is_flag=True, help="Stop the action once, to show the note first."),
        click.option("--when", multiple=True, metavar="TRIGGER", help="Remind at this action."),
        click.option("--pin", is_flag=True, help="Always put it in the briefing."),
        click.option("--type", "kind", default="", help="Such as feedback, user or reference."),
        click.option("--description", default="", help="One line that carries the recipe."),
        click.option("--id", "--name", "note_id", default="", help="Default: its first words."),
        click.option("--global", "-g", "everywhere", is_flag=True, help="For every project."),
        click.argument("text", nargs=-1),
    ):
        function = option(function)
    return function


def remember(
    text: tuple[str, ...],
    everywhere: bool,
    note_id: str,
    description: str,
    kind: str,
    pin: bool,
    when: tuple[str, ...],
    hold: bool,
    replace: bool,
    as_json: bool,
) -> None:
    """Keep TEXT, or standard input, as a note for this project.

    \b
        shannon remember "Run tests with make check, never pytest directly."
        shannon remember --global --when "git push" --hold "Ask before pushing."
    """
    if when:
        from shannon.effects.notation import parse_trigger

        for trigger in when:
            parse_trigger(trigger)
    piped = text == ("-",) or (not text and not sys.stdin.isatty())
    header = {
        "description": description,
        "type": kind,
        "pinned": pin,
        "when": list(when),
        "hold": hold,
        "at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    draft = _with_own_header(Draft(read_stdin() if piped else " ".join(text), note_id, header))
    kept = keep_note(draft, None if everywhere else find_project(), replace=replace)
    report_kept(kept, as_json)
    if hold and not kept.note.when:
        warn("--hold has no action to stop. Name one with --when.")


def _with_own_header(draft: Draft) -> Draft:
    """A whole note file may be piped in. Options win over its header."""
    own, body, problem = split_header(draft.text.replace("\r\n", "\n"))
    if problem or not own:
        return draft
    header = {**own, **{key: value for key, value in draft.header.items() if value}}
    header["at"] = own.get("at") or header["at"]
    named = own.get("id") or own.get("name")
    text = body.strip() or str(own.get("description", ""))
    return Draft(text, draft.id or (named if isinstance(named, str) else ""), header)


command = click.command("remember", cls=ProseCommand)(note_options(remember))
