"""The bottom row: the mode, the last message or news of other buffers, model, context and cost."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shannon.tui.text.cells import Piece, pieces_width, spread

if TYPE_CHECKING:
    from shannon.tui.app import App
    from shannon.tui.chat import Chat

_MODE_ROLES = {"INSERT": "ui.mode.insert", "REPLACE": "ui.mode.replace"}


def status_row(app: App, width: int) -> tuple[list[Piece], bool]:
    """The row, and whether the current message found room in it."""
    editor = app.focused.editor
    label = str(editor.mode.value).upper()
    role = "ui.mode.visual" if editor.mode.is_visual else _MODE_ROLES.get(label, "ui.mode")
    left = [(f" {label} ", role), (" ", "")]
    if editor.recording:
        left.append((f"recording @{editor.recording}  ", "ui.warning"))
    fits = bool(app.message and "\n" not in app.message[0])
    fits = fits and app.message is not None and pieces_width([*left, app.message]) < width
    left += [app.message] if app.message and fits else _news(app)
    right = [(f"{editor.pending}{''.join(app.input.held)}  ", "ui.accent"), *_figures(app)]
    while len(right) > 1 and pieces_width([*left, *right]) > width:
        right.pop()
    return spread(left, right, width), fits


def _news(app: App) -> list[Piece]:
    asking = list(dict.fromkeys(ask.chat for ask in app.asks.waiting))
    hidden = [
        chat for chat in app.chats if chat.busy and not app.shows(chat) and chat not in asking
    ]
    done = [chat for chat in app.chats if chat.unseen and not chat.busy]
    pieces: list[Piece] = []
    if asking and app.tab.focused is not app.asks.pane:
        pieces.append((f"{_named(asking)} asking: Ctrl-G  ", "ui.warning"))
    elif app.aimed.busy and not asking:
        pieces.append(("Ctrl-C interrupts  ", "ui.muted"))
    if hidden:
        pieces.append((f"{_named(hidden)} running  ", "ui.accent"))
    if done:
        pieces.append((f"{_named(done)} done  ", "ui.success"))
    return pieces


def _named(chats: list[Chat]) -> str:
    return f"{len(chats)} buffers" if len(chats) > 3 else " ".join(f"b{c.number}" for c in chats)


def _figures(app: App) -> list[Piece]:
    if not app.ready:
        return []
    chat = app.aimed
    agent, choice = chat.agent, chat.agent.choice
    percent = (
        round(100 * agent.context_tokens / agent.context_window) if agent.context_window else 0
    )
    pressure = "ui.error" if percent >= 90 else "ui.warning" if percent >= 70 else "ui.muted"
    # The window's size is known only once the backend has been asked.
    unsized = agent.context_tokens and not agent.context_window
    used = f"{agent.context_tokens / 1000:.1f}k" if unsized else f"{percent}%"
    return [
        (f"{choice.model or choice.backend} {choice.effort or ''}".rstrip() + " ", ""),
        (f"· ctx {used} ", pressure),
        (f"· ${chat.cost:.2f} ", "ui.muted"),
    ]
