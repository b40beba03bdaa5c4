"""Machines that share a bare repository."""

import random
import shutil
import signal
import subprocess
import time

import pytest

from shannon.core.config import load_config
from shannon.core.errors import UserError
from shannon.core.project import find_project
from shannon.memory.knowledge import pages
from shannon.memory.sync.merging import FLAG
from shannon.memory.sync.syncing import sync
from shannon.notes.writing import Draft, keep_note
from tests.support.user import SHANNON, User, context_of

MADE_UP_KEY = "ghp_" + "Zq8Lm3Xv7Rt1" * 3
BY_HAND = "[sync]\nbackground = false\n"


@pytest.fixture
def remote(user):
    path = user.home.parent / "remote.git"
    user.git("init", "-q", "--bare", path)
    return path


@pytest.fixture
def machine(user, remote):
    def make(name, config=BY_HAND):
        made = User(user.home.parent / name)
        made.git("remote", "add", "origin", "git@example.org:orchard/pickers.git")
        made.configure(config)
        made.run("sync", "--remote", remote)
        return made

    return make


def files_of(machine):
    root = machine.data / "knowledge"
    paths = (p for p in root.rglob("*") if p.is_file() and ".git" not in p.parts)
    return {str(p.relative_to(root)): p.read_text() for p in paths if "forgotten" not in p.parts}


def briefing(machine):
    return context_of(machine.hook("SessionStart", source="startup"))


def settle(*machines):
    for each in (*machines, *machines[:-1]):
        each.run("sync")


def kill_a_sync_halfway(machine, remote):
    """The remote takes the push and stalls, so the kill lands in the middle of it."""
    reached = remote / "reached"
    hook = remote / "hooks/pre-receive"
    hook.write_text(
        f"#!/bin/sh\ntouch '{reached}'\nwhile [ -e '{reached}' ]; do sleep 0.05; done; exit 1\n"
    )
    hook.chmod(0o755)
    process = subprocess.Popen([SHANNON, "sync"], env=machine.env, cwd=machine.project)
    while not reached.exists():
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(signal.SIGKILL)
    process.wait()
    hook.unlink()
    reached.unlink()


def test_six_machines_converge_with_all_of_600_changes(machine, remote, monkeypatch):
    machines = [machine(f"machine-{n}") for n in range(6)]
    chance = random.Random(6)
    for number in range(600):
        one = chance.choice(machines)
        monkeypatch.setenv("HOME", str(one.home))
        project, text = find_project(one.project), f"change-{number}-end"
        chance.choice(
            [
                lambda p, t: keep_note(Draft(t, id=f"note-{chance.randrange(40)}"), p),
                lambda p, t: keep_note(Draft(t), None),
                lambda p, t: pages.add_to_log(p, t, load_config(p)),
                lambda p, t: pages.add_learning(t, chance.choice(["Tools", "Style"])),
                lambda p, t: pages.update_page(p, chance.choice(["Build", "Issues"]), t),
            ]
        )(project, text)
        if number == 300:
            kill_a_sync_halfway(one, remote)
        elif chance.random() < 0.12 and one is machines[0] and 100 < number < 500:
            away = remote.rename(remote.with_name("away"))
            with pytest.raises(UserError, match="cannot be reached"):
                sync()
            away.rename(remote)
        elif chance.random() < 0.12 and not (one is machines[0] and 100 < number < 500):
            sync()
    at_once = [subprocess.Popen([SHANNON, "sync"], env=m.env, cwd=m.project) for m in machines]
    assert [process.wait() for process in at_once] == [0] * 6
    for each in machines:
        each.run("sync")
    first, *others = map(files_of, machines)
    assert all(other == first for other in others)
    everything = "\n".join(first.values())
    assert [n for n in range(600) if f"change-{n}-end" not in everything] == []
    assert "<<<<<<<" not in everything


def test_a_project_is_recognised_at_another_path(machine):
    laptop, desk = machine("laptop"), machine("desk")
    laptop.run("remember", "Pickers drain before a deploy.")
    settle(laptop, desk)
    assert "Pickers drain" in briefing(desk)
    assert desk.git("status", "--porcelain") == ""


def test_both_versions_of_a_line_survive_and_are_named(machine):
    laptop, desk = machine("laptop"), machine("desk")
    laptop.run("remember", "--global", "--id", "port", "The port is 80.")
    settle(laptop, desk)
    for each, port in ((laptop, 81), (desk, 82)):
        each.write(each.data / "knowledge/global/port.md", f"The port is {port}.\n")
    laptop.run("sync")
    assert "global/port.md" in desk.run("sync").stderr
    shown = briefing(desk)
    assert all(text in shown for text in ("is 81", "is 82", FLAG))
    assert "=======" not in shown
    assert desk.git("status", "--porcelain", cwd=desk.data / "knowledge") == ""
    assert "conflict" in desk.run("memory", "lint", check=False).stdout


