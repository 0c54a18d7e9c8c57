"""Voxel shards, one for each shard of pockets."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from hemelake.etl.stages import stage_digest
from hemelake.features.voxels import EDGES, voxelize
from hemelake.lake.files import digest, file_digest
from hemelake.lake.parquet import as_table, write_file
from hemelake.lake.pockets import read_shard
from hemelake.lake.schema import TABLES


def build_shards(root: Path) -> None:
    """Rewrites only the shards whose pockets, or whose code, changed."""
    sources = {path.name: path for path in (root / TABLES["pocket_atoms"].path).glob("*.parquet")}
    folder = root / TABLES["voxels"].path
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir():
        if path.name not in sources:
            path.unlink()
    code = stage_digest("shards")
    for name, source in sources.items():
        made_from = digest(code, file_digest(source))
        target = folder / name
        if target.exists() and pq.read_schema(target).metadata[b"made_from"] == made_from.encode():
            continue
        rows = []
        for heme_id, pocket in read_shard(source).items():
            protein = pocket.protein()
            grids = {
                f"edge_{edge}": np.packbits(voxelize(protein.xyz, protein.element, edge)).tobytes()
                for edge in EDGES
            }
            rows.append({"heme_id": heme_id, **grids})
        write_file(target, "voxels", as_table("voxels", rows), made_from)
