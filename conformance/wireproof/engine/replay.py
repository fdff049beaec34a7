"""Judging recordings, on one core or several with the same result."""

import gc
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path

import msgspec
from msgspec import Struct

from wireproof.contract import Contracts
from wireproof.contract.profile import Definition
from wireproof.engine.examine import Examiner, Note
from wireproof.engine.judge import Judge
from wireproof.engine.output import Output
from wireproof.recordings import evidence, sources
from wireproof.recordings.batch import Batch, read
from wireproof.report.result import Report


class Screened(Struct, array_like=True):
    """A worker's result for one batch."""

    notes: list[Note | None]  # None for an exchange that was passed over
    passes: list[tuple[tuple[str, tuple[str, ...]], int]]
    damage: list[str]


def replay(
    paths: Iterable[str], output: Output, jobs: int = 1, progress: Callable[[int], None] | None = None
) -> Report:
    files = sources.find_files(paths)
    output.open(name for name, _ in files)
    with suppress(ValueError):  # on Windows, no path leads to another drive
        output.run.directory = sources.label_of(os.path.relpath(Path.cwd(), output.folder.resolve()))
    batches = chain.from_iterable(sources.batches(name, named, output.run.evidence) for name, named in files)
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)  # judging makes many short-lived objects, and next to no cycles
    try:
        for _ in judge_batches(output.judge, batches, jobs):
            if progress:
                progress(output.judge.exchanges)
    except KeyboardInterrupt:
        output.run.stopped.append("the replay was interrupted")
    finally:
        gc.set_threshold(*thresholds)
    return output.close()


def judge_evidence(judge: Judge, path: Path) -> None:
    """Judge a run's own evidence, under the name that it had in the run."""
    batches = (msgspec.structs.replace(batch, name=evidence.FILE) for batch in sources.batches(str(path), True, {}))
    deque(judge_batches(judge, batches if path.stat().st_size else iter(()), 1), maxlen=0)


def judge_batches(judge: Judge, batches: Iterator[Batch], jobs: int) -> Iterator[None]:
    """Yields after each batch."""
    if jobs > 1:
        yield from _in_parallel(judge, batches, jobs)
        return
    for batch in batches:
        _judge_here(judge, batch)
        yield


def _judge_here(judge: Judge, batch: Batch) -> None:
    exchanges, damage = read(batch)
    judge.add_all(exchanges)
    judge.note_damage(damage)


def _in_parallel(judge: Judge, batches: Iterator[Batch], jobs: int) -> Iterator[None]:
    from concurrent.futures import ProcessPoolExecutor

    decode = msgspec.msgpack.Decoder(Screened | None).decode
    with ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(judge.contracts.stored,)) as pool:
        submitted = ((batch, pool.submit(_screen, batch.for_sending())) for batch in batches)
        pending = deque(islice(submitted, 2 * jobs))
        while pending:
            batch, future = pending.popleft()
            pending.extend(islice(submitted, 1))
            if screened := decode(future.result()):
                _merge(judge, batch, screened)
            else:
                _judge_here(judge, batch)
            yield


def _merge(judge: Judge, batch: Batch, screened: Screened) -> None:
    read_again = cache(lambda: read(batch)[0])  # only for an exchange that will be shown
    judge.passes.update({(protocol, "", rules): count for (protocol, rules), count in screened.passes})
    judge.note_damage(screened.damage)
    for index, note in enumerate(screened.notes):
        if note:
            judge.merge(note, lambda index=index: read_again()[index])  # type: ignore[misc]
        else:
            judge.passed_over += 1


_examiner: Examiner


def _start_worker(contract: bytes) -> None:
    global _examiner
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, signal.SIG_IGN)  # the parent ends the pool
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _examiner = Examiner(Contracts(msgspec.json.decode(contract, type=Definition)))


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _screen(batch: Batch) -> bytes:
    """Our own evidence needs the judge's accounts, and is small, so it is handed back as None."""
    exchanges, damage = read(batch.received())
    if any(exchange.intent for exchange in exchanges):
        return msgspec.msgpack.encode(None)
    examined = _examiner.examine_all(exchanges)
    passes = Counter((reply.protocol.name, tuple(outcomes.passed)) for reply, outcomes in filter(None, examined))
    notes = [found and _examiner.note(*found) for found in examined]
    return msgspec.msgpack.encode(Screened(notes, list(passes.items()), damage))
