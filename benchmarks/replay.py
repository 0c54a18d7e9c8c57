"""The live benchmark, by replaying the corpus in order of release."""

import tempfile
from pathlib import Path

from hemelake import Lake
from hemelake.etl.ids import entry_id, structure_files

_SHARES = (0.3, 0.6, 1.0)
_SCORES = """
SELECT model_version, is_new_sequence, target, count(*) AS n,
    1 - avg((observed - predicted) ^ 2) / var_pop(observed) AS score
FROM live_scores WHERE target IN ('saddling', 'ruffling', 'doming') GROUP BY ALL
UNION ALL
SELECT model_version, is_new_sequence, task, count(*), avg(is_right::INT) FROM (
    SELECT model_version, is_new_sequence, task, heme_id,
        bool_and((predicted >= 0.5) = (observed = 1)) AS is_right
    FROM live_scores WHERE task LIKE 'function%' GROUP BY ALL
) GROUP BY ALL ORDER BY ALL
"""


def main(corpus: Path, lake: Path) -> None:
    paths = {entry_id(path): path for path in structure_files(corpus / "archive")}
    entries = Lake(lake).sql(
        "SELECT pdb_id, coalesce(release_date, deposition_date) AS day FROM entries ORDER BY 2, 1"
    )
    with tempfile.TemporaryDirectory() as scratch:
        replayed, source = Lake(Path(scratch, "lake")), Path(scratch, "source")
        source.mkdir()
        for share in _SHARES:
            released = entries[: round(share * len(entries))]
            for path in map(paths.__getitem__, released.pdb_id):
                if not (link := source / path.name).exists():
                    link.symlink_to(path)
            print(f"\nUp to {released.day.max():%Y-%m-%d}, {len(released)} entries")
            print(
                *(replayed.refresh if share == 1 else replayed.run)(source, corpus / "annotations"),
                sep="\n",
                flush=True,
            )
        print(replayed.sql(_SCORES).round(3).to_string(index=False))
