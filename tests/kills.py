"""Kill `hemelake run` at random moments while a reader queries: python -m tests.kills 50"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hemelake import Lake
from hemelake.flows.servers import prefect_server
from hemelake.lake.journal import past_runs
from hemelake.lake.layout import Layout
from tests.support import COMMAND, cli, data_files, write_archive, write_entry

_WHOLE = "SELECT (SELECT count(*) FROM hemes), (SELECT count(*) FROM voxels), (SELECT count(*) FROM labels)"
PHASES = ["extract", "merge tables", "dvc repro", "publish", "score champions", "train", "gate"]


def outcome(lake):
    models = lake.models().query("is_champion")[["task", "version", "scores"]].to_numpy().tolist()
    counts = (
        lake.sql("SELECT (SELECT count(*) FROM live_scores), (SELECT count(*) FROM predictions)")
        .iloc[0]
        .tolist()
    )
    return data_files(lake.layout.root), models, counts


@contextlib.contextmanager
def reading(lake, sizes):
    """Every query meanwhile must succeed, and see one whole snapshot."""
    stop = threading.Event()

    def read():
        count = 0
        while not stop.wait(0.3):
            found = lake.sql(_WHOLE).iloc[0].tolist()
            assert found in [[size] * 3 for size in sizes], found
            count += 1
        return count

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            yield
        finally:
            stop.set()
        assert reader.result()


def start(lake, *arguments):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments), "--lake", lake.layout.root],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def kill_during(lake, source, phase, delay, is_whole_group):
    """Returns the step that was killed, or None if the run ended first."""
    with start(lake, "run", "--source", source) as process:
        while process.poll() is None and not recent_step(lake).startswith(phase):
            time.sleep(0.01)
        time.sleep(delay)
        step = recent_step(lake)
        if process.poll() is not None:
            assert process.returncode == 0, process.stderr.read()
            return None
        (os.killpg if is_whole_group else os.kill)(process.pid, signal.SIGKILL)
    return step


def recent_step(lake):
    run = next(past_runs(lake.layout))
    return run.get("step", "") if run["state"] == "running" else ""


def main(n_kills):
    chance, killed = random.Random(0), Counter()
    with tempfile.TemporaryDirectory() as scratch, prefect_server(Layout(Path(scratch))) as url:
        os.environ["HEMELAKE_PREFECT_API_URL"] = url
        source, base = write_archive(Path(scratch, "source"), 12, 3), Lake(Path(scratch, "base"))
        base.run(source)
        for family in range(20, 26):
            write_entry(source, family, 0)
        clean = Lake(shutil.copytree(base.layout.root, Path(scratch, "clean")))
        clean.run()
        while killed.total() < n_kills:
            lake = Lake(
                shutil.copytree(base.layout.root, Path(tempfile.mkdtemp(dir=scratch), "lake"))
            )
            with reading(lake, [36, 42]):
                for phase in [*PHASES[:3], "dvc repro", *PHASES[3:], "train", "gate"]:
                    longest = {"dvc repro": 4, "train": 2, "extract": 1, "gate": 0.3}.get(
                        phase, 0.1
                    )
                    if step := kill_during(
                        lake, source, phase, chance.uniform(0, longest), chance.random() < 0.5
                    ):
                        killed[step.split()[0]] += 1
                cli("run", "--lake", lake.layout.root)
            assert outcome(lake) == outcome(clean), (outcome(lake)[1:], outcome(clean)[1:])
            print(
                f"{killed.total()} kills, and the lake equals a clean one: {dict(killed)}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]))
