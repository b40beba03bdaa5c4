"""`python -m benchmarks [NAME...]` prints one Markdown table, and exits 1 on a missed target."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Row


def _line(row: Row) -> str:
    peer = f"{row.peer}: {row.theirs:,.1f} {row.unit}" if row.theirs is not None else ""
    ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
    target = "" if row.at_most is None else f"≤ {row.at_most:g}" + " **missed**" * row.missed
    return f"| {row.what} | {row.ours:,.1f} {row.unit} | {peer} | {ratio} | {target} |"


def main() -> int:
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [file.stem for file in files if "\ndef measure(" in file.read_text()]
    names = sys.argv[1:] or known
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    print("| What | Shannon | Beside | Ratio | Target |\n|---|--:|---|--:|---|")
    missed = False
    for name in names:
        for row in import_module(f"benchmarks.{name}").measure():
            print(_line(row), flush=True)
            missed |= row.missed
    return int(missed)


sys.exit(main())
