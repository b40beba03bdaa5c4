"""How many cells text takes, and single rows of styled text."""

import re
from collections.abc import Iterator, Sequence

from shannon.tui.theme import Theme

Piece = tuple[str, str]
"""Text and its roles."""

UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Each of these takes one cell, and knowing so spares the first frame an import.
_NARROW = re.compile("[ -~\xa0-\xac\xae-\u02ff\u2010-\u2027\u2190-\u21ff\u2500-\u25fc✓✗❯⠀-⣿]*")


def is_narrow(text: str) -> bool:
    return text.isascii() or _NARROW.fullmatch(text) is not None


def clusters(text: str) -> Iterator[tuple[str, int]]:
    """What a reader takes for one character, with its width."""
    from wcwidth import iter_graphemes, wcswidth

    for cluster in iter_graphemes(text):
        yield cluster, 1 if cluster.isascii() else max(0, wcswidth(cluster))


def width_of(text: str) -> int:
    return len(text) if is_narrow(text) else sum(width for _, width in clusters(text))


def fitting(text: str, width: int) -> int:
    """How many characters from the start fit in `width` cells."""
    if is_narrow(text[: width + 1]):
        return max(0, min(len(text), width))
    length = 0
    for cluster, cells in clusters(text):
        width -= cells
        if width < 0:
            break
        length += len(cluster)
    return length


def spelled(character: str) -> str:
    """A control character as Vim shows it."""
    code = ord(character)
    return f"^{chr(code ^ 64)}" if code < 32 or code == 127 else f"<{code:x}>"


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda found: spelled(found[0]), text)


def pieces_width(pieces: Sequence[Piece]) -> int:
    return sum(width_of(printable(text)) for text, _ in pieces)


def paint(pieces: Sequence[Piece], width: int, theme: Theme, ground: str = "") -> str:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    painted, room = [], width
    cut = pieces_width(pieces) > width > 0
    for text, roles in pieces:
        text = printable(text)
        shown = text[: fitting(text, room - cut)]
        if len(shown) < len(text) and cut:
            shown += "…"
        painted += [theme.code(f"{ground} {roles}"), shown]
        room -= width_of(shown)
        if shown != text:
            break
    return "".join([*painted, theme.code(ground), " " * room])


def spread(
    left: Sequence[Piece], right: Sequence[Piece], width: int, filler: Piece = (" ", "")
) -> list[Piece]:
    """Both ends of a row. The right one is left out if there is no room for it."""
    room = width - pieces_width(left)
    if pieces_width(right) > room:
        right = ()
    return [*left, (filler[0] * (room - pieces_width(right)), filler[1]), *right]
