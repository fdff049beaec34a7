"""Replay with all rules on, against openapi-core and the official SDKs. Rates are for a second of CPU time."""

import sys
from itertools import islice
from pathlib import Path

import logs
from timing import measure, scratch_folder

from wireproof.protocols import PROTOCOLS

PEERS = [sys.executable, Path(__file__).resolve().parent / "peers.py"]
BODIES, STREAMS = 100_000, 5000
PEER_EXCHANGES = 600
LONG_STREAM = 100_000  # frames
LOG_COPIES = 4
ROUNDS = 5


def compare(what, log, count, peer):
    """A shared machine's speed drifts, so the two take turns and each keeps its best round.

    The peer reads only the start of the log, and its start-up is left out, in its favour.
    """
    for name, size in [("one.jsonl", 1), ("some.jsonl", PEER_EXCHANGES + 1)]:
        with Path(log).open() as lines:
            Path(name).write_text("".join(islice(lines, size)))
    ours, start_ups, theirs = [], [], []
    for _ in range(ROUNDS):
        ours.append(logs.replay(log, runs=1).cpu)
        start_ups.append(measure(*PEERS, peer, "one.jsonl", runs=1).cpu)
        theirs.append(measure(*PEERS, peer, "some.jsonl", runs=1).cpu)
    rate, peer_rate = count / min(ours), PEER_EXCHANGES / (min(theirs) - min(start_ups))
    print(f"{count:,} {what}: {rate:,.0f}/s, the peer {peer_rate:.0f}/s, ratio {rate / peer_rate:.1f}")


def bodies():
    log = logs.write("plain.jsonl", logs.lines("chat", logs.plain_prompts(BODIES)))
    compare("bodies", log, BODIES, "openapi-core")
    cost = logs.replay(log, runs=1)
    print(f"two jobs: {cost.seconds / logs.replay(log, '--jobs', 2, runs=1).seconds:.2f} times one")
    copies = [Path(f"copy-{number}.jsonl") for number in range(LOG_COPIES)]
    for copy in copies:
        copy.hardlink_to(log)
    memory = logs.replay(*copies, runs=1).memory
    print(f"memory: {cost.memory:.0f} MB, and {memory:.0f} MB for {LOG_COPIES * BODIES:,} bodies")


def streams(protocol):
    log = logs.write("streams.jsonl", logs.lines(protocol, logs.streamed_prompts(STREAMS)))
    compare(f"streams of {protocol}", log, STREAMS, protocol)


def long_stream(protocol):
    half, whole = (
        logs.replay(logs.write("long.jsonl", [logs.long_stream(protocol, frames)]), runs=1)
        for frames in (LONG_STREAM // 2, LONG_STREAM)
    )
    growth = f"{whole.cpu / half.cpu:.1f} times that of half as many"
    print(f"{LONG_STREAM:,} frames of {protocol}: {whole.memory:.0f} MB; {whole.cpu:.1f} s, {growth}")


with scratch_folder():
    bodies()
    for name in PROTOCOLS:
        streams(name)
        long_stream(name)
