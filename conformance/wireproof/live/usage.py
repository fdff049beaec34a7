"""What a run has spent, kept by one process or shared among xdist's workers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock
from msgspec import Struct, msgpack

from wireproof.live.pacing import Window
from wireproof.reply import Reply


class RunUsage(Struct):
    requests: int = 0
    tokens: int = 0  # output tokens, spent or reserved
    stopped: str = ""  # why nothing more may be sent
    windows: dict[str, Window] = {}  # by model
    shares: dict[str, str] = {}  # by model: the other model whose rate limit it shares

    def window(self, model: str) -> Window:
        return self.windows.setdefault(self.shares.get(model, model), Window())

    def read_rate_limit(self, model: str, sent: float, reply: Reply) -> None:
        """Update a model's window from the headers of a reply."""
        window = self.window(model)
        was_unknown = window.allowance is None
        window.read_headers(sent, reply)
        if was_unknown and window.allowance is not None:
            self._merge_if_shared(model, window)

    def _merge_if_shared(self, model: str, window: Window) -> None:
        """A model whose first answer continues another model's count shares that model's limit."""
        for name, other in self.windows.items():
            if other.limit == window.limit and other.allowance and other.allowance - 1 == window.allowance:
                other.allowance = window.allowance
                other.requests |= window.requests
                self.shares[model] = name
                del self.windows[model]
                return


UsageStore = Callable[[], AbstractContextManager[RunUsage]]  # opens the usage for one step, with no await inside


def local_store() -> UsageStore:
    opened = nullcontext(RunUsage())
    return lambda: opened


def shared_store(path: Path) -> UsageStore:
    """A store in a file, which several processes may open in turn."""
    lock = FileLock(path.with_suffix(".lock"))

    @contextmanager
    def opened() -> Iterator[RunUsage]:
        with lock:
            usage = msgpack.decode(path.read_bytes(), type=RunUsage) if path.exists() else RunUsage()
            yield usage
            path.write_bytes(msgpack.encode(usage))

    return opened
