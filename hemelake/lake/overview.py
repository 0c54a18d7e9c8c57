"""What a lake holds and how fresh it is."""

from datetime import UTC, datetime
from typing import Any

from hemelake.lake.journal import recent_runs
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
    kind = "synthetic " * snapshot.layout.origin().is_synthetic
    return (
        f"The lake holds {counts['hemes']} {kind}hemes from {counts['entries']} entries, and "
        f"{counts['rejects']} rejects."
    )


def status(layout: Layout) -> dict[str, Any]:
    origin, snapshot, runs = layout.origin(), latest_snapshot(layout), recent_runs(layout, _N_SHOWN)
    found: dict[str, Any] = {
        "lake": str(layout.root),
        "data": "synthetic" if origin.is_synthetic else "real",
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
    if checked := [run["started"] for run in runs if run["state"] == "completed"]:
        found["days_since_refresh"] = (datetime.now(UTC) - datetime.fromisoformat(checked[0])).days
    return found | {
        "last_run": runs[0]["state"] if runs else None,
        "recent_runs": "\n".join(map(_described, runs)),
    }


def _described(run: dict[str, str]) -> str:
    where = f" at the step '{run['step']}'" if "step" in run and run["state"] != "completed" else ""
    return " ".join(
        f"{run['started']} {run['command']} {run['state']}{where}. {run['detail']}".split()
    )
