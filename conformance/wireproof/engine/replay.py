"""Judging recordings, on one core or several with the same result."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from wireproof.engine.examine import Omission, file_of
from wireproof.engine.judge import Arrival, Judge
from wireproof.engine.output import Output
from wireproof.engine.workers import Screened, screen_in_parallel
from wireproof.recordings import evidence, sources
from wireproof.recordings.batch import Batch, read
from wireproof.redaction.credentials import exported_keys, json_secrets, sent_credentials
from wireproof.redaction.search import unescaped
from wireproof.reply import Reply
from wireproof.report.result import Report, Run
from wireproof.wire.exchange import Exchange

NO_RECORDING = "holds no recorded traffic"
OBJECTS_BETWEEN_COLLECTIONS = 50_000  # judging makes many short-lived objects, and next to no cycles


def replay(
    paths: Iterable[str], output: Output, jobs: int = 1, progress: Callable[[int], None] | None = None
) -> Report:
    files, run, judge = sources.find_files(paths), output.run, output.judge
    output.open(name for name, _ in files)
    with suppress(ValueError):  # on Windows, no path leads to another drive
        run.directory = sources.label_of(os.path.relpath(Path.cwd(), output.folder.resolve()))
    keys = exported_keys(output.settings.key_env)
    judge.examiner.redactor.learn(keys)
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        for _ in judge_batches(judge, _batches_of(files, run), jobs):
            if progress:
                progress(judge.exchanges)
    except KeyboardInterrupt:
        run.stopped.append("the replay was interrupted")
    finally:
        gc.set_threshold(*thresholds)
    run.hidden_at = [place for key in keys if (place := _place_of(key, judge.kept_exchanges()))]
    return output.close()


def _batches_of(files: list[tuple[str, bool]], run: Run) -> Iterator[Batch]:
    """Every batch of the files. The run records how each file came in, and its hash."""
    for name, named in files:
        label = sources.label_of(name)
        run.inputs[label] = "named" if named else "found"
        for batch in sources.batches(name, named, run.evidence):
            if batch.kind == "skipped":
                run.inputs[label] = "skipped"
            yield batch


def judge_again(judge: Judge, run: Run) -> None:
    """Give a fresh judge what a replay gave its own. The working directory must be the replay's."""
    for source, offset, length in run.hidden_at:
        judge.examiner.redactor.learn(_key_at(source, offset, length))
    for name, origin in (run.inputs or dict.fromkeys(run.evidence, "named")).items():
        batches = [Batch(name, "skipped")] if origin == "skipped" else sources.batches(name, origin == "named", {})
        for batch in batches:
            _judge_here(judge, batch)


def credentials_of(paths: Iterable[str], key_variable: str) -> set[str]:
    """Every key that is exported or that the recordings carry, for a caller that reports on one file at a time."""
    found = set(exported_keys(key_variable))
    for name, named in sources.find_files(paths):
        for batch in sources.batches(name, named, {}):
            contents = read(batch)
            found |= sent_credentials(contents.exchanges)
            found.update(_in_damaged_entries(batch) if contents.damage else ())
    return found


def _in_damaged_entries(batch: Batch) -> list[str]:
    """A damaged entry may hold a key that a sound one echoes."""
    return json_secrets(batch.data) if isinstance(batch.data, bytes) else []


def _searchable_text(exchange: Exchange) -> bytes:
    """All the text of an exchange, with escapes undone and a stream's answer joined."""
    answers = "".join(choice.reasoning + choice.text + choice.refusal for choice in Reply(exchange).choices)
    return unescaped(evidence.write_line(exchange)) + answers.encode()


def _place_of(key: str, shown: Iterable[Exchange]) -> tuple[str, int, int] | None:
    """Where the recordings hold an exported key, so that `verify` can hide it too without being told it."""
    encoded = key.encode(errors="replace")
    for exchange in shown:
        if (offset := _searchable_text(exchange).find(encoded)) >= 0:
            return exchange.source, offset, len(encoded)
    return None


def _key_at(source: str, offset: int, length: int) -> Iterator[str]:
    for batch in sources.batches(file_of(source), True, {}):
        for exchange in read(batch).exchanges:
            if exchange.source == source:
                yield _searchable_text(exchange)[offset : offset + length].decode(errors="replace")
                return


def judge_evidence(judge: Judge, path: Path) -> None:
    """Judge a run's own evidence, under the name that it had in the run."""
    if path.stat().st_size:
        for batch in sources.batches(str(path), True, {}):
            _judge_here(judge, replace(batch, name=evidence.FILE))


def judge_batches(judge: Judge, batches: Iterator[Batch], jobs: int) -> Iterator[None]:
    """Yields after each batch."""
    results = screen_in_parallel(judge.contracts, batches, jobs) if jobs > 1 else ((batch, None) for batch in batches)
    for batch, screened in results:
        if screened:
            _merge(judge, batch, screened)
        else:
            _judge_here(judge, batch)
        yield


def _judge_here(judge: Judge, batch: Batch) -> None:
    contents = read(batch)
    judge.add_all(contents.exchanges)
    _note_unread(judge, batch, contents.damage, skipped=contents.skipped)


def _merge(judge: Judge, batch: Batch, screened: Screened) -> None:
    read_again = cache(lambda: read(batch).exchanges)  # only for an exchange that will be shown

    def fetch(position: int) -> Exchange:
        return read_again()[position]

    judge.examiner.redactor.learn(screened.credentials)
    judge.passes.update({(protocol, "", rules): count for (protocol, rules), count in screened.passes})
    judge.merge([Arrival(note, partial(fetch, position)) for position, note in enumerate(screened.notes) if note])
    for omission, count in screened.omissions:
        judge.pass_over(omission, count)
    _note_unread(judge, batch, screened.damage, skipped=screened.skipped)


def _note_unread(judge: Judge, batch: Batch, damage: list[str], *, skipped: bool) -> None:
    if skipped:
        judge.pass_over(Omission(batch.name, NO_RECORDING, ""), count=0)
    if damage:
        judge.note_damage(damage)
        judge.examiner.redactor.learn(_in_damaged_entries(batch))
