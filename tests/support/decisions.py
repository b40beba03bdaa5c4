"""Rulebooks for tests, made from the same text that users write."""

import json

from shannon.guard.decisions.mneme import parse_memory
from shannon.guard.decisions.native import from_note
from shannon.guard.decisions.rulebook import Rulebook
from shannon.notes.format import parse_note, render_note


def memory_text(*decisions, **more):
    records = [
        {"id": f"D-{number}", "decision": "Decided", "rationale": "For a reason.", **fields}
        for number, fields in enumerate(decisions, 1)
    ]
    return json.dumps({"meta": {"name": "", "description": ""}, "decisions": records, **more})


def mneme_rulebook(root, *decisions, **more):
    found = parse_memory(memory_text(*decisions, **more), root / ".mneme/project_memory.json", root)
    assert not found.problems
    return Rulebook([], [found])


def note_text(name="rule", **header):
    fields = {key.rstrip("_"): value for key, value in header.items()}
    return render_note({"name": name, "description": "Decided.", **fields}, "Why: a reason.")


def note_rulebook(root, **header):
    note = parse_note(note_text(**header), root / ".shannon/decisions/rule.md", "team")
    found = from_note(note, root)
    assert not found.problems
    return Rulebook([found])
