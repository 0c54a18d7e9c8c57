"""Matrix work on every core, one piece for each thread.

BLAS's own threads spin while they wait. That wastes cores on small matrices, and crawls on a busy machine.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_libraries = cache(ThreadpoolController)  # found on first use, when SciPy's is loaded too


def one_blas_thread() -> AbstractContextManager:
    return _libraries().limit(limits=1, user_api="blas")


def in_threads(work: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    with one_blas_thread():
        if len(pieces) == 1:
            return [work(pieces[0])]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(work, pieces))
