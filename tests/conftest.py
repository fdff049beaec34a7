import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from wireproof.config import Settings
from wireproof.engine import embedded, live
from wireproof.engine.output import Output
from wireproof.reference import admission
from wireproof.serving import serve

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
hypothesis_settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
FIXTURES = ROOT / "fixtures"
KEY = admission.KEY
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="outside data is not here")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working directory, and none of the user's settings."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("WIREPROOF_") and name != "WIREPROOF_REAL"]:
        monkeypatch.delenv(name)


@pytest.fixture
def spare_port():
    """Gives ports that refuse connections, and that the system hands to no one else until the test ends.

    Each is bound but not listening, so a server that is told its number can still take it.
    """
    with ExitStack() as held:

        def reserve():
            holder = held.enter_context(socket.socket())
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("", 0))
            return holder.getsockname()[1]

        yield reserve


async def demo(*faults, profile="square1", relay=False, gateway=None, **settings):
    """A run against the reference gateway, in this process."""
    output = Output("run", Settings(profile=profile, **{"out": "out"} | settings))
    await embedded.demo(output, faults, relay=relay, **(gateway or {}))
    return output.close()


async def run_against(handler, profile="square1", key=KEY, **settings):
    """A run against any handler, in this process."""
    async with serve(handler) as url:
        output = Output("run", Settings(profile=profile, base_url=url, **{"out": "out"} | settings))
        await live.run(output, key)
    return output.close()


def failing(report):
    return {rule.id for rule in report.rules if rule.outcome == "fail"}


def read_report(folder="out"):
    return json.loads(Path(folder, "report.json").read_text(encoding="utf-8"))


def failing_in(folder="out"):
    return {rule["id"] for rule in read_report(folder)["rules"] if rule["outcome"] == "fail"}


def evidence(folder="out"):
    return [json.loads(line) for line in Path(folder, "exchanges.jsonl").read_bytes().splitlines()]


def everything_written(folder="out"):
    return "".join(path.read_text(encoding="utf-8") for path in Path(folder).rglob("*") if path.is_file())


def python(*arguments, env=None, stdin=None):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"WIREPROOF_API_KEY": KEY} | (env or {}),
        input=stdin,
        capture_output=True,
        timeout=120,
    )
    done.text = (done.stdout + done.stderr).decode()
    return done


def wireproof(*arguments, **how):
    done = python("-m", "wireproof", *arguments, **how)
    assert "Traceback" not in done.text
    return done


async def in_thread(function, *arguments, **how):
    """For a subprocess that talks to a server in this test's event loop."""
    return await asyncio.to_thread(function, *arguments, **how)


@contextmanager
def listening(*arguments):
    """A wireproof command that listens, with its URL as `process.url`."""
    command = [sys.executable, "-m", "wireproof", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            process.url = re.search(r"http://\S+", process.stdout.readline())[0]
            yield process
        finally:
            if process.poll() is None:
                process.send_signal(signal.SIGINT)
            process.text = process.communicate(timeout=30)[0]
