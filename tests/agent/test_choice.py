import pytest

from shannon.agent.choice import SHORT_NAMES, Choice, choose
from shannon.core.config import load_config
from shannon.core.project import find_project

LOCAL = Choice("openai", "qwen", "high")


@pytest.mark.parametrize(
    ("now", "given", "expected"),
    [
        (None, {}, Choice("anthropic", SHORT_NAMES["sonnet"])),
        (None, {"model": "claude-code/opus"}, Choice("claude-code", "opus")),
        (None, {"backend": "Claude_Code", "effort": "MAX"}, Choice("claude-code", "", "max")),
        (LOCAL, {}, LOCAL),
        (LOCAL, {"effort": "default"}, Choice("openai", "qwen")),
        (LOCAL, {"model": "anthropic/claude"}, Choice("openai", "anthropic/claude", "high")),
        (LOCAL, {"model": "opus"}, Choice("anthropic", SHORT_NAMES["opus"], "high")),
        (LOCAL, {"backend": "claude-code"}, Choice("claude-code", "", "high")),
        (Choice("claude-code"), {"model": "opus"}, Choice("claude-code", "opus")),
        (Choice("stub", "stub"), {"model": "claude-x"}, Choice("anthropic", "claude-x")),
    ],
)
def test_what_is_not_given_is_filled_in(monkeypatch, now, given, expected):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key")
    assert choose(load_config(find_project()), **given, now=now) == expected
