"""Parquet files with their declared schemas. The same rows always give the same bytes."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hemelake.lake.files import replacing
from hemelake.lake.schema import ALL_TABLES, Column

_ARROW_TYPES = {
    "VARCHAR": pa.string(),
    "DOUBLE": pa.float64(),
    "FLOAT": pa.float32(),
    "INTEGER": pa.int32(),
    "SMALLINT": pa.int16(),
    "UTINYINT": pa.uint8(),
    "BOOLEAN": pa.bool_(),
    "DATE": pa.date32(),
    "BLOB": pa.binary(),
    "DOUBLE[]": pa.list_(pa.float64()),
}


def arrow_schema(columns: Iterable[Column]) -> pa.Schema:
    return pa.schema([(column.name, _ARROW_TYPES[column.type]) for column in columns])


def as_table(name: str, rows: Sequence[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(rows, arrow_schema(ALL_TABLES[name].columns))


def read_file(path: Path, columns: list[str] | None = None) -> pa.Table:
    return pq.ParquetFile(path).read(columns, use_threads=False)


def read_table(root: Path, name: str, columns: list[str] | None = None) -> pa.Table:
    """From the working files, which only a refresh may rely on."""
    return read_file(root / ALL_TABLES[name].path, columns)


def write_file(path: Path, name: str, table: pa.Table, made_from: str | None = None) -> None:
    declared = ALL_TABLES[name]
    table = table.select(declared.names).cast(arrow_schema(declared.columns))
    table = table.sort_by([(column, "ascending") for column in declared.key]).combine_chunks()
    coordinates = [column.name for column in declared.columns if column.type == "FLOAT"]
    with replacing(path) as scratch:
        pq.write_table(
            table.replace_schema_metadata({"made_from": made_from} if made_from else None),
            scratch,
            compression="zstd",
            use_dictionary=[
                column.name for column in declared.columns if column.type in ("VARCHAR", "UTINYINT")
            ],
            use_byte_stream_split=coordinates,
            write_statistics=[declared.key[0]],
        )


def write_table(root: Path, name: str, table: pa.Table) -> None:
    write_file(root / ALL_TABLES[name].path, name, table)


def shard_name(pdb_id: str) -> str:
    """One of 256 files, so that a week's changes rewrite few of them."""
    return f"{zlib.crc32(pdb_id.encode()) & 255:02x}.parquet"
