"""A pool of processes, one for each core, that end when their parent does."""

import os
import signal
import threading
import time
from concurrent.futures import Executor

from joblib import cpu_count
from joblib.externals.loky import get_reusable_executor

N_CORES = cpu_count()


def process_pool() -> Executor:
    """Call again after a worker has died: the pool is then replaced."""
    single_threaded = dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"
    )
    return get_reusable_executor(
        N_CORES, timeout=5, initializer=_follow, initargs=(os.getpid(),), env=single_threaded
    )


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
