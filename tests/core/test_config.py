import pytest

from shannon.core.config import load_config
from shannon.core.project import find_project
from shannon.core.trust import set_trusted

CLEAN = "[memory]\nbudget = 900\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        f"\n\n{CLEAN}\n\n",
        "[Memory]\nBUDGET = '900'",
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(user, saved):
    user.configure(saved)
    config = load_config()
    assert (config.integer("memory.budget"), config.problems) == (900, ())


def test_a_mistake_names_file_line_and_nearest_key_and_the_rest_counts(user):
    user.configure("[memory]\nseeds = false\n\nbudgit = 900\nsnapshots = -1\n")
    config = load_config()
    assert "~/.config/shannon/config.toml:4:" in config.problems[0]
    assert "memory.budget" in config.problems[0]
    assert "~/.config/shannon/config.toml:5:" in config.problems[1]
    assert config.flag("memory.seeds") is False


def test_a_project_sets_options_only_once_it_is_trusted(user):
    user.write(".shannon/config.toml", CLEAN)
    project = find_project()
    assert load_config(project).integer("memory.budget") == 8000
    assert "shannon trust" in load_config(project).problems[0]
    set_trusted(project, True)
    assert load_config(project).integer("memory.budget") == 900


def test_setting_an_option_keeps_comments(user):
    path = user.configure("# mine\n[memory]\nbudget = 900 # small\n")
    user.run("config", "set", "memory.seeds", "off")
    assert path.read_text() == "# mine\n[memory]\nbudget = 900 # small\nseeds = false\n"
    assert user.json("config", "get", "memory.seeds") is False


@pytest.mark.parametrize(("text", "word"), [("version = 9\n", "Upgrade"), ("[memory\n", "line 1")])
def test_a_config_that_cannot_be_read_is_never_rewritten(user, text, word):
    path = user.configure(text)
    done = user.run("config", "set", "memory.seeds", "off", check=False)
    assert (done.returncode, path.read_text()) == (1, text)
    assert word in done.stderr
