"""SIFTS flat files, and look-ups in the table `annotations`."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hemelake.errors import SourceError
from hemelake.etl.ids import long_id
from hemelake.lake.parquet import as_table

# For each kind of annotation, its SIFTS table and column.
SIFTS = {
    "ec": ("pdb_chain_enzyme", "EC_NUMBER"),
    "go": ("pdb_chain_go", "GO_ID"),
    "uniprot": ("pdb_chain_uniprot", "SP_PRIMARY"),
    "pfam": ("pdb_chain_pfam", "PFAM_ID"),
}


def read_sifts(path: Path, kind: str, pdb_ids: Collection[str]) -> pa.Table:
    """Streams the file: the real GO table has over ten million rows."""
    name, value = SIFTS[kind]
    columns = ["PDB", "CHAIN", value]
    spellings = pa.array([*pdb_ids, *map(long_id, pdb_ids)], pa.string())
    found: set[tuple[str, str, str]] = set()
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            if b"#" not in file.readline()[:4]:
                file.seek(0)
            for batch in csv.open_csv(
                file,
                csv.ReadOptions(use_threads=False),
                csv.ParseOptions(delimiter="\t" if ".tsv" in path.suffixes else ","),
                csv.ConvertOptions(
                    include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
                ),
            ):
                wanted = batch.filter(pc.is_in(pc.utf8_lower(batch["PDB"]), spellings))
                found.update(zip(*wanted.to_pydict().values(), strict=True))
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise SourceError(f"{path} is not a readable SIFTS file: {error}") from error
    return annotation_table(kind, name, found)


def annotation_table(
    kind: str, source: str, found: Collection[tuple[str, str | None, str]]
) -> pa.Table:
    tidy = {
        (entry.lower().removeprefix("pdb_0000"), chain, (value or "").strip())
        for entry, chain, value in found
    }
    rows = [
        {"pdb_id": entry, "chain": chain, "kind": kind, "value": value, "source": source}
        for entry, chain, value in tidy
        if value not in ("", "?")
    ]
    return as_table("annotations", rows)


def by_chain(annotations: pa.Table, kind: str) -> dict[tuple[str, str | None], dict[str, str]]:
    """For each entry and chain, the values of one kind and the source of each."""
    found: dict[tuple[str, str | None], dict[str, str]] = defaultdict(dict)
    chosen = annotations.filter(pc.equal(annotations["kind"], kind))
    columns = chosen.select(["pdb_id", "chain", "value", "source"]).to_pydict().values()
    for entry, chain, value, source in zip(*columns, strict=True):
        found[entry, chain][value] = source
    return dict(found)
