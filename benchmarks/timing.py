"""Whole processes, timed from start to exit."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

WIREPROOF = [sys.executable, "-m", "wireproof"]


def measure(*command, cores=None, runs=3, **options):
    """The least seconds of some runs, and the peak memory in MB."""
    pin = (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])) if cores else None
    results = []
    for _ in range(runs):
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=-3, stderr=-3, preexec_fn=pin, **options)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} ended with status {status}")
        results.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    return min(results)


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
