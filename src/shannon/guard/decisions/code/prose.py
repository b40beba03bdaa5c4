"""Whether the text of a string is a sentence, SQL or other code."""

import re

_QUOTES = re.compile(r"[A-Za-z]{0,2}#*(\"\"\"|'''|[\"'`])(.*?)(?:\1#*)?\Z", re.DOTALL)
_STATEMENT = re.compile(
    r"""[\s(]*(?:--[^\n]*\n\s*)*(?: select\s.*?\bfrom\b | select\s+(?:\*|count\() | insert\s+into\b
    | update\s+\S+\s+set\b | delete\s+from\b | with\s+\w+\s+as\s*\( | truncate\s+table\b
    | (?:create|drop|alter)\s+(?:unique\s+|temp\w*\s+)?(?:table|index|view|schema|database)\b )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_CLAUSE = re.compile(
    r"[\s(]*(SELECT|FROM|WHERE|AND|ORDER BY|GROUP BY|LIMIT|OFFSET|TRUNCATE|GRANT|PRAGMA"
    r"|((LEFT|INNER|CROSS|NATURAL) )?JOIN)\s"
)
# "SELECT * detected" and "DROP TABLE statements need a review" only open as SQL does.
_ABOUT_SQL = re.compile(
    r"\s*(?:SELECT \* (?!from|into|except|exclude|replace)[a-z]+\b|[A-Z *]+(?: [a-z]+){4})"
)
_ENGLISH = re.compile(
    r"""(?<![^\s(])(?: the|an|your|our|this|that|these|those|please|are|was|were|be|been|because
    |never|avoid|instead|should|must|cannot|can't|don't|do\ not|here|banned|forbidden|allowed
    |deprecated|removed|unsafe|prefer|use|using|calls|found|you|we|one )(?=[\s.,;:!?)]|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_RUN_OF_WORDS = re.compile(r"(?<!\S)(?:[^\W\d_]+[,:]? +){2}[^\W\d_]+[.,;:!?]?(?!\S)")
_COMMAND = re.compile(r"\s*[a-z][\w.-]*( [\w./{}$-]+){0,3} (--?[a-z]|\| |\d{3} )")
_CODE_MARKS = re.compile(r"=|;\s*$|&|\w\(|://|^\?")


def unquoted(string: str) -> str:
    found = _QUOTES.match(string)
    return found[2] if found else string


def is_sql(text: str) -> bool:
    opening = re.sub(r"'[^'\n]*'|--[^\n]*", "", text[:2000])
    if not (_STATEMENT.match(opening) or _CLAUSE.match(opening)):
        return False
    if _ABOUT_SQL.match(opening) and not re.search(r"\b(from|where|set)\b", opening):
        return False
    # "Select a file from disk" has a statement's shape, but a sentence's capital.
    return not opening.lstrip(" \n\t(").split()[0].istitle() and not _ENGLISH.search(opening)


def is_sentence(text: str) -> bool:
    if not re.search(r"\S\s+\S", text) or is_sql(text):
        return False
    if _ENGLISH.search(text) or re.match(r"\s*[A-Z][a-z]+:? ", text):
        return True
    return not _COMMAND.match(text) and bool(_RUN_OF_WORDS.search(text))


def looks_like_code(text: str) -> bool:
    return bool(_CODE_MARKS.search(text) or _COMMAND.match(text))
