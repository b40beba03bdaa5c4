"""How each kind of file is read."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Language:
    grammar: str = ""
    """Its name in ast-grep, which structural patterns need."""
    ecosystem: str = ""
    """Whose imports it has."""
    parsed: bool = False
    """Read with the grammar. Other files are split by their comment marks and quotes."""
    comments: tuple[str, ...] = ()
    form: Literal["code", "script", "data", "prose"] = "code"


_C = ("//", "/*")
_HASH = ("#",)
_PROSE = Language(form="prose")
_SCRIPT = Language(comments=_HASH, form="script")
_BY_SUFFIXES = {
    "py pyi pyw ipynb": Language("python", "python", parsed=True),
    "ts mts cts": Language("typescript", "script", parsed=True),
    "tsx": Language("tsx", "script", parsed=True),
    "js jsx mjs cjs": Language("javascript", "script", parsed=True),
    "go": Language("go", "go", parsed=True),
    "rs": Language("rust", "rust", parsed=True),
    "java": Language("java", "java", parsed=True),
    "vue svelte astro html htm": Language(ecosystem="script", comments=(*_C, "<!--")),
    "kt kts": Language("kotlin", "java", comments=_C),
    "scala": Language("scala", "java", comments=_C),
    "groovy gradle": Language(ecosystem="java", comments=_C),
    "c h": Language("c", comments=_C),
    "cc cpp cxx hpp hh": Language("cpp", comments=_C),
    "cs": Language("csharp", comments=_C),
    "swift": Language("swift", comments=_C),
    "php": Language("php", comments=(*_C, "#")),
    "dart zig proto m mm sol": Language(comments=_C),
    "rb rake": Language("ruby", comments=("#", "=begin")),
    "ex exs": Language("elixir", comments=_HASH),
    "pl r jl nim pyx": Language(comments=_HASH),
    "lua": Language("lua", comments=("--",)),
    "hs elm sql": Language(comments=("--", "/*")),
    "css scss less": Language(comments=_C, form="data"),
    "sh bash zsh": Language("bash", comments=_HASH, form="script"),
    "yml yaml mk dockerfile": _SCRIPT,
    "json jsonc json5": Language(comments=_C, form="data"),
    "ini cfg conf properties": Language(comments=("#", ";"), form="data"),
    "xml svg": Language(comments=("<!--",), form="data"),
    "md markdown mdx mdc rst txt text adoc org tex log csv tsv po pot lock sum snap patch diff": (
        _PROSE
    ),
}
_BY_SUFFIX = {suffix: kind for names, kind in _BY_SUFFIXES.items() for suffix in names.split()}
_SCRIPT_NAMES = re.compile(r"(docker|container|make|just|proc)file(\.\w+)?")
_PROSE_NAMES = re.compile(
    r"readme|licen[sc]e|notice|authors|changes|changelog|news|todo|contributing|copying|codeowners"
    r"|notes|history|hacking|security|faq|commit_editmsg|\.\w+ignore|.*[-.]lock\.\w+"
)
_OTHER = Language(comments=(*_HASH, *_C), form="data")


def language_of(path: str, opening: str = "") -> Language:
    name = path.rpartition("/")[2].lower()
    if _PROSE_NAMES.fullmatch(name):
        return _PROSE
    if "." in name and (language := _BY_SUFFIX.get(name.rpartition(".")[2])):
        return language
    if opening.startswith("#!"):
        line = opening.partition("\n")[0]
        return _BY_SUFFIX["py" if "python" in line else "js" if "node" in line else "sh"]
    return _SCRIPT if _SCRIPT_NAMES.fullmatch(name) else _OTHER
