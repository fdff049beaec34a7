"""Replay against openapi-core and the OpenAI SDK, with all rules on."""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

import yaml
from timing import WIREPROOF, measure

from wireproof.contract import load_contracts
from wireproof.reference.gateway import Reference
from wireproof.wire.exchange import Request

PEERS = [sys.executable, Path(__file__).resolve().parent / "peers.py"]
URL = "https://gateway.example/v1/chat/completions"


def lines(count, stream):
    """Sound Square1 exchanges, each with ids, a prompt and quota figures of its own."""
    gateway, source = Reference(load_contracts("square1"), keys=(), rpm=10**9), random.Random(0)
    headers = {"authorization": "Bearer sq-arca-0123456789abcdef0123", "content-type": "application/json"}
    for number in range(count):
        prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Tell story {number}."}]
        cap = 91 if stream else source.randint(10, 60)
        body = json.dumps({"model": "reference-chat", "messages": prompt, "max_tokens": cap, "stream": stream})
        if number % 500 == 0:  # before the pools run dry
            gateway.meter = type(gateway.meter)(10**9, 60)
        gateway.respond(turn := gateway.admit(Request("POST", "/v1/chat/completions", {}, body.encode())))
        response = {"status": 200, "headers": turn.headers, "body": b"".join(turn.wire).decode()}
        yield {"request": {"method": "POST", "url": URL, "headers": headers, "body": body}, "response": response}


def log(name, count, stream=False):
    with Path(name).open("w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines(count, stream))
    return name


def replay(*arguments, **how):
    return measure(*WIREPROOF, "replay", *arguments, "--profile", "square1", "--fail-on-warnings", **how)


def peer_rate(name, count, stream):
    """Exchanges a second, on a smaller log and with the peer's start-up left out, in its favour."""
    few, many = (measure(*PEERS, name, log("peer.jsonl", size, stream), cores=1, runs=2)[0] for size in (1, count + 1))
    return count / (many - few)


def main():
    seconds, memory = replay(log("plain.jsonl", 100_000), cores=1)
    rate, theirs = 100_000 / seconds, peer_rate("openapi-core", 1000, False)
    print(f"100,000 plain: {rate:,.0f}/s, openapi-core {theirs:.0f}/s, ratio {rate / theirs:.1f}; {memory:.0f} MB")
    print(f"two jobs: {seconds / replay('plain.jsonl', '--jobs', 2)[0]:.2f} times one")
    rate, theirs = 5000 / replay(log("streams.jsonl", 5000, True), cores=1)[0], peer_rate("sdk", 300, True)
    print(f"5,000 streams: {rate:.0f}/s, the SDK {theirs:.0f}/s, ratio {rate / theirs:.1f}")
    [line] = lines(1, True)
    response = {
        "status": {"code": 200},
        "headers": line["response"]["headers"],
        "body": {"string": line["response"]["body"]},
    }
    Path("one.yaml").write_text(yaml.safe_dump({"interactions": [line | {"response": response}]}))
    print(f"one cassette: {replay('one.yaml', cores=1, runs=7)[0]:.2f} s")
    memory = replay(log("plain.jsonl", 1_000_000), cores=1, runs=1)[1]
    print(f"1,000,000 plain: {memory:.0f} MB; report.html {Path('reports/latest/report.html').stat().st_size >> 10} KB")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
