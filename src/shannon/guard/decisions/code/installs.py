"""The packages that a command installs."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from shannon.guard.decisions.code.manifests import Dependency, npm_name, requirement_name

MANIFEST_OF = {
    "python": "pyproject.toml",
    "script": "package.json",
    "go": "go.mod",
    "rust": "Cargo.toml",
}
_NPM_VERBS = ("install", "i", "add")
_INSTALLERS: dict[str, tuple[str, tuple[str, ...]]] = {
    **dict.fromkeys(("pip", "conda", "mamba", "micromamba", "pipenv"), ("python", ("install",))),
    **dict.fromkeys(("poetry", "pdm", "rye", "pixi"), ("python", ("add",))),
    "uv": ("python", ("add", "install")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "deno"), ("script", _NPM_VERBS)),
    "go": ("go", ("get",)),
    "cargo": ("rust", ("add",)),
}
_PACKAGE_NAME: dict[str, Callable[[str], str]] = {
    "python": requirement_name,
    "script": npm_name,
    "go": lambda word: "" if word.endswith("@none") else word.partition("@")[0],
    "rust": lambda word: word.partition("@")[0],
}
_TAKES_VALUE = """
    -r --requirement -c --constraint -t --target -n --name -p --package --python --group -G
    --optional --extra --extras --workspace --filter -F --features --rename --prefix -C --cwd
    --dir --directory --project --tag --source --index --no-binary --only-binary
""".split()  # noqa: SIM905
_CHANGES_NOTHING = ("--dry-run", "--help", "-h")
_IN_SCRIPT = re.compile(rf"\b(?:{'|'.join(_INSTALLERS)})[\d.]* (?:\\\n|[^\n;&|#])*")


def installed(argv: Sequence[str]) -> list[Dependency]:
    program = argv[0].rpartition("/")[2].rstrip("0123456789.") if argv else ""
    if program not in _INSTALLERS or any(word in _CHANGES_NOTHING for word in argv):
        return []
    ecosystem, verbs = _INSTALLERS[program]
    words = [
        word
        for previous, word in pairwise(argv)
        if not word.startswith(("-", "+")) and previous not in _TAKES_VALUE
    ]
    skipped = {"pip": 1, "global": 1, "workspace": 2}.get(words[0], 0) if words else 0
    verb, *operands = words[skipped:] or [""]
    names = map(_PACKAGE_NAME[ecosystem], operands if verb in verbs else ())
    return [Dependency(name, ecosystem) for name in names if name]


def installed_by_script(text: str) -> Iterator[Dependency]:
    """For a Dockerfile, a workflow or a shell script. `start` is where the command is."""
    for command in _IN_SCRIPT.finditer(text):
        argv = [word.strip("\"'") for word in command[0].split() if word != "\\"]
        yield from (found._replace(start=command.start()) for found in installed(argv))
