"""The SQL that selects a dataset's hemes."""

import re
from collections.abc import Callable
from pathlib import Path

import duckdb

from hemelake.errors import HemelakeError
from hemelake.etl.selections import Keep, selections
from hemelake.lake.query import open_duckdb, read_only, tables_named
from hemelake.lake.schema import TABLES

# The datasets stage makes the first two, and does not depend on the third.
_READABLE = TABLES.keys() - {"dataset_members", "funnels", "voxels"}
_IS_QUERY = re.compile(r"(?:\s|--.*\n)*+(?:SELECT|FROM|WITH)\b", re.IGNORECASE)


def matching_hemes(root: Path, dataset: str, step: Keep) -> set[str]:
    def files(table: str) -> list[Path]:
        path = root / TABLES[table].path
        return sorted(path.glob("*.parquet")) if path.is_dir() else [path]

    return _selected(dataset, step.sql, files)


def check_own_datasets(own: dict[str, str] | None) -> None:
    """On empty tables, so that a typing slip shows before any work is done."""
    selections(own)  # refuses the name of a built-in dataset
    for dataset, sql in (own or {}).items():
        _selected(dataset, sql, lambda _: [])


def _selected(dataset: str, sql: str, files: Callable[[str], list[Path]]) -> set[str]:
    start = "SELECT heme_id FROM" if _IS_QUERY.match(sql) else "SELECT heme_id FROM hemes WHERE"
    text = f"{start} (\n{sql.rstrip().rstrip(';')}\n)"
    try:
        tables = {name: files(name) for name in _READABLE.intersection(tables_named(text))}
        with open_duckdb(tables) as database:
            return {heme_id for (heme_id,) in database.execute(read_only(text)).fetchall()}
    except (duckdb.Error, HemelakeError) as error:
        raise HemelakeError(
            f"params.yaml: the dataset {dataset!r} needs a SQL condition on `hemes`, or a query "
            f"that gives `heme_id`. {error}"
        ) from error
