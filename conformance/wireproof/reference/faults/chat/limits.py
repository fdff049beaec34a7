"""Faults in keeping to caps and stop sequences."""

from wireproof.reference.faults.chat import fault
from wireproof.reference.faults.moves import ignore, only, sent, streamed
from wireproof.reference.turn import Turn


def _stop_late(turn: Turn) -> None:
    if isinstance(stop := turn.fields.get("stop"), str) and turn.answer.finish == "finished":
        turn.answer.text[-1:] = ["".join(turn.answer.text[-1:]) + stop]


def _leak_part_of_stop(turn: Turn) -> None:
    if "green" in str(stop := turn.fields.get("stop")) and isinstance(stop, list):
        turn.answer.text = ["red", " green"]


def _cut_out_stop(turn: Turn) -> None:
    if turn.fields.get("stop") == ["green blue"]:
        turn.answer.text = ["red ", " black", " white", " pink"]


fault(
    "ignores-cap",
    "limits.cap",
    "ask",
    only(sent("story"), lambda turn: turn.fields.update(max_tokens=60)),
    cases="limits.cap",
)
fault(
    "reasons-past-cap",
    "limits.cap-with-reasoning",
    "answer",
    lambda turn: turn.answer.reasoning.extend(turn.answer.reasoning * 20),
    cases="reasoning.efforts",
)
fault(
    "stop-at-cap",
    "limits.length-at-cap",
    "answer",
    only(sent("story"), lambda turn: setattr(turn.answer, "finish", "finished")),
    cases="limits.cap",
)
fault("stream-ignores-stop", "limits.stop", "ask", streamed(ignore("stop")), cases="limits.stop")
fault("includes-stop", "limits.stop", "answer", _stop_late, cases="limits.stop")
fault(
    "stop-within-token-only",
    "limits.stop",
    "ask",
    only(sent('["green blue"]'), ignore("stop")),
    cases="limits.stop-across-tokens",
)
fault("leaks-part-of-stop", "limits.stop-cuts-cleanly", "answer", _leak_part_of_stop, cases="limits.stop-across-tokens")
fault("goes-on-after-stop", "limits.stop-cuts-cleanly", "answer", _cut_out_stop, cases="limits.stop-across-tokens")
fault(
    "keeps-held-text",
    "limits.stop-cuts-cleanly",
    "answer",
    only(sent("pinkzq"), lambda turn: turn.answer.text.pop()),
    cases="limits.stop-across-tokens",
)
