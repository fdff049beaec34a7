"""A finding's place and kind stay the same between runs, and differ between faults."""

import pytest

from wireproof.engine.tally import Likeness
from wireproof.rules.registry import Finding


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("frame 2 /choices/0/delta", "a string", "12"), ("frame 31 /choices/1/delta", "a string", "7")),
        (("/id", "a new id", '"chatcmpl-a1", as in log:1'), ("/id", "a new id", '"chatcmpl-zz", as in log:9')),
        (("/message/content", "no markup", '"<think>Hm"'), ("/message/content", "no markup", '"<think>Well"')),
        (("status", "400", "500 request 8f3a failed (attempt 4)"), ("status", "400", "500 boom (attempt 6)")),
        (("body", "at most 4 tokens", "31 words"), ("body", "at most 16 tokens", "90 words")),
        (("/metadata/colour", '"1" as a string', "1"), ("/metadata/k0", '"2" as a string', "2")),
        (("frame 3", "a JSON event", "Once upon"), ("frame 9", "a JSON event", "Hello there")),
    ],
)
def test_what_varies_between_runs_is_left_out(one, other):
    assert Likeness.of(Finding(*one)) == Likeness.of(Finding(*other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("status", "401", "200"), ("status", "401", "500 boom")),
        (("/error/code", "a string", "null"), ("/error/code", "a string", "400")),
        (("/error/code", "a code", '"unauthorized"'), ("/error/code", "a code", '"not_found"')),
        (("/created", "this field", "it is missing"), ("/model", "this field", "it is missing")),
        (("body", "an event stream", "one JSON document"), ("body", "valid UTF-8", "invalid start byte")),
    ],
)
def test_other_faults_have_other_identities(one, other):
    assert Likeness.of(Finding(*one)) != Likeness.of(Finding(*other))
