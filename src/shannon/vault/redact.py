"""The one filter that everything stored passes through."""

import re

from shannon.vault.detect import find_credentials
from shannon.vault.spans import Span, replace, untangle
from shannon.vault.vault import open_vault

_PRIVATE_TAG = re.compile(r"<(/?)private>", re.IGNORECASE)
_MOST_PASSES = 4


def redact(text: str) -> str:
    """`text` without credentials, held values and `<private>` parts. It marks nothing."""
    finder = open_vault().finder()
    text = drop_private(text)
    # Taking one value out can bring a name and another value together.
    for _ in range(_MOST_PASSES):
        found = [Span(start, end, "[redacted]") for start, end, _ in find_credentials(text)]
        spans = untangle(text, finder.spans(text) + found)
        if not spans:
            break
        text = replace(text, spans)
    return text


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
