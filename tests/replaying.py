"""Replays of a few log lines, in this process."""

from pathlib import Path

import samples
from wireproof.config import Settings
from wireproof.engine.output import Output
from wireproof.engine.replay import replay


def replayed(*lines, profile="openai", out="out", **settings):
    Path("log.jsonl").write_text(samples.jsonl(*lines))
    return replay(["log.jsonl"], Output("replay", Settings(profile=profile, out=out, **settings)))
