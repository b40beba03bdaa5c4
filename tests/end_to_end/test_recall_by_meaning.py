"""A prompt that shares no word with a note, in the real Claude Code."""

import time

from tests.support.corpus import filler, store_notes
from tests.support.model import give_model
from tests.support.user import context_of

LESSON = "Kittens at the shelter are vaccinated before they are adopted."
PARAPHRASE = "should young cats get their jabs before a family takes them home?"


def test_a_paraphrase_brings_a_note_that_the_briefing_had_no_room_for(user, claude):
    give_model(user)
    user.run("remember", "--id", "rule", f"{LESSON}\n\n{filler(1, 2200)}")
    store_notes(user, ["Colours come from the theme.", "Tests run with make."])
    user.configure("memory.budget = 500")
    deadline = time.monotonic() + 120
    daemon = {"SHANNON_DAEMON": "1"}
    while LESSON not in context_of(user.hook("UserPromptSubmit", daemon, prompt=PARAPHRASE)):
        assert time.monotonic() < deadline, "the daemon did not load the model"
    assert claude(PARAPHRASE).first_seen("topic1word100") == 0
    assert not claude("What is a monad?").reached_model("topic1word100")
