"""Free the disk of old snapshots."""

import shutil

from hemelake.lake.layout import Layout
from hemelake.lake.lock import holding
from hemelake.lake.repository import drop_data_except, prepare, restore_working_files
from hemelake.lake.settings import has_store
from hemelake.lake.snapshots import history, open_snapshot


def prune_snapshots(layout: Layout, keep: int) -> str:
    layout.origin()
    with holding(layout, "prune") as lock:
        latest, named = open_snapshot(layout), set()
        if has_store(layout):
            from hemelake.train.registry import Registry

            named = {row["snapshot"] for row in Registry(layout).listing()}
        ids = [commit.id for commit in history(layout)]
        kept = [each for age, each in enumerate(ids) if age < keep or each in named]
        prepare(layout, layout.origin())
        restore_working_files(layout, latest)
        drop_data_except(layout, lock, kept)
        shutil.rmtree(layout.work / "batches", ignore_errors=True)
    return (
        f"Kept the data of {len(kept)} of {len(ids)} snapshots, {len(named & set(ids))} of them "
        "named by a registered model."
    )
