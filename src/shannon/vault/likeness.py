"""What a value looks like: a stand-in, words that a person wrote, or a generator's output."""

import re

_STAND_IN = re.compile(
    r"^[$%<{\[(@&#~/\\.-](?<![$@#&])|^\$[{(]|^\$[A-Za-z_]+[0-9]?$|^\$[A-Z_][A-Z0-9_]*\b|^\$[0-9]$"
    r"|^#\{|^@[a-z_]+$|\$\{|\$\(|\{\{|\{[a-z_.]*\}|%\(|<[A-Za-z_ -]+>|\.\.\.|…|\*\*\*|•"
    r"|^(?i:[a-z][a-z0-9+]{1,12}://|arn:|env:|vault:|enc[\[(]|file:|projects/|[a-z]:\\)"
)
_STAND_IN_WORD = re.compile(
    "xxxx|example|placeholder|redacted|changeme|change[_-]me|change[_-]this|dummy|your[_ -]"
    "|replace[_-]?(?:me|with)|[_-]here$|^fake|[_-]fake|^todo|^sample|^insert[_-]|not[_-]a[_-]real"
)
_PIECE = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_VOWEL = re.compile("[aeiouyAEIOUY]")
_HEX = re.compile("[0-9a-f-]+|[0-9A-F-]+")


def is_stand_in(value: str) -> bool:
    """A variable, a template, a path, or text that says "put yours here"."""
    if len(set(value)) < 3 or (_STAND_IN_WORD.search(value.lower()) and not is_generated(value)):
        return True
    # Base64 can begin with a slash or a dash, as a path or a flag does.
    if value[0] in "/-" and len(value) >= 32 and "." not in value and is_generated(value):
        return False
    return bool(_STAND_IN.search(value))


def is_generated(value: str) -> bool:
    """Long, and not made of words and a few numbers as names, paths and sentences are."""
    if len(value) < 12 or " " in value or not value.isascii():
        return False
    pieces = _PIECE.findall(value[:200])
    if _HEX.fullmatch(value):
        return len(pieces) >= 6 and not value.replace("-", "").isdigit()
    wordy = sum(len(piece) for piece in pieces if _is_word(piece))
    size = sum(map(len, pieces))
    return len(pieces) >= 5 and wordy < 0.6 * size and size < 5 * len(pieces)


def is_distinctive(value: str) -> bool:
    """Unlikely to turn up in other text by chance."""
    mixed = re.search("[A-Za-z]", value) and re.search("[0-9!@#$%^&*]", value)
    return is_generated(value) or (len(value) >= 8 and bool(mixed))


def _is_word(piece: str) -> bool:
    if len(piece) < 3 or piece.isdigit():
        return False
    return len(_VOWEL.findall(piece)) * 5 >= len(piece)
