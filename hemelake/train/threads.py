"""Matrix work on every core, one piece for each thread.

BLAS's own threads spin while they wait. That wastes cores on small matrices, and crawls on a busy machine.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")

_libraries = cache(ThreadpoolController)  # found on first use, when SciPy's is loaded too
# The limit is the whole process's, so callers must not restore each other's.
_turn = threading.RLock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _turn, _libraries().limit(limits=1, user_api="blas"):
        yield


def in_threads(work: Callable[[T], None], pieces: Sequence[T]) -> None:
    with one_blas_thread():
        if len(pieces) == 1:
            work(pieces[0])
            return
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(work, pieces))
