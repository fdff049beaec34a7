"""Whole processes, timed from start to exit."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from typing import NamedTuple

WIREPROOF = [sys.executable, "-m", "wireproof"]
PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
# A child's peak memory starts from its parent's, so a small process starts each command and reports on it.
_LAUNCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float  # seconds, which vary less than those of the clock on a shared machine
    memory: float  # the peak, in MB


def measure(*command, runs=3, exit_code=0):
    """The least of each cost over some runs."""
    costs = []
    for _ in range(runs):
        started = time.perf_counter()
        launched = subprocess.check_output([sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, command)])
        seconds = time.perf_counter() - started
        ended_with, cpu, memory = launched.split()
        if int(ended_with) != exit_code:
            sys.exit(f"{command} ended with exit code {int(ended_with)}")
        costs.append(Cost(seconds, float(cpu), float(memory)))
    return Cost(*map(min, zip(*costs, strict=True)))


@contextmanager
def scratch_folder():
    """Work in a temporary folder. Python keeps its compiled modules there, as it does for an installed package."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/.compiled"
        yield


@contextmanager
def listening(*arguments):
    """The URL of a wireproof command that listens."""
    command = [*WIREPROOF, *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()
            process.communicate()
