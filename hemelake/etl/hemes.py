"""The table `hemes`: sites joined to their entries, host chains, labels and sequence groups."""

from pathlib import Path

import pyarrow as pa

from hemelake.etl.annotations import by_chain
from hemelake.lake.parquet import as_table, read_table


def hemes_table(root: Path) -> pa.Table:
    def indexed(name: str, *key: str) -> dict[tuple, dict]:
        return {
            tuple(row[column] for column in key): row for row in read_table(root, name).to_pylist()
        }

    entries, chains = indexed("entries", "pdb_id"), indexed("chains", "pdb_id", "chain")
    labels, sequences = indexed("labels", "heme_id"), indexed("sequences", "sequence")
    annotations = read_table(root, "annotations")
    sifts = {kind: by_chain(annotations, kind) for kind in ("uniprot", "ec", "pfam")}
    rows = []
    for site in read_table(root, "sites").to_pylist():
        key = site["pdb_id"], site["host_chain"]
        host = chains.get(key, {})
        known = {
            kind: " ".join(sorted(found.get(key, ()))) or host.get(f"file_{kind}")
            for kind, found in sifts.items()
        }
        groups = sequences.get((host.get("sequence"),), {})
        rows.append(
            host | groups | known | entries[site["pdb_id"],] | labels[site["heme_id"],] | site
        )
    return as_table("hemes", rows)
