"""Shannon installs outside the checkout, and the main job works there."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.user import User

CHECKOUT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent
# How this machine reaches its package index. Read before the tests empty the environment.
INDEX = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(("PIP_", "UV_", "SSL_", "REQUESTS_CA", "XDG_CONFIG_DIRS"))
    or name.upper().endswith("_PROXY")
}

pytestmark = pytest.mark.installing


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    builder = User(tmp_path_factory.mktemp("build"))
    builder.env |= INDEX
    for name in builder.git("ls-files", "-z", cwd=CHECKOUT).split("\0")[:-1]:
        (builder.project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, builder.project / name)
    builder.start("sh", "-ec", "git add .; git commit -qm all")
    builder.start(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", builder.home, ".")
    [wheel] = builder.home.glob("*.whl")
    return {"clone": builder.project, "wheel": wheel, "git": f"git+file://{builder.project}"}


@pytest.fixture(autouse=True)
def stranger(user, tmp_path_factory):
    caches = tmp_path_factory.getbasetemp()
    user.env |= INDEX | {
        "PATH": f"{user.home}/.local/bin:{Path(sys.base_prefix, 'bin')}:/usr/bin:/bin",
        "PIP_CACHE_DIR": str(caches / "pip"),
        "UV_CACHE_DIR": str(caches / "uv"),
        "PIP_NO_COMPILE": "0",  # To pip, 0 here means "do not compile".
    }
    yield
    shutil.rmtree(user.home / ".local/lib", ignore_errors=True)


def main_job_works(user):
    def shannon(*arguments):
        return user.start("shannon", *arguments).stdout

    shannon("install")
    assert "through the installed hook" in shannon("doctor")
    assert "Enabled git" in shannon("pack", "enable", "git")
    assert shannon("-p", "Hello", "--backend", "stub")
    package = Path(
        user.start("sh", "-c", "find ~ -path '*/site-packages/shannon'").stdout.split("\n")[0]
    )
    shipped = user.git("ls-files", cwd=CHECKOUT / "src/shannon").splitlines()
    assert [name for name in shipped if not (package / name).exists()] == []
    return "lesson" in shannon("tutor", "--help").lower()


def test_the_install_script(user, sources):
    assert (
        "through the installed hook"
        in user.start(sources["clone"] / "install.sh", "--no-model").stdout
    )
    assert main_job_works(user)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "pipx", "uv"])
def test_each_installer_with_each_source(user, sources, installer, source):
    if installer == "pip":
        user.start(sys.executable, "-m", "venv", user.home / ".local")
    command = {
        "pip": (user.home / ".local/bin/pip", "install", "-q"),
        "pipx": (TOOLS / "pipx", "install", "-q"),
        "uv": (TOOLS / "uv", "tool", "install", "-q", "--python", sys.executable),
    }[installer]
    user.start(*command, sources[source])
    assert main_job_works(user)
