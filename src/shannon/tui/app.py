"""The running harness: its start and end, its frames, its messages and its background work."""

from __future__ import annotations

import asyncio
import os
import signal
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from shannon.core.config import Config, load_config, set_user_option
from shannon.core.errors import UserError
from shannon.core.options import all_options
from shannon.core.project import find_project
from shannon.editor.model import Options
from shannon.editor.shared import Shared
from shannon.tui.alerts import Alerts, alert_problems
from shannon.tui.asks import Asks
from shannon.tui.chat import Chat
from shannon.tui.choices import PARTS, Choices
from shannon.tui.input import Router
from shannon.tui.keymap import Keymap
from shannon.tui.plugins import add_commands, add_themes
from shannon.tui.registry import Work, is_private, load_tables, read_command
from shannon.tui.saved import Saved
from shannon.tui.screen import Screen
from shannon.tui.settings import Settings, located, merged
from shannon.tui.status import FORMAT_OPTIONS, read_format
from shannon.tui.terminal.device import Terminal
from shannon.tui.text.cells import Piece
from shannon.tui.text.code import LEXERS
from shannon.tui.text.line import TAB_STOP, Line
from shannon.tui.theme import Theme, colour_depth, load_theme
from shannon.tui.workspace import Workspace

if TYPE_CHECKING:
    from shannon.agent.harness import Harness

News = Literal["asking", "done", "failed"]
_FRAME_SECONDS = 1 / 30
_SPINNER_SECONDS = 0.1


