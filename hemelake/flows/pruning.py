"""Free the disk of old snapshots and models."""

import shutil

from hemelake.lake.layout import Layout
from hemelake.lake.lock import holding
from hemelake.lake.repository import drop_data_except, prepare, restore_working_files
from hemelake.lake.settings import has_store
from hemelake.lake.snapshots import history, open_snapshot
from hemelake.train.listing import registered


def prune_lake(layout: Layout, keep: int, keep_models: int | None) -> list[str]:
    """Returns the lines of a summary."""
    origin, summary = layout.origin(), []
    with holding(layout, "prune") as lock:
        latest = open_snapshot(layout)
        if keep_models and has_store(layout):
            summary.append(f"Deleted {_delete_old_versions(layout, keep_models)} model versions.")
        ids = [commit.snapshot for commit in history(layout)]
        named = {version.snapshot for version in registered(layout)}.intersection(ids[keep:])
        kept = [*ids[:keep], *named]
        prepare(layout, origin)
        restore_working_files(layout, latest)
        drop_data_except(layout, lock, kept)
        shutil.rmtree(layout.work / "batches", ignore_errors=True)
    summary.append(f"Kept the data of {len(kept)} of {len(ids)} snapshots.")
    if named and not keep_models:
        summary.append(f"Registered models name {len(named)} older ones: see --keep-models.")
    return summary


def _delete_old_versions(layout: Layout, keep: int) -> int:
    from hemelake.train.registry import Registry

    registry, count = Registry.to_write(layout), 0
    for task in registry.tasks():
        needed = []
        if champion := registry.champion(task):
            needed = [int(champion.version), registry.predecessor(champion)]
        for version in registry.versions(task)[keep:]:
            if int(version.version) not in needed:
                registry.delete(version)
                count += 1
    return count
