"""Each way in which a request fails ends in a retry or a clear message, with the prompt kept."""

import time
from email.utils import formatdate

import anthropic
import httpx2
import pytest

from shannon.agent.backends.http import status_error
from shannon.agent.events import Compacted, ReplyDiscarded, Retrying
from tests.support.agents import API_BACKENDS, of_kind, stored, write
from tests.support.claude_rig import Text
from tests.support.model_server import SUMMARY, Cut, Status

on_both = pytest.mark.parametrize("backend", API_BACKENDS)
TOO_LONG = Status(400, "prompt is too long: 250000 tokens > 200000 maximum")


@on_both
def test_passing_trouble_is_retried_after_the_advised_wait(server, start, backend):
    limited = Status(429, headers={"retry-after-ms": "30"})
    server.script = [Status(529), limited, Cut(Text("half")), Cut(Text("a"), "error"), Text("all")]
    agent = start(backend)
    assert agent.ask("go").text == "all"
    retries = of_kind(agent.events, Retrying)
    assert [retry.attempt for retry in retries] == [1, 2, 3, 4]
    assert "overloaded" in retries[0].reason
    assert retries[1].seconds == 0.03
    assert len(of_kind(agent.events, ReplyDiscarded)) == 4
    assert [m.text for m in stored()[0].messages if m.role == "assistant"] == ["all"]


@on_both
@pytest.mark.parametrize(
    ("failure", "requests", "words"),
    [
        (Status(529), 3, "is overloaded"),
        (Status(429), 3, "limiting the rate"),
        (Status(429, headers={"retry-after": "3600"}), 1, "60 minutes"),
        (Status(401, "invalid x-api-key"), 1, "refused the API key"),
        (TOO_LONG, 1, "too long for the model"),
    ],
)
def test_lasting_trouble_is_explained_and_the_prompt_kept(
    server, start, backend, failure, requests, words
):
    server.script = [failure] * requests
    agent = start(backend, {"agent.retries": 2})
    result = agent.ask("my long prompt")
    assert (result.stop_reason, len(server.requests)) == ("error", requests)
    assert words in result.error
    assert stored()[0].prompt == "my long prompt"
    assert agent.ask("again").text == "done"


@on_both
@pytest.mark.parametrize("then", ["closes", "hangs"])
def test_a_cut_stream_is_kept_as_partial_and_its_call_never_runs(
    user, server, start, backend, then
):
    server.script = [Cut([Text("I began"), write("made.txt", "x")], then)] * 2
    agent = start(backend, {"agent.retries": 1, "agent.silence_seconds": 0.5})
    result = agent.ask("go")
    assert len(server.requests) == 2
    assert ("went silent" if then == "hangs" else "closed the stream") in result.error
    assert (stored()[0].reply, stored()[0].stop_reason) == ("I began", "error")
    assert not (user.project / "made.txt").exists()
    assert agent.ask("go on").stop_reason == "end_turn"


@on_both
def test_an_overflow_is_compacted_and_the_prompt_sent_again(server, start, backend):
    server.script = [Text("an old answer"), TOO_LONG, Text("it fits")]
    agent = start(backend)
    agent.ask("first")
    assert agent.ask("a prompt about pears").text == "it fits"
    sent = server.main[-1].text()
    assert "an old answer" not in sent
    assert "a prompt about pears" in sent.partition(SUMMARY)[2]
    assert of_kind(agent.events, Compacted)[0].automatic


@on_both
def test_an_overflow_that_compaction_cannot_cure_ends(server, start, backend):
    server.script = [Text("an old answer"), *[TOO_LONG] * 9]
    agent = start(backend)
    agent.ask("first")
    assert "too long" in agent.ask("huge").error
    assert len(server.main) == 3


def test_without_a_key_or_a_server_the_prompt_is_kept(server, start, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    for backend, variable in (("anthropic", "ANTHROPIC_API_KEY"), ("openai", "OPENAI_BASE_URL")):
        result = start(backend).ask(f"for {backend}")
        assert variable in result.error
        assert stored(result.session)[0].prompt == f"for {backend}"
    assert not server.requests


def test_claude_code_reports_a_bad_key_and_retries_an_overload(server, start):
    server.script = [Status(529), Text("through"), *[Status(401, "invalid x-api-key")] * 9]
    agent = start("claude-code", {"agent.retries": 1})
    assert agent.ask("first").text == "through"
    assert of_kind(agent.events, Retrying)
    assert "Make `claude` work by itself" in agent.ask("second").error
    assert stored()[-1].prompt == "second"


@pytest.mark.parametrize("advice", [None, "true", "false"])
def test_what_is_retried_is_what_the_sdk_retries(advice):
    headers = {"x-should-retry": advice} if advice else {}
    with anthropic.Anthropic(api_key="made-up-key") as sdk:
        for status in (400, 401, 402, 403, 404, 408, 409, 422, 429, 500, 502, 503, 504, 529):
            theirs = sdk._should_retry(httpx2.Response(status, headers=headers))
            assert (status_error("", status, headers, "").trouble == "passing") == theirs


def test_the_advised_wait_is_read_as_the_sdk_reads_it():
    date = formatdate(time.time() + 100, usegmt=True)
    with anthropic.Anthropic(api_key="made-up-key") as sdk:
        for headers in (
            {"retry-after": "7"},
            {"retry-after": "0.5"},
            {"retry-after": date},
            {"retry-after": "7", "retry-after-ms": "250"},
        ):
            theirs = sdk._parse_retry_after_header(httpx2.Headers(headers))
            assert status_error("", 429, headers, "").wait == pytest.approx(theirs, rel=0.05)
    assert status_error("", 429, {"retry-after": "soon"}, "").wait is None
