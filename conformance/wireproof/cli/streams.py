"""Standard output and error that cannot change a command's outcome."""

import io
import os
from typing import Any, TextIO


class _PipeEnd(io.FileIO):
    """Drops what is written once the reader has gone, as after `| head`. Any other failure is raised once."""

    _has_failed = False

    def write(self, data: Any) -> int:
        if self._has_failed:  # Python flushes again at exit, where a failure gives a traceback
            return len(data)
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)
        except OSError:
            self._has_failed = True
            raise


def tolerant(stream: TextIO | None) -> TextIO:
    """The same stream, which neither a closed pipe nor a character that it cannot encode makes raise."""
    if stream is None:  # the command was started with it closed
        return io.TextIOWrapper(io.BufferedWriter(io.FileIO(os.devnull, "w")), errors="backslashreplace")
    try:
        raw = _PipeEnd(stream.fileno(), "w", closefd=False)
    except io.UnsupportedOperation:  # a test has put a buffer in its place
        return stream
    return io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, "backslashreplace", line_buffering=True)
