"""Examining batches of recordings in other processes."""

import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

import msgspec
from msgspec import Struct

from wireproof.contract import Contracts
from wireproof.engine.examine import Examiner, Note, Omission
from wireproof.recordings.batch import Batch, read
from wireproof.redaction.credentials import sent_credentials

TASK_SIZE = 1 << 20  # bytes
TASKS_AHEAD = 2  # for each worker, so that none waits while the parent takes in a result


class Screened(Struct, array_like=True):
    """A worker's result for one batch."""

    notes: list[Note | None]  # None for an exchange that was passed over
    passes: list[tuple[tuple[str, tuple[str, ...]], int]]  # exchanges, by protocol and the rules that they passed
    omissions: list[tuple[Omission, int]]
    credentials: set[str]
    damage: list[str]
    skipped: bool


def screen_in_parallel(
    contracts: Contracts, batches: Iterator[Batch], jobs: int
) -> Iterator[tuple[Batch, Screened | None]]:
    """Each batch in order, with its result, or with None if the parent must judge it."""
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(contracts,)) as pool:
        submitted = (
            (task, pool.submit(_screen_all, [batch.for_sending() for batch in task])) for task in _tasks_of(batches)
        )
        pending = deque(islice(submitted, TASKS_AHEAD * jobs))
        while pending:
            task, future = pending.popleft()
            pending.extend(islice(submitted, 1))
            for batch, result in zip(task, future.result(), strict=True):
                yield batch, msgspec.msgpack.decode(result, type=Screened | None)


def _tasks_of(batches: Iterator[Batch]) -> Iterator[list[Batch]]:
    """Small batches go to a worker together, since each message costs the parent time."""
    task, size = [], 0
    for batch in batches:
        task.append(batch)
        size += len(batch.data) if isinstance(batch.data, bytes) else TASK_SIZE
        if size >= TASK_SIZE:
            yield task
            task, size = [], 0
    if task:
        yield task


_examiner: Examiner


def _start_worker(contracts: Contracts) -> None:
    global _examiner
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, signal.SIG_IGN)  # the parent ends the pool
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _examiner = Examiner(contracts)


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _screen_all(batches: list[Batch]) -> list[bytes]:
    return [_screen(batch) for batch in batches]


def _screen(batch: Batch) -> bytes:
    """Our own evidence needs the judge's accounts, and is small, so it is handed back as None."""
    contents = read(batch.received())
    exchanges = contents.exchanges
    if any(exchange.intent for exchange in exchanges):
        return msgspec.msgpack.encode(None)
    notes: list[Note | None] = []
    passes: Counter[tuple[str, tuple[str, ...]]] = Counter()
    omissions: Counter[Omission] = Counter()
    for exchange, examined in zip(exchanges, _examiner.apply_rules(exchanges), strict=True):
        if examined:
            reply, outcomes = examined
            passes[reply.protocol.name, tuple(outcomes.passed)] += 1
            notes.append(_examiner.note(reply, outcomes))
        else:
            omissions[_examiner.omission(exchange)] += 1
            notes.append(None)
    credentials = sent_credentials(exchanges)
    screened = Screened(notes, [*passes.items()], [*omissions.items()], credentials, contents.damage, contents.skipped)
    return msgspec.msgpack.encode(screened)
