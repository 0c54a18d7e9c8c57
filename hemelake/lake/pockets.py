"""Pockets to and from the table `pocket_atoms`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hemelake.features.geometry import Array
from hemelake.features.pocket import Pocket
from hemelake.lake.parquet import arrow_schema, shard_name
from hemelake.lake.schema import TABLES
from hemelake.lake.snapshots import Snapshot

_TABLE = TABLES["pocket_atoms"]
_NAMES = ["atom_name", "residue_name", "chain", "insertion_code"]
_NUMBERS = ["element", "kind", "residue_number", "symmetry_copy"]


def pockets_table(pdb_id: str, heme_ids: list[str], pockets: list[Pocket]) -> pa.Table:
    atoms = Pocket.joined(pockets)
    owner = np.repeat(np.arange(len(pockets)), [len(pocket.xyz) for pocket in pockets])
    columns = {
        "heme_id": pa.array(heme_ids).take(owner),
        "pdb_id": pa.repeat(pdb_id, len(owner)),
        **dict(zip("xyz", atoms.xyz.T, strict=True)),
        **{name: getattr(atoms, name) for name in _NAMES + _NUMBERS},
    }
    return pa.table(columns).select(_TABLE.names).cast(arrow_schema(_TABLE.columns))


def read_shard(path: Path) -> dict[str, Pocket]:
    table = pq.ParquetFile(path, read_dictionary=["heme_id", *_NAMES]).read(use_threads=False)
    if not len(table):
        return {}
    atoms = Pocket(
        xyz=np.column_stack([table[axis].to_numpy() for axis in "xyz"]),
        **{name: _as_bytes(table[name].combine_chunks()) for name in _NAMES},
        **{name: table[name].to_numpy() for name in _NUMBERS},
    )
    owners = table["heme_id"].combine_chunks()
    starts = np.flatnonzero(np.diff(owners.indices.to_numpy(), prepend=-1, append=-1))
    heme_ids = owners.take(starts[:-1]).to_pylist()
    return {heme_id: atoms[starts[i] : starts[i + 1]] for i, heme_id in enumerate(heme_ids)}


def read_pockets(
    snapshot: Snapshot, pdb_ids: Sequence[str], heme_ids: Sequence[str]
) -> Iterator[tuple[str, Pocket]]:
    """Shard by shard, so that one shard at a time is in memory."""
    wanted = defaultdict(list)
    for pdb_id, heme_id in zip(pdb_ids, heme_ids, strict=True):
        wanted[shard_name(pdb_id)].append(heme_id)
    for name, members in wanted.items():
        shard = read_shard(snapshot.file(f"{_TABLE.path}/{name}"))
        yield from ((heme_id, shard[heme_id]) for heme_id in members)


def _as_bytes(column: pa.DictionaryArray) -> Array:
    return np.array([name.encode() for name in column.dictionary.to_pylist()], "S")[
        column.indices.to_numpy()
    ]
