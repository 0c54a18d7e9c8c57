"""Extraction of a batch of files: the unit of work for a process or a Dask worker."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hemelake.errors import StructureError
from hemelake.etl.structure.extract import extract
from hemelake.etl.structure.reading import read_text
from hemelake.lake.parquet import as_table, read_file, write_file
from hemelake.lake.pockets import pockets_table

ROW_TABLES = ("entries", "chains", "sites", "shapes", "ligands", "rejects")


@dataclass(frozen=True)
class ShardWork:
    name: str
    previous: Path | None  # the shard's pockets in the last snapshot
    outdated: list[str]  # entries whose old pockets go
    files: list[tuple[str, str, Path]]  # entries to read: id, name in the source, path


@dataclass(frozen=True)
class Batch:
    """Holds whole shards, so that no two workers write one file."""

    folder: Path  # named after the work, so a run that was cut short finds it again
    shards: list[ShardWork]

    @property
    def n_files(self) -> int:
        return sum(len(shard.files) for shard in self.shards)

    @property
    def is_done(self) -> bool:
        return self.folder.exists()


def extract_batch(batch: Batch) -> None:
    if batch.is_done:
        return
    batch.folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=batch.folder.parent))
    rows: dict[str, list[dict]] = defaultdict(list)
    for shard in batch.shards:
        pockets = [
            table for file in shard.files if (table := _extract_file(*file, rows)) is not None
        ]
        if shard.previous:
            old = read_file(shard.previous)
            pockets.append(old.filter(pc.invert(pc.is_in(old["pdb_id"], pa.array(shard.outdated)))))
        if sum(map(len, pockets)):
            write_file(
                scratch / "pocket_atoms" / shard.name, "pocket_atoms", pa.concat_tables(pockets)
            )
    for name in ROW_TABLES:
        write_file(scratch / f"{name}.parquet", name, as_table(name, rows[name]))
    scratch.rename(batch.folder)


def _extract_file(
    entry_id: str, name: str, path: Path, rows: dict[str, list[dict]]
) -> pa.Table | None:
    origin = {"pdb_id": entry_id, "file": name, "stage": "extraction"}
    try:
        found = extract(read_text(path), entry_id)
        rows["rejects"] += [origin | row for row in found.rejects]
        found.require_heme()
        pockets = pockets_table(entry_id, [heme["heme_id"] for heme in found.hemes], found.pockets)
    except MemoryError:
        raise  # says nothing about the file, so it must not be remembered as a reject
    except Exception as error:
        reason = str(error) if isinstance(error, StructureError) else f"unexpected {error!r}"
        rows["rejects"].append(origin | {"reason": reason})
        return None
    rows["entries"].append(found.entry)
    rows["chains"] += found.chains
    rows["sites"] += found.hemes
    rows["shapes"] += found.hemes
    rows["ligands"] += found.ligands
    return pockets
