"""Backslash escapes, as `$'...'`, `echo -e` and `printf` read them."""

import re

_SIMPLE = {
    "a": "\a", "b": "\b", "e": "\x1b", "E": "\x1b", "f": "\f",
    "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\",
}  # fmt: skip
_COMMON = r"x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[abeEfnrtv\\]"
_C_STYLE = re.compile(rf"""\\([0-7]{{1,3}}|{_COMMON}|['"?])""")
_ECHO_STYLE = re.compile(rf"\\(0[0-7]{{0,3}}|{_COMMON})")


def unescape(text: str, *, echo: bool = False) -> str:
    return (_ECHO_STYLE if echo else _C_STYLE).sub(_character, text)


def _character(match: re.Match[str]) -> str:
    escape = match[1]
    if escape[0].isdigit():
        return chr(int(escape, 8) & 0xFF)
    if escape[0] in "xuU":
        code = int(escape[1:], 16)
        is_character = code <= 0x10FFFF and not (
            0xD800 <= code <= 0xDFFF or 0xFDD0 <= code <= 0xFDEF
        )
        return chr(code) if is_character else "\ufffd"
    return _SIMPLE.get(escape, escape)
