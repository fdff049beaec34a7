"""A default run's time and cost, the proxy's delay, and start-up through each interface."""

import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import httpx
from timing import WIREPROOF, listening, measure

import wireproof
from wireproof.contract import load_contract
from wireproof.generate import invalid, valid
from wireproof.generate.shape import Shape
from wireproof.reference.admission import KEY
from wireproof.serving import Outgoing, serve

PYTEST = [sys.executable, "-m", "pytest"]


def default_run():
    with listening("serve", "--first-token", 0.3, "--per-token", 0.01) as url:
        run = [*WIREPROOF, "run", "--base-url", url, "--profile", "square1"]
        serial, seconds = measure(*run, "--concurrency", 1, runs=1)[0], measure(*run)[0]
        spend = json.loads(Path("reports/latest/report.json").read_text())["spend"]
        print(f"default run: {seconds:.1f} s, one by one {serial:.1f} s, ratio {seconds / serial:.2f}; {spend}")
        suite = [*PYTEST, "--pyargs", "wireproof.suite", "--wireproof-base-url", url, "--wireproof-profile", "square1"]
        print(f"the same through pytest: {measure(*suite, runs=1)[0]:.1f} s")


def drawing():
    shape, started = Shape(load_contract("square1")), time.perf_counter()
    strategy = valid.requests(valid.Recipe(shape, frozenset({"tools", "images"})))
    pool = [{"model": "m"} | request for request in islice(valid.draw_many(strategy, 0), valid.POOL)]
    count = len(valid.covering(shape, pool)) + len(invalid.break_each(shape, pool))
    print(f"drawing {count} requests: {time.perf_counter() - started:.2f} s")


async def proxy_delay():
    """Each frame carries the time at which it was written."""

    async def frames():
        for _ in range(300):
            await asyncio.sleep(0.005)
            yield b": %.6f\n\n" % time.perf_counter()

    async def handler(request):
        return Outgoing(200, {}, frames())

    async def median_delay(url):
        async with httpx.AsyncClient() as client, client.stream("GET", url) as response:
            return statistics.median(
                [time.perf_counter() - float(data.split()[1]) async for data in response.aiter_raw()]
            )

    async with serve(handler) as direct:
        with listening("proxy", "--base-url", direct, "--profile", "openai") as proxied:
            print(
                f"the proxy adds {1000 * (await median_delay(proxied) - await median_delay(direct)):.2f} ms to a frame"
            )


def start_up():
    print(f"--help: {measure(*WIREPROOF, '--help', runs=9)[0]:.3f} s; demo: {measure(*WIREPROOF, 'demo')[0]:.1f} s")
    print(f"verify: {measure(*WIREPROOF, 'verify', 'reports/latest')[0]:.2f} s")
    line = json.loads(Path("reports/latest/exchanges.jsonl").read_text().split("\n")[1])["response"]
    response = httpx.Response(200, headers=line["headers"], text=line["body"])
    wireproof.judge(response, "square1")
    started = time.perf_counter()
    assert all(wireproof.judge(response, "square1").ok for _ in range(2000))
    print(f"wireproof.judge: {(time.perf_counter() - started) / 2000 * 1e6:.0f} microseconds a response")
    Path("test_other.py").write_text("def test(): pass")
    loaded, blocked = (measure(*PYTEST, *options, runs=15)[0] for options in ([], ["-p", "no:wireproof"]))
    print(f"the idle plugin adds {1000 * (loaded - blocked):.0f} ms to pytest")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["WIREPROOF_API_KEY"] = KEY
    default_run()
    drawing()
    asyncio.run(proxy_delay())
    start_up()
