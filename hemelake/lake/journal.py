"""How each run and refresh ended, kept in the lake so that `status` needs no server."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

from hemelake.lake.files import write_text
from hemelake.lake.layout import Layout
from hemelake.lake.lock import holding, is_held

_current: ContextVar[tuple[Path, dict[str, str]] | None] = ContextVar("current", default=None)


@contextmanager
def recording(layout: Layout, command: str) -> Iterator[dict[str, str]]:
    """Holds the lake and notes the outcome. The caller may set the record's `detail`."""
    if current := _current.get():
        yield current[1]
        return
    with holding(layout, command):
        now = datetime.now(UTC)
        path = layout.root / "results/runs" / f"{now:%Y%m%dT%H%M%S%f}.json"
        record = {
            "started": f"{now:%Y-%m-%dT%H:%M:%SZ}",
            "command": command,
            "state": "running",
            "detail": "",
        }
        write_text(path, json.dumps(record))
        token = _current.set((path, record))
        try:
            yield record
            record["state"] = "completed"
        except Exception as error:
            record |= {"state": "failed", "detail": str(error) or repr(error)}
            raise
        finally:
            _current.reset(token)
            with suppress(OSError):  # a full disk must not hide the error that it caused
                write_text(path, json.dumps(record))


def note_step(name: str) -> None:
    if current := _current.get():
        current[1]["step"] = name
        write_text(current[0], json.dumps(current[1]))


def past_runs(layout: Layout) -> Iterator[dict[str, str]]:
    """Newest first."""
    for age, path in enumerate(sorted(layout.root.glob("results/runs/*.json"), reverse=True)):
        run = json.loads(path.read_bytes())
        if run["state"] == "running" and (age or not is_held(layout)):
            run["state"] = "interrupted"
        yield run


def last_completed(layout: Layout, *commands: str) -> datetime | None:
    for run in past_runs(layout):
        if run["state"] == "completed" and run["command"] in commands:
            return datetime.fromisoformat(run["started"])
    return None
