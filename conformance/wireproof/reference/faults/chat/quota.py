"""Faults in quota headers, request ids and receipts."""

import time

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import GONE, header, only, plain, put
from wireproof.reference.turn import Turn


def _use_falls(turn: Turn) -> None:
    used = round(90 - turn.state["completions"] / 10, 1)
    put("wellspring/session/used_pct", used)(turn)
    put("wellspring/session/remaining_pct", round(100 - used, 1))(turn)


fault("go-duration", "response.headers", "head", header("x-ratelimit-reset-requests", "6m0s"), cases="chat.modes")
fault("percent-sign", "response.headers", "head", header("x-weekly-used-pct", "12%"), cases="chat.modes")
fault("no-weekly-reset", "quota.headers-present", "head", header("x-weekly-reset", GONE), cases="chat.modes")
fault(
    "epoch-reset",
    "quota.headers-sane",
    "head",
    header("x-session-reset", lambda turn: str(int(time.time()) + 60)),
    cases="chat.modes",
)
fault(
    "negative-remaining",
    "quota.headers-sane",
    "head",
    header("x-ratelimit-remaining-requests", "-1"),
    cases="chat.modes",
)
fault(
    "remaining-alone",
    "quota.headers-sane",
    "head",
    plain(lambda turn: turn.headers.update({"x-ratelimit-remaining-requests": "5"})),
    "openai",
    cases="chat.modes",
)
fault(
    "stale-headers",
    "quota.headers-match-receipt",
    "head",
    plain(header("x-session-used-pct", "77.5"), header("x-session-remaining-pct", "22.5")),
    cases="chat.modes",
)
fault("use-falls", "quota.use-never-falls", "chunks", _use_falls, cases="generated.valid")
fault(
    "no-request-id-on-401",
    "request-id.present",
    "head",
    only(lambda turn: turn.status == 401, header("x-sq1-request-id", GONE)),
    cases="auth.embeddings",
)
fault(
    "one-id-twice",
    "request-id.distinct",
    "head",
    header("x-request-id", lambda turn: turn.headers["x-sq1-request-id"]),
    cases="chat.modes",
)
fault("fixed-request-id", "request-id.unique", "head", header("x-sq1-request-id", "1"), cases="chat.modes")
fault(
    "receipt-bad-date",
    "wellspring.schema",
    "plain",
    put("wellspring/weekly/resets_at", "next Monday"),
    cases="chat.modes",
)
fault("receipt-no-rpm", "wellspring.schema", "chunks", put("wellspring/rpm", GONE), cases="chat.modes")
fault(
    "receipt-in-usage",
    "wellspring.beside-usage",
    "plain",
    lambda turn: turn.body["usage"].update(wellspring=turn.body.pop("wellspring")),
    cases="chat.modes",
)
fault(
    "no-stream-receipts",
    "wellspring.present",
    "chunks",
    put("wellspring", GONE),
    cases="chat.* concurrency.streams limits.*",
)
fault(
    "receipt-unbalanced", "wellspring.figures", "chunks", put("wellspring/weekly/remaining_pct", 50), cases="chat.modes"
)
fault(
    "receipt-long-decimals",
    "wellspring.figures",
    "plain",
    put("wellspring/session/request_pct", 0.12345),
    cases="chat.modes",
)
fault(
    "receipt-wrong-zone",
    "wellspring.resets-agree",
    "plain",
    put("wellspring/session/resets_at", lambda at: at[:-6] + "+09:00"),
    cases="chat.modes",
)
