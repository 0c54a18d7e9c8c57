"""One writer at a time. The kernel frees the lock when its holder dies."""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from hemelake.errors import HemelakeError
from hemelake.lake.layout import Layout

_held: ContextVar[tuple[Layout, int] | None] = ContextVar("held", default=None)


class LakeBusyError(HemelakeError):
    pass


@contextmanager
def holding(layout: Layout, purpose: str) -> Iterator[int]:
    """Yields the lock's descriptor. A child that inherits it keeps the lake locked while it lives."""
    if (held := _held.get()) and held[0] == layout:
        yield held[1]
        return
    since = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    holder = f"`hemelake {purpose}`, process {os.getpid()} on {socket.gethostname()}, since {since}"
    with locked(layout.work / "lock", holder) as descriptor:
        token = _held.set((layout, descriptor))
        try:
            yield descriptor
        finally:
            _held.reset(token)


def is_held(layout: Layout) -> bool:
    return is_locked(layout.work / "lock")


@contextmanager
def locked(path: Path, notice: str) -> Iterator[int]:
    """`path` is in a lake's `work` folder, and holds `notice` for others to read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+", encoding="utf-8") as file:
        # Long enough for the children of a killed holder to finish, and for `status` to look.
        if not _locks(file, fcntl.LOCK_EX, seconds=3):
            file.seek(0)
            raise LakeBusyError(
                f"The lake at {path.parents[1]} is held by {file.read() or 'another run'}."
            )
        file.truncate(0)
        file.write(notice)
        file.flush()
        yield file.fileno()


def is_locked(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open(encoding="utf-8") as file:
        return not _locks(file, fcntl.LOCK_SH, seconds=0)
    return False


def _locks(file: IO[str], mode: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(file, mode | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)