class App(Workspace):
    harness: Harness
    """It exists once `ready`, which is always so inside an action."""

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.cwd = Path.cwd()
        self.project = find_project(self.cwd)
        self.options: dict[str, object] = {}
        """What `settings` comes to, shared with the agent."""
        self.settings, self.choices = Settings(), Choices(self)
        self.rules: list[str] = []
        """Gate rules for this run, shared by all conversations."""
        self.ready = self.stopping = False
        self.light_background = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
        self.message: Piece | None = None
        self.messages: deque[Piece] = deque(maxlen=500)
        self.watchers: list[Callable[[Chat, News], None]] = [Alerts(self).hear]
        self.banner: Callable[[], Sequence[Line]] = tuple
        """Lines above the panes."""
        self.shared = Shared()
        self.last_yank = ""
        self.editor_options = Options(tabstop=TAB_STOP)
        add_themes(self.project)
        self.reconfigure()
        self.input: Router = Router(self)
        self.screen, self.saved = Screen(self), Saved(self)
        self.asks: Asks = Asks(self)
        super().__init__()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopped = asyncio.Event()
        self._next_frame: asyncio.TimerHandle | None = None
        self._painted = 0.0

    def reconfigure(self) -> None:
        """Take up changes to the config files and to `settings`."""
        layers = self.settings.layers()
        self.config = config = Config(load_config(self.project).layers + layers)
        self.options.update(merged(layers))
        for key in self.options.keys() - merged(layers).keys():
            del self.options[key]
        self.keymap = Keymap(config)
        self.editor_options.ignorecase = config.flag("tui.ignorecase")
        self.editor_options.smartcase = config.flag("tui.smartcase")
        self.terminal.use_mouse(config.flag("tui.mouse"))
        try:
            self.theme = self.theme_named(config.text("tui.theme"))
        except UserError:
            self.theme = self.theme_named("auto", shipped=True)

    def theme_named(self, name: str, *, shipped: bool = False) -> Theme:
        automatic = "light" if self.light_background else "dark"
        name = automatic if name.lower() == "auto" else name
        return load_theme(name, colour_depth(), shipped=shipped)

    def set_option(self, key: str, value: object, *, keep: bool = False) -> None:
        """For this run, and with `keep` in the user's file too. A mistake changes nothing."""
        if check := self._checks().get(key):
            check(str(value))
        if keep:
            set_user_option(key, None if value == all_options()[key].default else value)
        self.settings.set(key, value)
        self.reconfigure()
        if key in PARTS:
            self.choices.take_up(key)

    def _checks(self) -> dict[str, Callable[[str], object]]:
        """For options whose text has a meaning that its type does not check."""
        return {
            "agent.backend": self.choices.check_backend,
            "tui.theme": self.theme_named,
            **dict.fromkeys(FORMAT_OPTIONS, read_format),
        }

    def problems(self) -> list[str]:
        """Every mistake in the configuration, with its place."""
        found = [*self.config.problems, *self.keymap.problems, *alert_problems(self.config)]
        for key, check in self._checks().items():
            try:
                check(self.config.text(key))
            except UserError as error:
                found.append(located(self.config, key, error))
        return found

    def say_problems(self, otherwise: str = "") -> None:
        if problems := self.problems():
            self.say("\n".join(problems), "ui.warning")
        elif otherwise:
            self.say(otherwise)

    def say(self, text: str, role: str = "") -> None:
        """Show a message until the next key. `:messages` keeps it."""
        self.message = (text[:10_000], role)
        self.messages.append(self.message)

    def report(self, error: Exception) -> None:
        if isinstance(error, UserError):
            self.say(f"{error.problem} {error.fix}".strip(), "ui.error")
        elif isinstance(error, OSError | sqlite3.Error):
            self.say(f"That failed: {error}. Check permissions and free space.", "ui.error")
        else:
            from shannon.engine.faults import record_fault

            self.say(f"This is a bug: {record_fault('harness', error)}", "ui.error")

    def confirm(self, question: str, then: Callable[[], Work]) -> None:
        self.input.question = (
            f"{question} [y/N]",
            lambda key: then() if key in ("y", "Y") else None,
        )

    def announce(self, chat: Chat, news: News) -> None:
        for watcher in self.watchers:
            watcher(chat, news)
        self.saved.soon()
        self.redraw()

    def run_command(self, line: str) -> Work:
        if not line.strip(": "):
            return None
        if is_private(line):
            history = self.shared.command_history
            history[:] = [earlier for earlier in history if not is_private(earlier)]
            self.shared.registers.contents.pop(":", None)
        found, typed = read_command(line)
        return found.run(self, typed)

    def attempt(self, action: Callable[[], Work]) -> None:
        """The boundary: whatever an action raises becomes a message, and the session goes on."""
        try:
            if (work := action()) is not None:
                self.spawn(work)
        except Exception as error:
            self.report(error)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and isinstance(error := task.exception(), Exception):
                self.report(error)
            self.redraw()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)
        task.get_loop().call_soon(self.redraw)  # For what it says before its first wait.
        return task

    def redraw(self) -> None:
        """For changes that no key caused. They are merged into at most 30 frames a second."""
        self._paint_at(self._painted + _FRAME_SECONDS)

    def _paint_at(self, moment: float) -> None:
        if self._next_frame is None or moment < self._next_frame.when():
            if self._next_frame is not None:
                self._next_frame.cancel()
            self._next_frame = asyncio.get_running_loop().call_at(moment, self.paint)

    def paint(self) -> None:
        if self._next_frame is not None:
            self._next_frame.cancel()
        self._next_frame, self._painted = None, time.monotonic()
        if self.stopping:
            return
        try:
            self.terminal.show(self.screen.compose())
        except Exception as error:
            self.report(error)
            self.terminal.show(self.screen.bare())
        self.asks.painted()
        if any(chat.busy and not chat.asking for chat in self.chats):
            self._paint_at(self._painted + _SPINNER_SECONDS)

    def repaint(self) -> None:
        self.terminal.forget()
        self.paint()

    def stop(self) -> None:
        self.stopping = True
        self._stopped.set()

    def hang_up(self) -> None:
        """The user did not choose this end, so the drafts are kept."""
        asyncio.get_running_loop().remove_reader(0)
        self.stop()

    async def main(self, begin: Callable[[App], Work]) -> None:
        """`begin` runs once the harness is loaded. What it raises ends the run."""
        loop = asyncio.get_running_loop()
        if self.config.text("tui.prompt.start_mode") == "insert":
            self.prompt.editor.feed("i")
        self.paint()
        load_tables()
        add_commands(self.project)
        self.keymap = Keymap(self.config)  # Only now are the actions' names known.
        self.attempt(self.saved.recover)
        LEXERS.on_loaded = lambda: loop.is_closed() or loop.call_soon_threadsafe(self.redraw)
        loop.set_exception_handler(self._loop_failed)
        for ending in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            loop.add_signal_handler(ending, self.hang_up)
        loop.add_signal_handler(signal.SIGWINCH, self.repaint)
        loop.add_reader(0, self.input.read)
        try:
            module = await asyncio.to_thread(import_module, "shannon.agent.harness")
            self.harness = await module.Harness.open(self.cwd, self.options)
            try:
                self.options = self.harness.options
                self.ready = True
                if (work := begin(self)) is not None:
                    self.input.hold(work)
                self.input.work()
                await self._stopped.wait()
            finally:
                self.stop()
                loop.remove_reader(0)
                self.saved.close()
                await self.harness.close()
        finally:
            self.stop()

    def _loop_failed(self, _: object, context: dict[str, Any]) -> None:
        # The default handler would print over the screen.
        if isinstance(error := context.get("exception"), Exception):
            self.report(error)
            self.redraw()
