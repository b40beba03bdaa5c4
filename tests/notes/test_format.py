from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon.notes.format import parse_note, read_note, render_note, split_header

CLEAN = '---\ndescription: Use pnpm\npinned: true\nwhen: ["npm install"]\n---\nNever npm, café.\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("pinned: true", "Pinned: Yes").replace("when", "WHEN"),
        CLEAN.replace(' ["npm install"]', "\n\t- npm install"),
        CLEAN.replace('["npm install"]', "npm install"),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(user, saved):
    note = read_note(user.write("note.md", saved), "global")
    assert (note.text, note.pinned) == ("Use pnpm\nNever npm, café.", True)
    assert (note.when, note.problem) == (("npm install",), "")


@pytest.mark.parametrize("sentence", ["Use x: never y", "`make` first", "*always* test", "no"])
def test_an_unquoted_sentence_is_a_description(sentence):
    note = parse_note(f"---\ndescription: {sentence}\n---\nBody", Path("a.md"), "global")
    assert (note.description, note.problem) == (sentence, "")


@pytest.mark.parametrize("value", ["[unclosed", "[" * 5000, "&a [x]\nmore: [*a, *a]"])
def test_a_broken_header_is_named_and_the_text_survives(value):
    note = parse_note(f"---\ntype: user\nforbid: {value}\n---\nBody", Path("a.md"), "global")
    assert (note.body, note.type) == ("Body", "user")
    assert "line" in note.problem


def test_merge_markers_are_named_and_never_shown():
    note = parse_note(
        "<<<<<<< HEAD\nTabs\n=======\nSpaces\n>>>>>>> other\n", Path("a.md"), "global"
    )
    assert note.body == "Tabs\nSpaces"
    assert "merge markers" in note.problem


prose = st.text(
    st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("-\n:"), min_size=1
)


@given(description=prose, body=prose)
def test_what_is_written_reads_back(description, body):
    header, read, problem = split_header(render_note({"description": description}, body))
    assert (header, read.strip(), problem) == ({"description": description}, body.strip(), "")


def test_no_break_spaces_in_a_header_are_spaces():
    assert split_header("---\npinned:\xa0true\n---\nText")[0] == {"pinned": "true"}
