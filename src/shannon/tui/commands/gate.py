"""Answering asks, and the gate's rules in a running session."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Literal

from shannon.core.errors import UserError
from shannon.core.paths import shorten
from shannon.core.project import Project, find_project
from shannon.core.trust import set_trusted
from shannon.tui.asks import Ask
from shannon.tui.commands.buffers import buffer_names
from shannon.tui.commands.quitting import accept_form
from shannon.tui.registry import Pressed, Typed, command, key
from shannon.tui.text.line import Line, styled
from shannon.tui.views.decision import piece_lines
from shannon.tui.views.page import FormView, PageView

if TYPE_CHECKING:
    from shannon.tui.app import App


class RuleForm(FormView):
    kind = "rule"

    def __init__(self, app: App, ask: Ask) -> None:
        hints = (("Enter", "keep"), ("gp", "for this project"), ("gs", "for this run"))
        text = "\n".join(ask.question.rules)
        super().__init__(app, "Rules to add", text, self._keep, hints=hints, compact=True)
        self.ask = ask
        self.scope: Literal["user", "project", "session"] = "user"

    def _keep(self, text: str) -> None:
        from shannon.agent.asking import AddRule
        from shannon.effects.notation import parse_rule

        scope, self.scope = self.scope, "user"
        rules = tuple(filter(None, map(str.strip, text.split("\n"))))
        if not rules:
            raise UserError("There is no rule to add.", fix="Write one, or cancel with <C-c>.")
        for rule in rules:
            parse_rule(rule)
        self.app.asks.settle(self.ask, AddRule(rules, scope))


@command("decide", usage="[buffer]", complete=buffer_names)
def decide(app: App, typed: Typed) -> None:
    """Go to the call that waits, or to the first one of a buffer."""
    chat = app.find_chat(typed.argument) if typed.argument else None
    app.asks.place()
    waiting = [ask for ask in app.asks.waiting if chat in (None, ask.chat)]
    if not waiting:
        raise UserError("No call is waiting.", fix="")
    shown = app.asks.pane if app.asks.view.ask in waiting else None
    app.focus(shown or app.asks.show(waiting[0]))


@key("<C-g>", modes="ni")
def go_to_ask(app: App, pressed: Pressed) -> None:
    """As :decide."""
    decide(app, Typed())


@key("a", view="decision")
def allow_once(app: App, pressed: Pressed) -> None:
    """Run the call, this once."""
    from shannon.agent.asking import Allow

    app.asks.settle(app.asks.answerable(), Allow())


@key("d", "q", view="decision")
def deny_call(app: App, pressed: Pressed) -> None:
    """Refuse the call."""
    app.asks.deny()


@key("D", view="decision")
def deny_with_reason(app: App, pressed: Pressed) -> None:
    """Refuse the call, and tell the agent why."""
    from shannon.agent.asking import Deny

    ask = app.asks.answerable()
    form = FormView(
        app,
        "Why not?",
        "",
        lambda reason: app.asks.settle(ask, Deny(reason.strip())),
        hints=(("Esc Enter", "deny"),),
        compact=True,
    )
    app.open_view(form, app.tab.focused)
    form.editor.feed("i")


@key("e", view="decision")
def edit_call(app: App, pressed: Pressed) -> None:
    """Edit the command, or another tool's input. The result passes through the gate again."""
    from shannon.agent.asking import Amend

    ask = app.asks.answerable()
    call = ask.question.call
    shell = call.name == "Bash"

    def accept(text: str) -> None:
        if not text.strip():
            raise UserError("Nothing is left to run.", fix="Cancel with <C-c>, then deny with d.")
        app.asks.settle(ask, Amend({**call.input, "command": text} if shell else _object(text)))

    text = call.text("command") if shell else json.dumps(call.input, indent=2, ensure_ascii=False)
    language, hints = "bash" if shell else "json", (("Enter", "run this instead"),)
    form = FormView(
        app, "Edit the call", text, accept, language=language, hints=hints, compact=True
    )
    app.open_view(form, app.tab.focused)


