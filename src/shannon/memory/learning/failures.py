"""A command's output: whether it failed, which line says why, and what names the failure."""

import re

from shannon.core.text import digest, one_line

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_STATUS = re.compile(r"\W*exit(?:ed with)? (?:code|status):? \d+\W*", re.IGNORECASE)
_SUMMARY = re.compile(
    r"^(?:=+ .{0,80}?|Tests?(?: Suites| Files)?:? +)?[1-9]\d* (?:failed|failing|errors? in)\b"
    r"|^(?:FAILED\b|FAIL\s|--- FAIL|test result: FAILED|BUILD FAIL"
    r"|Found [1-9]\d* errors?\b(?!.*fixed))"
    r"|^Traceback \(most recent|^error(?:\[[\w-]+\])?: |^make(?:\[\d+\])?: \*\*\*"
    r"|^npm (?:ERR!|error)"
    r"|^\S+: (?:fatal )?error\b|^(?:panic|fatal|ERROR): |command not found|: not found$"
    r"|^[\w.]*(?:Error|Exception): |^\d+ examples?, [1-9]\d* failures?",
    re.MULTILINE,
)
# The most telling first. A Python traceback ends on its cause, and a compiler starts with it.
_TELLING = (
    (re.compile(r"^(?:E +|Caused by: )?[\w.]*(?:Error|Exception)\b(?: ?\[\w+\])?(?::|$)"), -1),
    (re.compile(r"(?i)\b(?:error|fatal|panic)(?:\[[\w-]+\]| [a-z]*\d+)?: *\S|\bpanicked at"), 0),
    (
        re.compile(
            r"(?i)not found|no such |denied|refused|cannot |can't |could not |unable to |no module"
            r"|already in use|missing |undefined |not installed|timed out"
        ),
        0,
    ),
    (re.compile(r"^\S+:\d+(?::\d+)?:? +\S|^(?:FAIL|--- FAIL|not ok|[●✕×✗])"), 0),
    (re.compile(r"(?i)\b(?:err|error|fail|failed|failure)\b"), 0),
    (re.compile(r"\w"), -1),
)
_FAILED_TEST = re.compile(r"(?m)^(?:FAILED|FAIL:?|--- FAIL:|[●✕×✗]) +(\S+)|^ +(assert .*)")
_VAGUE = re.compile(r"(?i)assert|expect|fail|exit|mismatch|aborting")
_VARIABLE = re.compile(
    r"(?<![\w@.])(?:~|\.\.?)?/(?:[\w.@-]+/)+|\b0x\w+|\b[0-9a-f-]{7,}\b|\b\d+m?s?\b"
)
_NAME = re.compile(
    r"\b(?:[A-Z][A-Za-z]{1,30}(?:Error|Exception)|E[A-Z]{4,12}(?<!ERROR)|[A-Z]{1,3}\d{3,5})\b"
    r"|(?<=['\"`])[\w@][\w.@-]{1,30}(?=['\"`])|(?i:command not found|permission denied)"
)
_LINE = 240


def plain(output: str) -> str:
    return _ESCAPE.sub("", output) if "\x1b" in output else output


def reports_failure(output: str) -> bool:
    """For a status that a pipe hid. Only the wording of test runners and compilers counts."""
    return bool(_SUMMARY.search(plain(f"{output[:2000]}\n{output[2000:][-4000:]}")))


def error_line(output: str) -> str:
    lines = [one_line(line, _LINE) for line in plain(output).splitlines()]
    lines = [
        line for line in lines if not (_STATUS.fullmatch(line) or line.lower().startswith("warn"))
    ]
    for pattern, which in _TELLING:
        if found := list(filter(pattern.search, lines)):
            return found[which].removeprefix("E ")
    return ""


def cue_of(error: str, output: str, goal: str) -> str:
    """Alike for the same failure. A vague error is the same only for the same command and test."""
    steady = _VARIABLE.sub("", error)
    steady = re.sub(r"^\S*sh: (?:eval: )?(?:line )?:? ?", "", steady)
    if len(re.findall(r"[^\W\d]{2,}", steady)) < 4 or _VAGUE.search(steady):
        test = _FAILED_TEST.search(plain(output))
        steady += f" {goal} {test[0].strip() if test else ''}"
    return digest(" ".join(steady.lower().split()))[:10]


def gist(error: str) -> str:
    """Names out of the error, and never its sentences, which could be read as an instruction."""
    return " ".join(list(dict.fromkeys(_NAME.findall(error)))[:2])
