import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import SHARED, needs_shared
from wireproof.wire import sse


def parse(*pieces):
    parser = sse.Parser()
    for piece in pieces:
        parser.feed(piece)
    parser.close()
    return parser


def dispatched(parser):
    return [event.data.decode() for event in parser.events if event.closed]


def check_every_split(body, events):
    for cut in range(len(body) + 1):
        assert dispatched(parse(body[:cut], body[cut:])) == events
    assert dispatched(parse(*(bytes([byte]) for byte in body))) == events


@pytest.mark.parametrize(
    ("body", "events"),
    [
        ("\ufeffdata: a\n\n\ufeffdata: b\n\n", ["a"]),
        ("data:a\r\n\r\ndata:  b\r\rdata\n\n", ["a", " b", ""]),
        ("data: a\n: ping\ndata: b\n\n", ["a\nb"]),
        ("data: a\u2028b\u0085c\x0bd\x1ce\n\n", ["a\u2028b\u0085c\x0bd\x1ce"]),
        ("DATA: a\n data: b\nevent: x\n\n", []),
        ("data: a\n\ndata: b\n", ["a"]),
    ],
)
def test_events(body, events):
    check_every_split(body.encode(), events)


@needs_shared
def test_web_platform_cases():
    cases = re.findall(r'`(".*?")` \| `(\[.*\])` \|$', (SHARED / "sse-cases.md").read_text(), re.MULTILINE)
    assert len(cases) == 18
    for body, events in cases:
        check_every_split(json.loads(body).encode(), json.loads(events))


def test_it_keeps_what_a_browser_discards():
    parser = parse(b": ping\nstray\nretry: 0300\nretry: 1x\nid: 7\nevent: e\ndata: a\n\ndata: b")
    assert [(aside.kind, aside.line) for aside in parser.asides] == [("comment", b": ping"), ("unknown", b"stray")]
    assert [(event.name, event.data, event.closed) for event in parser.events] == [("e", b"a", True), ("", b"b", False)]
    assert parser.retry == 300
    assert parser.last_id == b"7"


@given(st.lists(st.sampled_from([b"data:", b"\r", b"\n", b" ", b":", b"x", b"\xef", b"\xbb\xbf", b"id"]), max_size=30))
def test_the_split_never_matters(pieces):
    whole, split = parse(b"".join(pieces)), parse(*pieces)
    assert whole.events == split.events
    assert whole.asides == split.asides


@given(st.lists(st.sampled_from([b"event: e\n", b"data: x\n\n", b"data: ", b"event: ", b"\n", b": c\n", sse.BOM])))
def test_a_whole_body_is_read_as_a_fed_one_is(pieces):
    whole, fed = sse.parse(b"".join(pieces)), parse(*pieces)
    assert whole.events == fed.events
    assert whole.asides == fed.asides