def _object(text: str) -> dict[str, object]:
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"That is not JSON: {error}.", fix="Correct it.") from error
    if not isinstance(parsed, dict):
        raise UserError("A tool's input is a JSON object.", fix="Put it in braces.")
    return parsed


@key("A", view="decision")
def propose_rule(app: App, pressed: Pressed) -> None:
    """Propose the narrowest rule that allows the call, to edit before it is kept."""
    ask = app.asks.answerable()
    if not ask.question.rules:
        raise UserError("No rule can allow this call.", fix="Allow it once with a, or edit it.")
    app.open_view(RuleForm(app, ask), app.tab.focused)


@key("gp", "gs", view="rule")
def keep_rule_here(app: App, pressed: Pressed) -> None:
    """Keep the proposed rules in the project's file, or for this run only."""
    assert isinstance(app.focused, RuleForm)
    app.focused.scope = "project" if pressed.keys == "gp" else "session"
    accept_form(app, pressed)


@key("n", "N", view="decision")
def next_ask(app: App, pressed: Pressed) -> None:
    """Show the next or the previous call in the queue."""
    waiting, shown = app.asks.waiting, app.asks.view.ask
    if shown in waiting and len(waiting) > 1:
        step = 1 if pressed.keys == "n" else -1
        app.asks.show(waiting[(waiting.index(shown) + step) % len(waiting)])


@key("<C-c>", view="decision")
def keep_waiting(app: App, pressed: Pressed) -> None:
    """Nothing: an ask is answered only by its own keys."""
    app.say("d denies this call. From the prompt, Ctrl-C interrupts the turn.")


def _rules_changed(app: App, message: str) -> None:
    from shannon.agent.asking import AddRule

    for ask in list(app.asks.waiting):
        app.asks.settle(ask, AddRule((), "session"))  # The gate decides each of them again.
    app.say(message)


def _add_rule(verb: str, app: App, typed: Typed) -> None:
    from shannon.effects.notation import parse_rule
    from shannon.guard.gate.store import add_rule

    rule = f"{verb} {typed.argument}"
    parse_rule(rule)
    if typed.bang:
        add_rule(rule)
    elif rule not in app.rules:
        app.rules.append(rule)
    lasting = "Kept for good" if typed.bang else f"For this run (:{verb}! keeps it)"
    _rules_changed(app, f"{lasting}: {rule}")


def _remove_rule(verb: str, app: App, typed: Typed) -> None:
    from shannon.guard.gate.store import remove_rule

    rule = f"{verb} {typed.argument}"
    if rule in app.rules:
        app.rules.remove(rule)
    elif verb != "allow" and not typed.bang:
        raise UserError(f"This run added no `{rule}`.", fix="Add ! to remove a rule that you kept.")
    elif not remove_rule(rule):
        raise UserError(f"You have no rule `{rule}`.", fix=":rules says where each comes from.")
    _rules_changed(app, f"Removed: {rule}")


def _own_rules(verb: str, app: App, argument: str) -> Iterable[str]:
    before = f"{verb} {argument[: argument.rfind(' ') + 1]}"
    return [rule.removeprefix(before) for rule in app.rules if rule.startswith(before)]


@command("allow", usage="rule", bang=True)
def allow(app: App, typed: Typed) -> None:
    """Allow an action for this run, as in `:allow make *`. ! keeps the rule."""
    _add_rule("allow", app, typed)


@command("ask", usage="rule", bang=True)
def ask_first(app: App, typed: Typed) -> None:
    """Ask before an action, for this run. ! keeps the rule."""
    _add_rule("ask", app, typed)


@command("deny", usage="rule", bang=True)
def deny(app: App, typed: Typed) -> None:
    """Deny an action for this run. ! keeps the rule."""
    _add_rule("deny", app, typed)


