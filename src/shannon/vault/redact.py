"""The one filter that everything stored passes through."""

import re

from shannon.vault.detect import find_credentials

_PRIVATE_TAG = re.compile(r"<(/?)private>", re.IGNORECASE)


def redact(text: str) -> str:
    """`text` without its credentials and `<private>` parts. A second pass changes nothing."""
    text = drop_private(text)
    pieces = []
    position = 0
    for start, end, _ in find_credentials(text):
        pieces += [text[position:start], "[redacted]"]
        position = end
    return "".join(pieces) + text[position:]


def drop_private(text: str) -> str:
    """Tags may nest. One that is never closed hides the rest, unless it is quoted as code."""
    pieces = []
    position = depth = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if tag[1]:
            if depth:
                depth -= 1
                position = tag.end()
        elif depth:
            depth += 1
        elif text[tag.start() - 1 : tag.start()] + text[tag.end() : tag.end() + 1] != "``":
            pieces += [text[position : tag.start()], "[private]"]
            depth = 1
    return "".join(pieces) + ("" if depth else text[position:])
