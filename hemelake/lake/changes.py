"""What differs between two snapshots."""

from collections import Counter
from typing import Any

from hemelake.lake.query import open_duckdb
from hemelake.lake.schema import MEASURED
from hemelake.lake.snapshots import Snapshot

COLUMNS = ("change", "pdb_id", "heme_id", "detail")

_DIFFERENCES = """
SELECT 'entry added', pdb_id, NULL, title FROM new_entries ANTI JOIN old_entries USING (pdb_id)
UNION ALL
SELECT 'entry removed', pdb_id, NULL, 'superseded by ' || superseded_by
FROM old_entries ANTI JOIN new_entries USING (pdb_id) LEFT JOIN new_removed USING (pdb_id)
UNION ALL
SELECT 'entry revised', pdb_id, NULL, 'revision of ' || new_entries.revision_date
FROM old_files a JOIN new_files b USING (pdb_id) JOIN new_entries USING (pdb_id)
SEMI JOIN old_entries USING (pdb_id)
WHERE a.sha256 != b.sha256
UNION ALL
SELECT 'heme added', pdb_id, heme_id, function FROM new_hemes ANTI JOIN old_hemes USING (heme_id)
UNION ALL
SELECT 'heme removed', pdb_id, heme_id, function FROM old_hemes ANTI JOIN new_hemes USING (heme_id)
UNION ALL
SELECT 'heme changed', b.pdb_id, heme_id, concat_ws(', ', {changed_columns}) AS changed
FROM old_hemes a JOIN new_hemes b USING (heme_id) WHERE changed != ''
UNION ALL
SELECT 'heme relabelled', b.pdb_id, heme_id,
    format('{{}} to {{}} ({{}})', a.function, b.function, b.function_rule)
FROM old_hemes a JOIN new_hemes b USING (heme_id) WHERE a.function != b.function
UNION ALL
SELECT 'reject added', pdb_id, heme_id, reason FROM (FROM new_rejects EXCEPT FROM old_rejects)
UNION ALL
SELECT 'dataset changed', NULL, NULL,
    format('{{}}: {{}} hemes to {{}} ({{}} in, {{}} out)', dataset, count(a.heme_id), count(b.heme_id),
        count(*) - count(a.heme_id), count(*) - count(b.heme_id))
FROM old_dataset_members a FULL JOIN new_dataset_members b USING (dataset, heme_id)
GROUP BY dataset HAVING bool_or(a.heme_id IS NULL OR b.heme_id IS NULL)
ORDER BY ALL
"""


def differences(old: Snapshot, new: Snapshot) -> list[dict[str, Any]]:
    tables = {
        f"{age}_{table}": [snapshot.file(name) for name in snapshot.names(table)]
        for age, snapshot in (("old", old), ("new", new))
        for table in ("entries", "files", "hemes", "rejects", "removed", "dataset_members")
    }
    with open_duckdb(tables) as database:
        # Snapshots from different releases may differ in their columns.
        shared = set.intersection(
            *(set(database.table(f"{age}_hemes").columns) for age in ("old", "new"))
        )
        tests = [
            f"CASE WHEN a.{c.name} IS DISTINCT FROM b.{c.name} THEN '{c.name}' END"
            for c in MEASURED
            if c.name in shared
        ]
        text = _DIFFERENCES.format(changed_columns=", ".join(tests))
        return [dict(zip(COLUMNS, row, strict=True)) for row in database.execute(text).fetchall()]


def tally(changes: list[dict[str, Any]]) -> str:
    counts = Counter(row["change"] for row in changes)
    return (
        ", ".join(f"{change}: {count}" for change, count in counts.items())
        or "no heme or dataset changed"
    )