@command("unallow", usage="rule", complete=partial(_own_rules, "allow"))
def unallow(app: App, typed: Typed) -> None:
    """Remove an allow rule, of this run or kept."""
    _remove_rule("allow", app, typed)


@command("unask", usage="rule", bang=True, complete=partial(_own_rules, "ask"))
def unask(app: App, typed: Typed) -> None:
    """Remove an ask rule of this run. ! also removes a kept one."""
    _remove_rule("ask", app, typed)


@command("undeny", usage="rule", bang=True, complete=partial(_own_rules, "deny"))
def undeny(app: App, typed: Typed) -> None:
    """Remove a deny rule of this run. ! also removes a kept one."""
    _remove_rule("deny", app, typed)


@command("rules", view=True)
def list_rules(app: App, typed: Typed) -> None:
    """List the gate's rules, and where each comes from."""
    from shannon.guard.gate.sources import load_gate

    def lines() -> list[Line]:
        gate = load_gate(app.project, tuple(app.rules))
        listed = [Line(str(problem), role="ui.error") for problem in gate.problems]
        for rule in gate.rules:
            verb, _, action = rule.text.partition(" ")
            listed.append(
                styled(
                    (f"{verb:<6}", f"decision.{rule.verdict!s}"),
                    f"{action:<40} ",
                    (rule.origin, "ui.muted"),
                    hang=6,
                )
            )
        return listed

    app.open_view(PageView(app, "rules", lines))


@command("analyze", usage="command", view=True)
def analyze(app: App, typed: Typed) -> None:
    """Show what the gate would decide for a shell command, piece by piece. Nothing runs."""
    from shannon.effects.reader import read_command
    from shannon.guard.gate.sources import load_gate
    from shannon.guard.gate.suggest import suggest_rules

    cwd = app.aimed.agent.cwd
    project = find_project(cwd)
    gate, effects = (
        load_gate(project, tuple(app.rules)),
        read_command(typed.argument, cwd, project.root),
    )
    ruling = gate.decide(effects)
    pieces = [
        (text, verdict, "; ".join(dict.fromkeys(f.why for f in found if f.verdict is verdict)))
        for text, verdict, found in ruling.pieces()
    ]
    lines = [styled(("$ ", "ui.key"), typed.argument, role="markup.block"), *piece_lines(pieces)]
    if rules := suggest_rules(gate, effects):
        lines += [Line(""), styled(("To allow it:", "ui.muted")), *(Line(f":{r}") for r in rules)]
    app.open_view(PageView(app, f"analyze: {ruling.verdict!s}", lambda: lines))


@command("tool", usage="command")
def run_tool(app: App, typed: Typed) -> None:
    """Run a shell command through the gate, as the agent would, with no model call."""
    app.aimed.take_up().run_tool("Bash", {"command": typed.argument})


def _project_at(app: App, argument: str) -> Project:
    folder = app.cwd / os.path.expanduser(argument)
    if not folder.is_dir():
        raise UserError(f"{argument} is not a folder.", fix="Name a project's folder, or none.")
    return find_project(folder)


@command("trust", usage="[folder]")
def trust(app: App, typed: Typed) -> None:
    """Let a project's config loosen rules and run code."""
    project = _project_at(app, typed.argument)

    def grant() -> None:
        set_trusted(project, True)
        app.reconfigure()
        _rules_changed(app, f"{shorten(project.main_root)} is trusted.")

    app.confirm(f"Let the files in {shorten(project.shared_dir)} loosen rules and run code?", grant)


@command("untrust", usage="[folder]")
def untrust(app: App, typed: Typed) -> None:
    """From now on, a project's config can only tighten."""
    project = _project_at(app, typed.argument)
    set_trusted(project, False)
    app.reconfigure()
    app.say(f"{shorten(project.main_root)} is not trusted.")
