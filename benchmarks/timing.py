"""Side-by-side timing, and whole processes with their peak memory."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

HEMELAKE = str(Path(sys.executable).with_name("hemelake"))


def medians(
    contenders: Mapping[str, Callable[[], object]], repeats: int, warm_up: bool = True
) -> dict[str, float]:
    """The contenders take turns, so that a slow moment hits them alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats + warm_up):
        for name, action in contenders.items():
            start = time.perf_counter()
            action()
            times[name].append(time.perf_counter() - start)
    return {name: median(each[warm_up:]) for name, each in times.items()}


def show(work: str, seconds: Mapping[str, float], beside: str, per: int = 1) -> None:
    for name, each in seconds.items():
        print(
            f"{work:22} {name:38} {1000 * each / per:10.2f} ms  {each / seconds[beside]:6.2f} × {beside}",
            flush=True,
        )


def command(*arguments: object) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, arguments)), check=True, capture_output=True)


def whole_process(label: str, *arguments: object) -> float:
    """Runs hemelake, and prints its time and the peak resident memory of all its processes together."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([HEMELAKE, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak,
                    sum(
                        each.memory_info().rss
                        for each in [process, *process.children(recursive=True)]
                    ),
                )
            time.sleep(0.2)
    if process.returncode:
        raise RuntimeError(f"{label} failed")
    seconds = time.perf_counter() - start
    print(f"{label:50} {seconds:8.1f} s {peak / 2**30:6.2f} GiB", flush=True)
    return seconds
