"""The shortcuts for long streams change no finding, and keep memory low."""

import tracemalloc
from pathlib import Path

import pytest

from samples import ASK, USAGE, chunk, completion, exchange, sse, stream
from wireproof.contract import load_contracts
from wireproof.engine.examine import Examiner
from wireproof.recordings import sources
from wireproof.reply import Reply
from wireproof.rules.common import streams
from wireproof.wire import frames
from wireproof.wire.exchange import Exchange, Response

FIXTURES = Path(__file__).parents[1] / "fixtures"
OPENING, STOP, WORD = chunk({"role": "assistant"}), chunk({}, "stop"), chunk({"content": " word"})


def places(recorded, rule, profile="square1"):
    _, outcomes = Examiner(load_contracts(profile)).examine(recorded)
    return [finding.at for finding in outcomes.failed.get(rule, [])]


def with_choice(**fields):
    return WORD | {"choices": [WORD["choices"][0] | fields]}


def memory_of_reply(recorded):
    tracemalloc.start()
    reply = Reply(recorded)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert reply.whole
    return size


def test_frames_that_keep_no_value_give_the_same_outcomes(monkeypatch):
    recorded = list(sources.exchanges([str(FIXTURES)]))
    examiner = Examiner(load_contracts("square1"))
    kept = [outcomes for _, outcomes in filter(None, examiner.examine_all(recorded))]
    monkeypatch.setattr(frames, "MOST_KEPT", 0)
    parsed_again = [outcomes for _, outcomes in filter(None, examiner.examine_all(recorded))]
    assert any(outcomes.failed for outcomes in kept)
    assert parsed_again == kept


def test_frames_far_into_a_stream_take_under_half_the_memory(monkeypatch):
    recorded = exchange(stream(*(f" word{number}" for number in range(2000))))
    kept = memory_of_reply(recorded)
    monkeypatch.setattr(frames, "MOST_KEPT", 0)
    assert memory_of_reply(recorded) < kept / 2


@pytest.mark.parametrize(
    ("odd", "rule", "at"),
    [
        (WORD | {"id": "another"}, "chunks.one-id", "frame 4 /id"),
        (chunk({"content": 7}), "chunks.schema", "frame 4 /choices/0/delta/content"),
        (chunk({"content": " word", "role": "assistant"}), "chunks.role", "frame 4 /choices/0/delta/role"),
        (chunk({"content": " word"}, "over"), "finish.known", "frame 4 /choices/0/finish_reason"),
        (with_choice(index=3), "chunks.choice-index", "frame 4 /choices/0/index"),
        (with_choice(wellspring={}), "wellspring.beside-usage", "frame 4 /choices/0"),
        (WORD | {"usage": USAGE}, "stream.final-usage", "frame 4 /usage"),
    ],
)
def test_an_odd_chunk_among_like_ones_is_found(odd, rule, at):
    assert places(exchange(sse(OPENING, WORD, WORD, odd, WORD, WORD, STOP)), rule) == [at]


def test_like_chunks_all_add_their_text():
    reply = Reply(exchange(stream("a", "b", "", "c", "d")))
    assert reply.text == "abcd"
    assert [delta.frame for delta in reply.choices[0].deltas if delta.text] == [2, 3, 5, 6]


def test_a_bad_byte_is_placed_in_a_body_that_is_decoded_in_parts(monkeypatch):
    monkeypatch.setattr(streams, "DECODED_AT_ONCE", 50)
    body = stream("é", "é", "?").encode().replace(b"?", b"\xff")
    recorded = Exchange(exchange(stream()).request, Response(200, {}, body))
    assert places(recorded, "stream.utf8") == ["frame 4"]


def test_half_a_surrogate_pair_is_legal_json():
    recorded = exchange(stream("a", "?").replace("?", "\\ud83d"))
    assert places(recorded, "stream.frames-are-json") == []
    assert Reply(recorded).text == "a\ufffd"


@pytest.mark.parametrize(("given", "failing"), [({"content": []}, []), ({"tokens": ["Hi"]}, ["/choices/0/logprobs"])])
def test_log_probabilities_must_have_the_form_of_chat(given, failing):
    body = completion()
    body["choices"][0]["logprobs"] = given
    assert places(exchange(body, ask=ASK | {"logprobs": True}), "features.logprobs", "openai") == failing
