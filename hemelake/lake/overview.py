"""What a lake holds and how fresh it is."""

from datetime import UTC, datetime
from itertools import islice
from typing import Any

from hemelake.lake.journal import last_completed, past_runs
from hemelake.lake.layout import Layout
from hemelake.lake.query import rows
from hemelake.lake.snapshots import Snapshot, latest_snapshot

_COUNTS = """
SELECT count(DISTINCT pdb_id) AS entries, count(*) AS hemes, max(release_date) AS newest_release,
       (SELECT count(*) FROM rejects) AS rejects
FROM hemes
"""
_N_SHOWN = 5


def contents(snapshot: Snapshot) -> str:
    [counts] = rows(snapshot, _COUNTS)
    hemes = "synthetic hemes" if snapshot.layout.origin().is_synthetic else "hemes"
    return (
        f"The lake holds {counts['hemes']} {hemes} from {counts['entries']} entries. "
        f"Rejects: {counts['rejects']}."
    )


def status(layout: Layout) -> dict[str, Any]:
    origin, snapshot = layout.origin(), latest_snapshot(layout)
    runs = list(islice(past_runs(layout), _N_SHOWN))
    found: dict[str, Any] = {
        "lake": str(layout.root),
        "data": origin.data,
        "source": origin.source,
        "annotations": origin.annotations,
        "snapshot": snapshot and snapshot.id,
    }
    if snapshot:
        found |= {"published": snapshot.time, **rows(snapshot, _COUNTS)[0]}
        if found["rejects"]:
            shown = rows(
                snapshot,
                f"SELECT coalesce(heme_id, file) || ': ' || reason AS line FROM rejects LIMIT {_N_SHOWN}",
            )
            found["first_rejects"] = "\n".join(row["line"] for row in shown)
        if edits := snapshot.edits():
            found["edits_not_applied"] = ", ".join(edits)
    if checked := last_completed(layout, "run", "refresh"):
        found["days_since_refresh"] = (datetime.now(UTC) - checked).days
    return found | {
        "last_run": runs[0]["state"] if runs else None,
        "recent_runs": "\n".join(map(_described, runs)),
    }


def _described(run: dict[str, str]) -> str:
    where = f" at the step '{run['step']}'" if "step" in run and run["state"] != "completed" else ""
    return " ".join(
        f"{run['started']} {run['command']} {run['state']}{where}. {run['detail']}".split()
    )
