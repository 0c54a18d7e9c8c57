"""How each run and refresh ended, kept in the lake so that `status` needs no server."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime

from hemelake.lake.files import write_text
from hemelake.lake.layout import Layout
from hemelake.lake.lock import holding, is_held

_record: ContextVar[dict[str, str] | None] = ContextVar("record", default=None)


@contextmanager
def recording(layout: Layout, command: str) -> Iterator[dict[str, str]]:
    """Holds the lake and notes the outcome. The caller may set the record's `detail`."""
    if record := _record.get():
        yield record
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
        token = _record.set(record)
        try:
            yield record
            record["state"] = "completed"
        except Exception as error:
            record |= {"state": "failed", "detail": str(error) or repr(error)}
            raise
        finally:
            _record.reset(token)
            with suppress(OSError):  # a full disk must not hide the error that it caused
                write_text(path, json.dumps(record))


def recent_runs(layout: Layout, count: int) -> list[dict[str, str]]:
    """Newest first."""
    paths = sorted(layout.root.glob("results/runs/*.json"), reverse=True)[:count]
    runs = [json.loads(path.read_bytes()) for path in paths]
    for age, run in enumerate(runs):
        if run["state"] == "running" and (age or not is_held(layout)):
            run["state"] = "interrupted"
    return runs
