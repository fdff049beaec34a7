"""Faults of the reference gateway as a relay."""

from wireproof.reference.faults.chat import fault

for _name, _rule, _profile in [
    ("drops-zero", "relay.request-intact", "square1"),
    ("drops-system", "relay.request-intact", "openai"),
    ("drops-last-part", "relay.request-intact", "square1"),
    ("drops-seed", "relay.options-forwarded", "openai"),
    ("no-clamp", "relay.cap-clamped", "square1"),
    ("forwards-metadata", "relay.metadata-withheld", "subq"),
    ("forwards-key", "relay.caller-key-withheld", "square1"),
    ("trims-text", "relay.answer-intact", "square1"),
    ("drops-reasoning", "relay.reasoning-intact", "square1"),
    ("buffers", "relay.frames-as-they-come", "square1"),
    ("no-pings", "stream.pings", "square1"),
    ("hides-cut", "relay.failure-visible", "square1"),
    ("passes-401", "relay.failure-status", "square1"),
    ("leaks-credential", "relay.credential-hidden", "square1"),
    ("ignores-disconnect", "relay.disconnect-passed-on", "square1"),
]:
    fault(
        f"relay-{_name}", _rule, "admit", id, _profile, "upstream", "relay.*" if _name == "no-pings" else "relay.[!s]*"
    )
