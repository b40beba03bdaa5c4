"""Outside programs and models: their tests skip with a reason on a laptop, and never in CI."""

import os
import shutil

import pytest

# Read at import, before the tests empty the environment.
IN_CI = bool(os.environ.get("CI"))
PATH = os.environ.get("PATH", "")


def need(present, reason):
    if not present:
        (pytest.fail if IN_CI else pytest.skip)(reason)


def need_program(name):
    path = shutil.which(name, path=PATH)
    need(path, f"{name} is not installed")
    return path
