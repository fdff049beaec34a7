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


def peer_rate(name, log):
    """Exchanges a second, on the start of a log and with the peer's start-up left out, in its favour."""
    costs = []
    for count in (1, PEER_EXCHANGES + 1):
        with Path(log).open() as lines:
            Path("peer.jsonl").write_text("".join(islice(lines, count)))
        costs.append(measure(*PEERS, name, "peer.jsonl", runs=2).cpu)
    return PEER_EXCHANGES / (costs[1] - costs[0])


def bodies():
    log = logs.write("plain.jsonl", logs.lines("chat", logs.plain_prompts(BODIES)))
    cost = logs.replay(log, runs=2)
    rate, theirs = BODIES / cost.cpu, peer_rate("openapi-core", log)
    print(f"{BODIES:,} bodies: {rate:,.0f}/s, openapi-core {theirs:.0f}/s, ratio {rate / theirs:.1f}")
    print(f"two jobs: {cost.seconds / logs.replay(log, '--jobs', 2, runs=2).seconds:.2f} times one")
    copies = [Path(f"copy-{number}.jsonl") for number in range(LOG_COPIES)]
    for copy in copies:
        copy.hardlink_to(log)
    memory = logs.replay(*copies, runs=1).memory
    print(f"memory: {cost.memory:.0f} MB, and {memory:.0f} MB for {LOG_COPIES * BODIES:,} bodies")


def streams(protocol):
    log = logs.write("streams.jsonl", logs.lines(protocol, logs.streamed_prompts(STREAMS)))
    rate, theirs = STREAMS / logs.replay(log, runs=2).cpu, peer_rate(protocol, log)
    print(f"{STREAMS:,} streams of {protocol}: {rate:,.0f}/s, the SDK {theirs:.0f}/s, ratio {rate / theirs:.1f}")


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
