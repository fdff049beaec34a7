"""What a run has spent, kept by one process or shared among xdist's workers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from msgspec import Struct, msgpack

from wireproof.live.pacing import Window


class Accounts(Struct):
    requests: int = 0
    tokens: int = 0
    stopped: str = ""  # why nothing more may be sent
    windows: dict[str, Window] = {}  # by model

    def window(self, model: str) -> Window:
        return self.windows.setdefault(model, Window())


Books = Callable[[], AbstractContextManager[Accounts]]  # opens the accounts for one step, with no await inside


def own_books() -> Books:
    opened = nullcontext(Accounts())
    return lambda: opened


def shared_books(path: Path) -> Books:
    from filelock import FileLock

    lock = FileLock(path.with_suffix(".lock"))

    @contextmanager
    def opened() -> Iterator[Accounts]:
        with lock:
            accounts = msgpack.decode(path.read_bytes(), type=Accounts) if path.exists() else Accounts()
            yield accounts
            path.write_bytes(msgpack.encode(accounts))

    return opened
