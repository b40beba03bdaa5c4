"""Floors a little under the figures of docs/recall.md, so that a change for the worse shows."""

import pytest

from benchmarks.recall_accuracy import CASE_FILES, score
from tests.support.model import give_model

CLINIC = next(file for file in CASE_FILES if file.stem == "clinic")


@pytest.mark.parametrize(
    ("model", "floors"),
    [
        (True, {"in top five": 95, "shown": 80, "paraphrase shown": 60, "silent": 93}),
        (False, {"in top five": 80, "shown": 50, "silent": 93}),
    ],
)
def test_the_right_note_is_shown_and_otherwise_none(user, model, floors):
    if model:
        give_model(user)
    figures = score(user, CLINIC)
    assert {name: figures[name] for name in floors if figures[name] < floors[name]} == {}
