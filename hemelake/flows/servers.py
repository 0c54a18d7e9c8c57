"""The Prefect and MLflow servers that hemelake starts for a lake, on loopback."""

import importlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import httpx

from hemelake.errors import HemelakeError
from hemelake.lake.files import write_text
from hemelake.lake.layout import Layout
from hemelake.lake.lock import is_locked, locked
from hemelake.lake.settings import load_settings
from hemelake.quiet import switch_telemetry_off

HOST = "127.0.0.1"
_START_SECONDS = 300
# A server that lives for one run has nothing to schedule, pause or tidy.
_IDLE_SERVICES = (
    "SCHEDULER LATE_RUNS FOREMAN PAUSE_EXPIRATIONS CANCELLATION_CLEANUP REPOSSESSOR TRIGGERS "
    "CLEANUP_RECONCILER"
).split()


def free_port(wanted: int = 0) -> int:
    with suppress(OSError), socket.create_server((HOST, wanted)) as probe:
        return probe.getsockname()[1]
    return free_port()


def answers(url: str) -> bool:
    try:
        return httpx.get(
            url, timeout=5, trust_env=HOST not in url, verify=url.startswith("https")
        ).is_success
    except httpx.HTTPError:
        return False


@contextmanager
def serving(
    command: list[str], environment: Mapping[str, str], log: Path, health: str
) -> Iterator[Callable[[], None]]:
    """Starts `python -m COMMAND`, and yields a function that waits until it answers."""
    log.parent.mkdir(parents=True, exist_ok=True)
    tether = [sys.executable, "-I", str(Path(__file__).with_name("tether.py"))]
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*tether, sys.executable, "-P", "-m", *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=os.environ | dict(environment),
            start_new_session=True,  # Ctrl-C must not stop it before the run has been recorded
        )

    def wait() -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not answers(health):
            if process.poll() is not None or time.monotonic() > deadline:
                raise HemelakeError(f"The {command[0]} server did not start. Its log is {log}.")
            time.sleep(0.1)

    with process:
        yield wait


@contextmanager
def prefect_server(
    layout: Layout, ui_port: int | None = None, preload: Sequence[str] = ()
) -> Iterator[str]:
    """Points Prefect at the team's server, at one that this lake has running, or at a new one.

    Yields its API's address. With `ui_port`, a new server has its UI and other commands share it.
    """
    home, notice = layout.root / "prefect", layout.work / "prefect-address"
    team = load_settings(layout.root).services.address("prefect_api_url")
    running = notice.read_text("utf-8") if is_locked(notice) else None
    port = free_port(ui_port or 0)
    url = team or running or f"http://{HOST}:{port}/api"
    own = {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": url,
        "PREFECT_LOGGING_SETTINGS_PATH": str(Path(__file__).with_name("logging.yml")),
    }
    kept = {
        name: value for name, value in os.environ.items() if team or not name.startswith("PREFECT_")
    }
    no_proxy = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), HOST]))
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, kept | own | {"no_proxy": no_proxy}, clear=True))
        switch_telemetry_off()
        if team and not answers(f"{url.rstrip('/')}/health"):
            raise HemelakeError(
                f"The Prefect server at {url} does not answer. Start it, or unset `prefect_api_url`."
            )
        wait = None
        if not (team or running):
            wait = stack.enter_context(
                _new_prefect_server(layout, port, has_ui=ui_port is not None)
            )
        # Imported while the server starts, and only now that the environment is set.
        from prefect.context import SettingsContext, get_settings_context
        from prefect.settings import Settings

        stack.enter_context(
            SettingsContext(profile=get_settings_context().profile, settings=Settings())
        )
        for module in preload:
            importlib.import_module(module)
        if wait:
            wait()
            write_text(home / "migrated", "")
            if ui_port is not None:
                stack.enter_context(locked(notice, url))
        stack.callback(_flush)
        yield url


def _flush() -> None:
    """Logs and task states travel in the background, and must arrive before the server stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # In a thread: under a notebook's event loop, `drain_all` would only return a coroutine.
    with ThreadPoolExecutor(1) as pool:
        for worker in (APILogWorker, EventsWorker):
            pool.submit(worker.drain_all, timeout=10).result()


@contextmanager
def _new_prefect_server(layout: Layout, port: int, has_ui: bool) -> Iterator[Callable[[], None]]:
    home = layout.root / "prefect"
    if not (home / "migrated").exists():
        for half_made in [*home.glob("prefect.db*"), *home.glob("memo_store.toml")]:
            half_made.unlink()
    settings = {
        "PREFECT_SERVER_UI_ENABLED": str(has_ui),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(layout.work / "prefect-ui"),
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://localhost:{port}",  # no other page may call the API
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_LOGGING_SETTINGS_PATH": str(home / "logging.yml"),
        **{f"PREFECT_SERVER_SERVICES_{name}_ENABLED": str(has_ui) for name in _IDLE_SERVICES},
    }
    command = ["prefect", "server", "start", "--host", HOST, "--port", str(port)]
    with serving(
        command, settings, layout.work / "prefect.log", f"http://{HOST}:{port}/api/health"
    ) as wait:
        yield wait


@contextmanager
def mlflow_server(layout: Layout, port: int) -> Iterator[str]:
    from hemelake.train.store import Store

    store = Store(layout)
    if not store.is_local:
        yield store.uri
        return
    url = f"http://{HOST}:{(port := free_port(port))}"
    command = ["mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", store.uri, "--no-serve-artifacts"]
    command += ["--default-artifact-root", layout.artifacts.as_uri()]
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
    with serving(command, settings, layout.work / "mlflow.log", f"{url}/health") as wait:
        wait()
        yield url
