"""A small project for the gate to decide about. Nothing here runs a command."""

from shannon.core.events import ToolCall
from shannon.core.project import find_project
from shannon.effects.reader import read_effects
from shannon.guard.gate.sources import load_gate

FILES = """
.env .env.example .gitignore README.md Makefile package.json pyproject.toml list.txt change.patch
bundle.tar.gz bundle.zip src/cli.py src/core.py src/web/routes.py src/web/forms.py tests/test_cli.py
docs/intro.md docs/usage.md build/report.txt build/obj/a.o dist/main.js logs/server.log
data/rows.csv
data/items.json config/app.yaml private/key.txt tools/tidy.sh ../elsewhere/diary.txt
"""
LINKS = {
    "links/env": "../.env",
    "links/source": "../src",
    "links/private": "../private",
    "links/intro": "../docs/intro.md",
    "links/away": "../../elsewhere",
    "build/current": "../src",
}


def furnish(user):
    for name in FILES.split():
        user.write(name, "text\n")
    (user.project / "links").mkdir()
    for name, target in LINKS.items():
        (user.project / name).symlink_to(target)


def read_call(user, call):
    """A call is a command, or a tool's name and its input."""
    call = ToolCall("Bash", {"command": call}) if isinstance(call, str) else ToolCall(*call)
    return read_effects(call, user.project, find_project(user.project))


def ruling(user, call, *rules):
    return load_gate(find_project(user.project), rules).decide(read_call(user, call))


def verdict(user, call, *rules):
    return str(ruling(user, call, *rules).verdict)


def opinion(user, call, *rules):
    found = ruling(user, call, *rules).opinion
    return None if found is None else str(found)
