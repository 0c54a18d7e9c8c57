"""A writer for each output format. In all of them, text stays text."""

import csv
import json
import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from hemelake.cli.terminal import table_lines
from hemelake.console import printable
from hemelake.errors import HemelakeError

Rows = Iterable[Sequence[Any]]

_EXACT_IN_A_SHEET = 10**15


def _write_table(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    file.writelines(f"{line.rstrip()}\n" for line in table_lines(columns, list(rows)))


def _write_delimited(delimiter: str, file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_delimited_cell, columns))
    writer.writerows(
        [value if type(value) in (float, int) else _delimited_cell(value) for value in row]
        for row in rows
    )


def _delimited_cell(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    if not isinstance(value, str):
        return value
    # A spreadsheet would run such text as a formula. A negative number is harmless.
    is_formula = (
        value.lstrip()[:1] in ("=", "+", "-", "@")
        and not value.removeprefix("-").replace(".", "", 1).isdecimal()
    )
    return printable(f"'{value}" if is_formula else value)


def _write_json(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    file.write("[")
    for number, row in enumerate(rows):
        record = dict(zip(columns, map(_plain, row), strict=True))
        file.write((",\n" if number else "\n") + json.dumps(record, default=str))
    file.write("\n]\n")


def _plain(value: Any) -> Any:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    return value.hex() if isinstance(value, bytes) else value


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    pq.write_table(pa.table(list(map(list, values)), list(columns)), path)


def _write_workbook(path: Path, columns: Sequence[str], rows: Rows) -> None:
    from xlsxwriter import Workbook

    settings = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with path.open("wb") as file, Workbook(file, settings) as book:
        sheet = book.add_worksheet()
        # Left to itself, the library makes formulas and links of some text.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.freeze_panes(1, 0)
        for i, name in enumerate(columns):
            sheet.set_column(i, i, max(len(name), 11) + 3)
        sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows, 1):
            if sheet.write_row(number, 0, map(_workbook_cell, row)):
                raise HemelakeError(
                    f"Row {number} does not fit a spreadsheet, which holds 1,048,575 rows and "
                    "32,767 characters a cell. Write .parquet or .csv."
                )


def _workbook_cell(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, int):
        return value if abs(value) < _EXACT_IN_A_SHEET else str(value)
    is_day = isinstance(value, date) and not isinstance(value, datetime)
    return value if is_day or isinstance(value, float | None) else str(value)


TEXT_FORMATS: dict[str, Callable[[TextIO, Sequence[str], Rows], None]] = {
    "table": _write_table,
    "csv": partial(_write_delimited, ","),
    "tsv": partial(_write_delimited, "\t"),
    "json": _write_json,
}
BINARY_FORMATS = {"parquet": _write_parquet, "xlsx": _write_workbook}
FORMATS = [*TEXT_FORMATS, *BINARY_FORMATS]
