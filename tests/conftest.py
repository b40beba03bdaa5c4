import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.claude_rig import CLAUDE
from tests.support.needs import need
from tests.support.user import User

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user(tmp_path_factory, monkeypatch):
    """Every test runs as a new user, in their project, with nothing of the real environment."""
    user = User(tmp_path_factory.mktemp("user").resolve())
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(user.project)
    yield user
    user.stop_daemon()


@pytest.fixture
def claude(user):
    """The real Claude Code, with Shannon installed in the user's home."""
    need(CLAUDE.exists(), "Claude Code is not installed: `make test` does that when npm is there")
    user.run("install")
    return user.claude
