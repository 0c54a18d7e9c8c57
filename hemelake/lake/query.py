"""Read-only DuckDB SQL over a snapshot."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from hemelake.errors import HemelakeError
from hemelake.lake.schema import ALL_TABLES, RESULT_TABLES
from hemelake.lake.snapshots import Snapshot

if TYPE_CHECKING:
    import pandas as pd

_LISTING_WORDS = {"show", "information_schema", "duckdb_views", "duckdb_columns", "sqlite_master"}


def open_duckdb(
    tables: dict[str, list[Path]], output: Path | None = None
) -> duckdb.DuckDBPyConnection:
    """A private database with a view for each table, and no access to any other file but `output`."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(Path(tempfile.gettempdir()) / f"hemelake-{os.urandom(8).hex()}"),
        }
    )
    allowed = [str(output)] if output else []
    for name, paths in tables.items():
        # DuckDB reads these as glob patterns.
        patterns = [re.sub(r"[\[*?]", r"[\g<0>]", str(path)) for path in paths]
        allowed += [*map(str, paths), *patterns]
        if paths:
            rows = f"FROM read_parquet({_literal(patterns)}, hive_partitioning = false)"
        else:
            nulls = ", ".join(f'NULL::{c.type} AS "{c.name}"' for c in ALL_TABLES[name].columns)
            rows = f"SELECT {nulls} WHERE false"
        connection.execute(f"CREATE VIEW {name} AS {rows}")
    # In a notebook without ipywidgets the bar is off, and even switching it off is an error.
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall() == [(True,)]:
        connection.execute("SET enable_progress_bar = false")
    connection.execute(
        f"SET allowed_paths = {_literal(allowed)};"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


def read_only(text: str) -> str:
    """The text to execute. DuckDB lets SQL write to the files that it may read, so only queries pass."""
    kinds = [statement.type for statement in duckdb.extract_statements(text)]
    if kinds == [duckdb.StatementType.MULTI]:
        # Any statement with a PIVOT in it has this type, but only a query can stand in brackets.
        return f"FROM (\n{text.rstrip().rstrip(';')}\n)"
    if kinds != [duckdb.StatementType.SELECT]:
        raise HemelakeError(
            "SQL on a lake is read-only: give one SELECT, DESCRIBE, SUMMARIZE or SHOW."
        )
    return text


def tables_named(text: str) -> list[str]:
    """Those that a query may need. A view of each of the others would only cost time."""
    words = set(re.findall(r"\w+", text.lower()))
    return [name for name in ALL_TABLES if name in words or words & _LISTING_WORDS]


@contextmanager
def query(
    snapshot: Snapshot, text: str, parameters: Sequence[Any] = ()
) -> Iterator[duckdb.DuckDBPyConnection]:
    """The executed query, ready to be fetched from."""
    with _connected(snapshot, text) as connection:
        yield connection.execute(read_only(text), parameters)


def export_parquet(snapshot: Snapshot, text: str, path: Path) -> None:
    with _connected(snapshot, text, path) as connection:
        connection.sql(read_only(text)).write_parquet(str(path), use_tmp_file=False)


@contextmanager
def _connected(
    snapshot: Snapshot, text: str, output: Path | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        tables = {name: _files(snapshot, name) for name in tables_named(text)}
        with open_duckdb(tables, output) as connection:
            yield connection
    except duckdb.CatalogException as error:
        cause = str(error).splitlines()[0]
        raise HemelakeError(f"{cause}\nThe tables are: {', '.join(ALL_TABLES)}.") from error
    except duckdb.Error as error:
        raise HemelakeError(str(error)) from error


def rows(snapshot: Snapshot, text: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
    with query(snapshot, text, parameters) as result:
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def frame(snapshot: Snapshot, text: str, parameters: Sequence[Any] = ()) -> "pd.DataFrame":
    with query(snapshot, text, parameters) as result:
        return result.df()


def _files(snapshot: Snapshot, table: str) -> list[Path]:
    if table in RESULT_TABLES:
        return sorted((snapshot.layout.root / RESULT_TABLES[table].path).glob("*.parquet"))
    return [snapshot.file(name) for name in snapshot.names(table)]


def _literal(texts: list[str]) -> str:
    """Neither a view nor a setting can take bound parameters."""
    return "[" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts) + "]"
