"""What a run has spent, kept by one process or shared among xdist's workers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock
from msgspec import Struct, msgpack

from wireproof.live.pacing import Window
from wireproof.reply import Reply


class Accounts(Struct):
    requests: int = 0
    tokens: int = 0
    stopped: str = ""  # why nothing more may be sent
    windows: dict[str, Window] = {}  # by model
    shares: dict[str, str] = {}  # for a model whose rate limit is another's too, that other

    def window(self, model: str) -> Window:
        return self.windows.setdefault(self.shares.get(model, model), Window())

    def learn(self, model: str, sent: float, reply: Reply) -> None:
        """A model whose first answer carries on another's count shares that one's limit."""
        window = self.window(model)
        is_first = window.allowance is None
        window.learn(sent, reply)
        for name, other in self.windows.items() if is_first and window.allowance is not None else ():
            if other.limit == window.limit and other.allowance and other.allowance - 1 == window.allowance:
                other.allowance, other.requests = window.allowance, other.requests | window.requests
                self.shares[model] = name
                del self.windows[model]
                return


Books = Callable[[], AbstractContextManager[Accounts]]  # opens the accounts for one step, with no await inside


def own_books() -> Books:
    opened = nullcontext(Accounts())
    return lambda: opened


def shared_books(path: Path) -> Books:
    lock = FileLock(path.with_suffix(".lock"))

    @contextmanager
    def opened() -> Iterator[Accounts]:
        with lock:
            accounts = msgpack.decode(path.read_bytes(), type=Accounts) if path.exists() else Accounts()
            yield accounts
            path.write_bytes(msgpack.encode(accounts))

    return opened
