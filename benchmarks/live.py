"""Live runs' time and cost, the delay of the proxy and of playback, and start-up through each interface."""

import asyncio
import json
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import logs
from timing import PYTEST, WIREPROOF, listening, measure, scratch_folder

import wireproof
from wireproof.contract import load_contract, load_contracts
from wireproof.generate.drawing import default_packs
from wireproof.generate.invalid import break_each
from wireproof.reference.admission import KEY
from wireproof.reference.gateway import Reference
from wireproof.scenarios.common.drawn import load_catalog
from wireproof.serving import Outgoing, serve

FIRST_TOKEN, PER_TOKEN = 0.3, 0.01  # seconds
MODELS = 40
TIMED_FRAMES, RECORDINGS, JUDGEMENTS = 300, 200, 2000


def spend(folder="reports/latest"):
    spent = json.loads(Path(folder, "report.json").read_text())["spend"]
    return f"{spent['requests']} requests, {spent['completions']} completions, {spent['output_tokens']} output tokens"


def live_runs():
    with listening("serve", "--first-token", FIRST_TOKEN, "--per-token", PER_TOKEN) as url:

        def run(protocol, *options):
            command = [*WIREPROOF, "run", "--base-url", url, "--profile", logs.PROFILE, "--protocol", protocol]
            return measure(*command, "--out", protocol, *options, runs=1)

        with ThreadPoolExecutor() as pool:  # these runs mostly wait, so they can overlap
            serial = {protocol: pool.submit(run, protocol, "--concurrency", 1) for protocol in ("chat", "all")}
        for protocol, one_by_one in serial.items():
            cost, slow = run(protocol), one_by_one.result().seconds
            print(f"--protocol {protocol}: {cost.seconds:.1f} s with {cost.cpu:.1f} s of CPU; {spend(protocol)}")
            print(f"one request at a time: {slow:.1f} s, ratio {cost.seconds / slow:.2f}")
        options = ["--wireproof-base-url", url, "--wireproof-profile", logs.PROFILE]
        suite = measure(*PYTEST, "--pyargs", "wireproof.suite", *options, runs=1)
        print(f"a default run through pytest: {suite.seconds:.1f} s")


async def many_models():
    gateway = Reference(load_contracts("openai"), other_models=tuple(f"model-{number}" for number in range(MODELS)))
    async with serve(gateway) as url:
        run = [*WIREPROOF, "run", "--base-url", url, "--profile", "openai", "--model", "all"]
        cost = await asyncio.to_thread(measure, *run, runs=1)
    print(f"--model all on {MODELS} models: {cost.cpu:.1f} s of CPU, {cost.memory:.0f} MB; {spend()}")


def drawing():
    contract, started = load_contract(logs.PROFILE), time.process_time()
    catalog = load_catalog(contract, has_tools=True, has_images=True)
    count = len(default_packs(catalog, 0)) + len(break_each(catalog))
    print(f"drawing {count} requests: {time.process_time() - started:.2f} s")


async def proxy_delay():
    """Each frame carries the time at which it was written."""

    async def frames():
        for _ in range(TIMED_FRAMES):
            await asyncio.sleep(0.005)
            yield b": %.6f\n\n" % time.perf_counter()

    async def handler(request):
        return Outgoing(200, {}, frames())

    async def median_delay(url):
        async with httpx.AsyncClient() as client, client.stream("GET", url) as response:
            delays = [time.perf_counter() - float(data.split()[1]) async for data in response.aiter_raw()]
        return statistics.median(delays)

    async with serve(handler) as direct:
        with listening("proxy", "--base-url", direct, "--profile", "openai") as proxied:
            added = await median_delay(proxied) - await median_delay(direct)
    print(f"the proxy adds {1000 * added:.2f} ms to a frame")


def milliseconds_to_answer(url, lines):
    """The median time for the requests of these lines, sent one after another."""
    with httpx.Client(headers={"authorization": f"Bearer {KEY}"}) as client:
        address = f"{url.removesuffix('/v1')}/v1/chat/completions"
        responses = [client.post(address, json=json.loads(line["request"]["body"])) for line in lines]
    return 1000 * statistics.median(response.raise_for_status().elapsed.total_seconds() for response in responses)


def agent_requests():
    lines = list(logs.lines("chat", logs.agent_prompts(RECORDINGS)))
    started = time.perf_counter()
    with listening("serve", "--from", logs.write("agent.jsonl", lines)) as url:
        ready = time.perf_counter() - started
        played = milliseconds_to_answer(url, lines)
        print(f"playback of {RECORDINGS} agent requests: ready in {ready:.1f} s, then {played:.1f} ms for each")
        with listening("proxy", "--base-url", url, "--profile", logs.PROFILE) as proxied:
            print(f"the proxy adds {milliseconds_to_answer(proxied, lines) - played:.1f} ms to each")


def judging():
    [line] = logs.lines("chat", logs.plain_prompts(1))
    response = httpx.Response(200, headers=line["response"]["headers"], text=line["response"]["body"])
    wireproof.judge(response, logs.PROFILE).assert_conformant()
    started = time.process_time()
    for _ in range(JUDGEMENTS):
        wireproof.judge(response, logs.PROFILE)
    each = (time.process_time() - started) / JUDGEMENTS
    program = "import httpx, wireproof; wireproof.judge(httpx.Response(400, json={'error': {}}))"
    first = measure(sys.executable, "-c", program, runs=5).cpu - measure(sys.executable, "-c", "import httpx").cpu
    print(f"wireproof.judge: {first:.2f} s for the first response, and then {each * 1e6:.0f} microseconds")


def start_up():
    print(f"--help: {measure(*WIREPROOF, '--help', runs=9).cpu:.3f} s")
    print(f"demo: {measure(*WIREPROOF, 'demo', runs=1).seconds:.1f} s")
    print(f"verify: {measure(*WIREPROOF, 'verify', 'reports/latest').cpu:.2f} s")
    Path("test_other.py").write_text("def test(): pass")
    loaded, blocked = (measure(*PYTEST, *options, runs=7).cpu for options in ([], ["-p", "no:wireproof"]))
    print(f"the idle plugin adds {1000 * (loaded - blocked):.0f} ms to pytest")


with scratch_folder():
    os.environ["WIREPROOF_API_KEY"] = KEY
    start_up()
    judging()
    drawing()
    asyncio.run(proxy_delay())
    agent_requests()
    asyncio.run(many_models())
    live_runs()
