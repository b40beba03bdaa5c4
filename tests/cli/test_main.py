import sys

import pytest

from shannon.cli.main import Commands

LOADED = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
sys.argv = ["shannon", "--help"]
from shannon.__main__ import main
main()
"""


def test_help_loads_no_feature(user):
    done = user.start(sys.executable, "-c", LOADED)
    modules = set(done.stderr.split())
    assert "remember" in done.stdout
    assert {m.split(".")[1] for m in modules if m.startswith("shannon.")} == {
        "__main__",
        "cli",
        "core",
    }
    assert not modules & {"yaml", "re2", "numpy", "anthropic", "prompt_toolkit", "mcp"}


@pytest.mark.parametrize("name", Commands().list_commands(None))
def test_every_command_has_help(name):
    assert Commands().get_command(None, name).help


def test_a_mistyped_command_gets_a_suggestion(user):
    done = user.run("remembr", check=False)
    assert done.returncode == 2
    assert "shannon remember" in done.stderr
