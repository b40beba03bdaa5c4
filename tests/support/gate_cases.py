"""The gate's labelled commands.

A line `rules: A; B` gives the rules for the lines below it. Each other line is a label and a
command, in which ⏎ is a line break. `stop` is either ask or deny.
"""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "guard/gate/cases"


def read_cases(file):
    rules = ()
    for line in filter(None, file.read_text("utf-8").splitlines()):
        label, _, rest = line.partition(" ")
        if label == "rules:":
            rules = tuple(filter(None, rest.split("; ")))
        else:
            yield label, rest.replace("⏎", "\n"), rules


def all_commands():
    return [case[1] for file in sorted(FOLDER.glob("*.txt")) for case in read_cases(file)]
