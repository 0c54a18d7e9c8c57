"""Run a command for as long as standard input stays open, so that it ends even if its owner is killed."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress


def main() -> None:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def stop_when_orphaned() -> None:
        os.read(0, 1)
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(10)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=stop_when_orphaned, daemon=True).start()
    child.wait()
    os.killpg(0, signal.SIGKILL)  # whatever the command started


if __name__ == "__main__":
    main()