def test_an_edit_outlives_a_deletion_elsewhere(machine):
    laptop, desk = machine("laptop"), machine("desk")
    laptop.run("remember", "--global", "--id", "port", "The port is 80.")
    settle(laptop, desk)
    laptop.run("memory", "forget", "port")
    desk.write(desk.data / "knowledge/global/port.md", "The port is 82.\n")
    settle(laptop, desk)
    assert "is 82" in briefing(laptop)


def test_a_credential_is_stopped_and_its_file_named(machine, remote):
    laptop = machine("laptop")
    laptop.write(laptop.data / "knowledge/global/leak.md", f"token {MADE_UP_KEY}\n")
    laptop.run("remember", "Harmless.")
    done = laptop.run("sync", check=False)
    assert done.returncode == 1
    assert "global/leak.md" in done.stderr
    history = laptop.git("log", "-p", "main", cwd=remote)
    assert "Harmless." in history
    assert MADE_UP_KEY not in history


def test_a_credential_that_the_user_committed_is_not_pushed(machine, remote):
    laptop = machine("laptop")
    knowledge = laptop.data / "knowledge"
    laptop.write(knowledge / "global/leak.md", f"token {MADE_UP_KEY}\n")
    laptop.git("add", ".", cwd=knowledge)
    laptop.git("commit", "-m", "by hand", cwd=knowledge)
    assert "leak.md" in laptop.run("sync", check=False).stderr
    assert MADE_UP_KEY not in laptop.git("log", "-p", "main", cwd=remote)


def test_a_code_repository_is_refused_as_the_remote(user, remote):
    user.write("app.py", "print()\n")
    user.git("add", ".")
    user.git("commit", "-m", "code")
    user.git("push", remote, "main")
    assert "left alone" in user.run("sync", "--remote", remote, check=False).stderr
    assert user.git("rev-parse", "main", cwd=remote) == user.git("rev-parse", "main")
    assert "No remote" in user.run("sync", check=False).stderr


def test_an_emptied_remote_is_filled_again(machine, remote):
    laptop = machine("laptop")
    laptop.run("remember", "Pickers drain before a deploy.")
    laptop.run("sync")
    shutil.rmtree(remote)
    laptop.git("init", "-q", "--bare", remote)
    laptop.run("sync")
    assert "Pickers drain" in briefing(machine("desk"))


def test_a_change_is_sent_without_being_asked(machine, remote):
    laptop = machine("laptop", config="")
    laptop.run("remember", "Pickers drain before a deploy.")
    deadline = time.monotonic() + 60
    while "Pickers drain" not in laptop.git("log", "-p", "main", cwd=remote):
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_settings_travel_only_by_choice(machine):
    chosen = BY_HAND + "settings = true\n"
    laptop, desk, other = machine("laptop", chosen), machine("desk", chosen), machine("other")
    laptop.run("config", "set", "memory.budget", "1234")
    laptop.run("deny", "terraform destroy")
    desk.run("deny", "kubectl delete")
    settle(laptop, desk, other)
    assert "1234" in desk.run("config", "get", "memory.budget").stdout
    for each in (laptop, desk):
        rules = each.run("rules").stdout
        assert "terraform destroy" in rules
        assert "kubectl delete" in rules
    assert "terraform destroy" not in other.run("rules").stdout


def test_a_wrong_address_leaves_the_working_remote_in_place(machine, remote):
    laptop = machine("laptop")
    for address, said in ((".", "working copy"), ("nonesuch", "Nothing was changed")):
        assert said in laptop.run("sync", "--remote", address, check=False).stderr
    assert "cannot be reached" not in laptop.run("doctor", check=False).stdout
    assert not laptop.git("for-each-ref")
    laptop.run("remember", "Tabs.")
    assert laptop.json("sync")["sent"] == 1


def test_a_remote_with_a_readme_on_master_keeps_it(user, remote, machine):
    user.write("README.md", "My notes.\n")
    user.git("add", ".")
    user.git("commit", "-m", "Start")
    user.git("push", remote, "main:master")
    user.run("remember", "--global", "Tabs.")
    user.configure(BY_HAND)
    user.run("sync", "--remote", remote)
    assert "Tabs." in briefing(machine("laptop"))
    assert user.git("rev-parse", "master", cwd=remote) == user.git("rev-parse", "main")


@pytest.mark.parametrize("moved_by", ["sync", "session"])
def test_what_a_project_kept_before_it_had_a_remote_travels(user, remote, machine, moved_by):
    user.configure(BY_HAND)
    user.run("remember", "Tabs.")
    user.run("knowledge", "page", "Build", "make orchard")
    user.run("sync", "--remote", remote)
    user.git("remote", "add", "origin", "git@example.org:orchard/pickers.git")
    if moved_by == "session":
        user.hook("SessionEnd")
    user.run("sync", cwd=user.home if moved_by == "session" else user.project)
    for shown in (briefing(user), briefing(machine("laptop"))):
        assert shown.count("Tabs.") == shown.count("make orchard") == 1


def test_disconnecting_keeps_the_notes(machine):
    laptop = machine("laptop")
    laptop.run("remember", "Pickers drain before a deploy.")
    laptop.run("sync", "--disconnect")
    assert "No remote" in laptop.run("sync", check=False).stderr
    assert "Pickers drain" in briefing(laptop)
