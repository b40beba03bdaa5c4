"""Random commands run in real bash, in a temporary folder, and touch nothing unforeseen."""

import os
import random
import shutil
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from shannon.effects.model import Could, Delete, Unknown, Write
from shannon.effects.reader import read_command

FILES = ["a.txt", "b.txt", "two words", "d/c.txt", "d/e/f.log", "g/a.txt"]
LINKS = {"to-d": "d", "to-a": "a.txt", "g/up": "../d/e"}
# No path climbs more than one level, and the project lies deep enough for all that a command has.
PATHS = [
    *("a.txt", "b.txt", "c.txt", "f.log", "new", "new.txt", "d", "d/", "g", "e", "d/e", "d/new"),
    *("d/c.txt", "g/a.txt", "to-d", "to-d/", "to-d/c.txt", "to-a", "g/up/f.log", "g/up/../c.txt"),
    *("'two words'", "two\\ words", '"d"/c.txt', "./a.txt", "../a.txt", "d/../b.txt", "a.'txt'"),
    *("*.txt", "d/*", "?.txt", "[ab].txt", "*/a.txt", "{a,b}.txt", "n{1..2}", "d/{c.txt,x}"),
    *("$v", '"$v"', '"${v}.bak"', '"${v%.txt}"', '"${v##*/}"', '"${u:-b.txt}"', '"$PWD/a.txt"'),
    *('"$(echo b.txt)"', "`echo new`", '"$(basename d/c.txt)"', "$'a.txt'", '"${w[1]}"'),
]
OPERATIONS = [
    *("touch P", "mkdir -p P", "rm P", "rm -rf P P", "rmdir P", "unlink P", "chmod 700 P"),
    *("cp P P", "cp -r P P", "cp -a P P", "cp -t P P", "cp -rT P P", "cp -b P P", "cp P P P"),
    *("mv P P", "mv -f P P P", "mv -T P P", "ln -s P P", "ln -sfn P P", "ln P P", "install P P"),
    *("echo x > P", "echo x >> P", "printf y 2> P", "cat P &> P", ": >| P", "echo x | tee -a P P"),
    *("sed -i s/e/o/ P", "sed -i.bak 1d P", "sed -n 'w new' P", "sort -o P P", "uniq P P"),
    *("truncate -s 1 P", "dd if=a.txt of=new status=none", "gzip -f P", "split -l1 P part"),
    *("tar cf new.tar P", "tar cf - P | tar xf - -C P", "awk '{print > \"new\"}' P"),
    *("find P -name '*.txt' -delete", "find P -type f -exec rm {} +", "ls P | xargs rm -f"),
    *("find P -name '*.log' | xargs -I{} cp {} {}.bak", "echo P | xargs touch", "mktemp n.XXX"),
    *("find P -name c.txt -execdir touch new \\;", "ls *.txt | head -1 | xargs rm"),
    *("cd P", "cd P", "pushd P", "popd", "v=P", "v=P", "export v=P", "w=(P P)", "read v <<< P"),
    *("cat > P <<END\n$v\nEND\n:", "true", "false"),
]
FORMS = [
    *(
        "C; C",
        "C; C",
        "C && C",
        "C || C",
        "C\nC",
        "( C ); C",
        "{ C; }",
        "{ C; } > P",
        "{ C; } | cat",
    ),
    *(
        "if C; then C; else C; fi",
        "for v in P P; do C; done",
        "f() { touch P; rm P; }; C; f",
        "! { C; }",
    ),
    *("case $v in a*) C;; *) C;; esac", "x=$( C ); C", "ls | while read v; do C; done"),
]
WRAPPERS = ["", "", "", "", "env ", "timeout 5 ", "nice -n1 ", "command "]
DEPTH = 12


def build(random_source, depth):
    if depth == 0 or random_source.random() < 0.2:
        template = random_source.choice(OPERATIONS)
        if template.split()[0] in ("touch", "rm", "cp", "mv"):
            template = random_source.choice(WRAPPERS) + template
    else:
        template = random_source.choice(FORMS)
    parts = []
    for position, letter in enumerate(template):
        alone = (
            not template[position + 1 : position + 2].isalpha() and template[position - 1] != "-"
        )
        if letter == "P" and alone:
            letter = random_source.choice(PATHS)
        elif letter == "C" and alone:
            letter = build(random_source, depth - 1)
        parts.append(letter)
    return "".join(parts)


def snapshot(folder):
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            status = path.lstat()
            content = path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
            found[path] = (status.st_mode, content)
    return found


def names(effect, path):
    if effect.path == path:
        return True
    if not (effect.recursive and path.is_relative_to(effect.path)):
        return False
    parts = path.relative_to(effect.path).parts
    return not effect.only or any(fnmatchcase(p, glob) for glob in effect.only for p in parts)


def unforeseen(before, after, effects):
    touches = [effect for effect in effects if isinstance(effect, Write | Delete)]
    for path in before.keys() | after.keys():
        if before.get(path) == after.get(path) or any(names(e, path) for e in touches):
            continue
        made_on_the_way = path not in before and any(path in e.path.parents for e in touches)
        if not made_on_the_way:
            yield path


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_written_or_deleted_that_the_effects_do_not_name(tmp_path, seed):
    random_source, changing = random.Random(seed), 0
    top = tmp_path.resolve() / "top"
    project = top.joinpath(*["in"] * DEPTH)
    for _ in range(100):
        shutil.rmtree(top, ignore_errors=True)
        for name in FILES:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text("one\nthree\n")
        for name, target in LINKS.items():
            (project / name).symlink_to(target)
        command = "v=a.txt; u=; w=(a.txt d); " + build(random_source, 2)
        effects = read_command(command, project, project)
        doubts = [e for e in effects if isinstance(e, Unknown)]
        assert not any(doubt.unread and doubt.code for doubt in doubts), command
        if any(doubt.could & (Could.WRITE | Could.DELETE) for doubt in doubts):
            continue
        assert all(e.path.is_relative_to(top) for e in effects if isinstance(e, Write | Delete))
        before = snapshot(top)
        env = {"PATH": os.environ["PATH"], "HOME": str(project)}
        subprocess.run(
            ["bash", "-c", command],
            cwd=project,
            env=env,
            input=b"",
            capture_output=True,
            timeout=20,
        )
        after = snapshot(top)
        changing += before != after
        assert not (missed := list(unforeseen(before, after, effects))), (command, missed)
    assert changing > 40
