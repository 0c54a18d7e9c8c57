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
R = TypeVar("R")

_libraries = cache(ThreadpoolController)  # found on first use, when SciPy's is loaded too
_turn = (
    threading.RLock()
)  # the limit is the whole process's, so callers must not restore each other's


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _turn, _libraries().limit(limits=1, user_api="blas"):
        yield


def in_threads(work: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    with one_blas_thread():
        if len(pieces) == 1:
            return [work(pieces[0])]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(work, pieces))
