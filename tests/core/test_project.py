import pytest

from shannon.core.project import find_project


@pytest.mark.parametrize(
    "url",
    [
        "git@example.org:Team/App.git",
        "https://example.org/team/app",
        "https://name:made-up@example.org/team/app.git/",
        "ssh://git@example.org:2222/team/app.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(user, url):
    user.git("remote", "add", "origin", url)
    assert find_project().remote == "example.org/team/app"


def test_two_folders_of_one_name_are_two_projects(user):
    for parent in ("a", "b"):
        (user.home / parent / "app").mkdir(parents=True)
    assert find_project(user.home / "a/app").key != find_project(user.home / "b/app").key


def test_a_note_from_a_removed_worktree_is_there_in_every_subfolder(user):
    user.git("commit", "--allow-empty", "-m", "first")
    worktree = user.home / "feature"
    user.git("worktree", "add", worktree)
    user.run("remember", "Orchard ids are ULIDs.", cwd=worktree)
    user.git("worktree", "remove", worktree)
    subfolder = user.write("src/deep/file", "").parent
    assert "ULIDs" in user.run("memory", "list", cwd=subfolder).stdout
    assert "ULIDs" not in user.run("memory", "list", cwd=user.home).stdout


def test_notes_stay_when_the_project_gains_a_remote(user):
    user.run("remember", "Orchard ids are ULIDs.")
    user.git("remote", "add", "origin", "git@example.org:team/app.git")
    assert "ULIDs" in user.run("memory", "list").stdout
