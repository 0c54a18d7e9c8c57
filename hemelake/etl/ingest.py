"""Bring the tables under `ingest/` from the last snapshot to the source's present state."""

import shutil
from collections import defaultdict
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hemelake.etl.batches import ROW_TABLES, Batch, ShardWork
from hemelake.etl.ontology import go_term_rows
from hemelake.etl.sources.catalog import Catalog
from hemelake.etl.stages import extractor_digest
from hemelake.lake.files import digest, replacing
from hemelake.lake.layout import Layout
from hemelake.lake.parquet import as_table, read_file, shard_name, write_table
from hemelake.lake.schema import TABLES
from hemelake.lake.snapshots import Snapshot

_BATCH_FILES = 40
_POCKETS = TABLES["pocket_atoms"].path


@dataclass(frozen=True)
class Plan:
    batches: list[Batch]
    outdated: list[str]  # entries whose old rows go
    added: list[str]
    revised: list[str]
    gone: list[str]
    is_rebuild: bool


def previous_table(snapshot: Snapshot | None, name: str) -> pa.Table:
    return read_file(snapshot.file(TABLES[name].path)) if snapshot else as_table(name, [])


def plan_ingest(layout: Layout, catalog: Catalog, snapshot: Snapshot | None) -> Plan:
    before = {
        row["pdb_id"]: (row["file"], row["sha256"])
        for row in previous_table(snapshot, "files").to_pylist()
    }
    now = {key: (file.name, file.sha256) for key, file in catalog.files.items()}
    added, gone = sorted(now.keys() - before.keys()), sorted(before.keys() - now.keys())
    revised = sorted(key for key in now.keys() & before.keys() if now[key] != before[key])
    extractor = extractor_digest()
    base = snapshot if snapshot and snapshot.extractor == extractor else None
    outdated = added + revised + gone if base else sorted(now.keys() | before.keys())

    by_shard = defaultdict(list)
    for key in outdated:
        by_shard[shard_name(key)].append(key)
    groups: list[list[ShardWork]] = []
    for name, keys in sorted(by_shard.items()):
        if not groups or sum(len(shard.outdated) for shard in groups[-1]) >= _BATCH_FILES:
            groups.append([])
        old = f"{_POCKETS}/{name}"
        files = [
            (key, catalog.files[key].name, catalog.files[key].path) for key in keys if key in now
        ]
        groups[-1].append(
            ShardWork(name, base.file(old) if base and old in base.files else None, keys, files)
        )
    batches = []
    for shards in groups:
        contents = [(key, now.get(key)) for shard in shards for key in shard.outdated]
        batches.append(
            Batch(layout.work / "batches" / digest(extractor, base and base.id, contents), shards)
        )
    return Plan(batches, outdated, added, revised, gone, is_rebuild=base is None)


def merged_tables(plan: Plan, catalog: Catalog, snapshot: Snapshot | None) -> dict[str, pa.Table]:
    tables = {}
    for name in ROW_TABLES:
        old = previous_table(None if plan.is_rebuild else snapshot, name)
        if name == "rejects":
            old = old.filter(pc.not_equal(old["stage"], "source"))
        old = old.filter(pc.invert(_is_among(old, plan.outdated)))
        new = [read_file(batch.folder / f"{name}.parquet") for batch in plan.batches]
        tables[name] = pa.concat_tables([old, *new])
    entries = tables["entries"]["pdb_id"].to_pylist()
    annotations = pa.concat_tables([as_table("annotations", []), *catalog.annotations])
    files = [
        {"pdb_id": key, "file": file.name, "sha256": file.sha256}
        for key, file in catalog.files.items()
    ]
    return tables | {
        "rejects": pa.concat_tables([tables["rejects"], as_table("rejects", catalog.rejects)]),
        "annotations": annotations.filter(_is_among(annotations, entries)),
        "go_terms": as_table("go_terms", go_term_rows(catalog.ontology)),
        "files": as_table("files", files),
        "removed": _removed(plan, catalog, snapshot),
    }


def write_ingest(layout: Layout, plan: Plan, tables: dict[str, pa.Table]) -> None:
    for name, table in tables.items():
        write_table(layout.root, name, table)
    folder = layout.root / _POCKETS
    folder.mkdir(exist_ok=True)
    for batch in plan.batches:
        for shard in batch.shards:
            (folder / shard.name).unlink(missing_ok=True)
            if (made := batch.folder / "pocket_atoms" / shard.name).exists():
                with replacing(folder / shard.name) as scratch:
                    shutil.copyfile(made, scratch)


def _is_among(table: pa.Table, pdb_ids: list[str]) -> pa.ChunkedArray:
    return pc.is_in(table["pdb_id"], pa.array(pdb_ids, pa.string()))


def _removed(plan: Plan, catalog: Catalog, snapshot: Snapshot | None) -> pa.Table:
    earlier = {
        row["pdb_id"]: row["superseded_by"]
        for row in previous_table(snapshot, "removed").to_pylist()
    }
    absent = (earlier.keys() | set(plan.gone)) - catalog.files.keys()
    successors = catalog.successors() if any(not earlier.get(key) for key in absent) else {}
    rows = [
        {"pdb_id": key, "superseded_by": successors.get(key) or earlier.get(key)} for key in absent
    ]
    return as_table("removed", rows)
