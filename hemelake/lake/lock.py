"""One writer at a time. The kernel frees the lock when its holder dies."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO

from hemelake.errors import HemelakeError
from hemelake.lake.layout import Layout


class LakeBusyError(HemelakeError):
    pass


@contextmanager
def holding(layout: Layout, purpose: str) -> Iterator[int]:
    """Yields the lock's descriptor. A child that inherits it keeps the lake locked while it lives."""
    with _lock_file(layout) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            raise LakeBusyError(f"The lake at {layout.root} is held by {file.read() or 'another run'}.") from None
        file.truncate(0)
        since = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        file.write(f"`hemelake {purpose}`, process {os.getpid()} on {socket.gethostname()}, since {since}")
        file.flush()
        yield file.fileno()


def is_held(layout: Layout) -> bool:
    with _lock_file(layout) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _lock_file(layout: Layout) -> IO[str]:
    layout.work.mkdir(parents=True, exist_ok=True)
    return (layout.work / "lock").open("a+", encoding="utf-8")
