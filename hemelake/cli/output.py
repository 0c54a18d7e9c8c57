"""Rows as a table, CSV, JSON or Parquet."""

import csv
import json
import math
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

from hemelake.console import printable, say
from hemelake.errors import HemelakeError
from hemelake.lake.files import replacing

_SUFFIXES = {".json": "json", ".parquet": "parquet", ".txt": "table"}
_FEW_ROWS = 4


def chosen_format(form: str | None, output: Path | None) -> str:
    if form == "parquet" and not output:
        raise HemelakeError("Parquet needs --output FILE.")
    if output and not form and output.suffix.lower() in (".xlsx", ".xls", ".tsv", ".gz"):
        raise HemelakeError(f"{output}: hemelake writes .csv, .json and .parquet files.")
    return form or (_SUFFIXES.get(output.suffix.lower(), "csv") if output else "table")


def emit_records(
    records: Sequence[dict[str, Any]],
    form: str | None,
    output: Path | None,
    brief: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> None:
    columns = columns or list(records[0] if records else ())
    emit(columns, ([record[name] for name in columns] for record in records), form, output, brief)


def emit(
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    form: str | None,
    output: Path | None,
    brief: Sequence[str] = (),
) -> None:
    """A table of many rows shows only the columns in `brief`, if there are any."""
    form = chosen_format(form, output)
    if not output:
        _write(sys.stdout, form, columns, rows, brief)
        return
    # A device or a pipe cannot be replaced.
    with (
        nullcontext(output)
        if output.exists() and not output.is_file()
        else replacing(output.resolve()) as path
    ):
        if form == "parquet":
            import pyarrow as pa
            import pyarrow.parquet as pq

            values = list(zip(*rows, strict=True)) or [()] * len(columns)
            pq.write_table(pa.table(list(map(list, values)), list(columns)), path)
        else:
            with path.open("w", encoding="utf-8", newline="") as file:
                _write(file, form, columns, rows, ())


def _write(
    file: TextIO,
    form: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    brief: Sequence[str],
) -> None:
    if form == "csv":
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(
            [value if type(value) in (float, int) else _csv_cell(value) for value in row]
            for row in rows
        )
    elif form == "json":
        file.write("[")
        for number, row in enumerate(rows):
            file.write(
                ("," if number else "")
                + "\n"
                + json.dumps(dict(zip(columns, map(_json_value, row), strict=True)), default=str)
            )
        file.write("\n]\n")
    else:
        file.writelines(f"{line.rstrip()}\n" for line in _table(columns, list(rows), brief))


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    if not isinstance(value, str):
        return value
    # A spreadsheet would run such text as a formula. A negative number is harmless.
    is_formula = (
        value.lstrip()[:1] in ("=", "+", "-", "@")
        and not value.removeprefix("-").replace(".", "", 1).isdecimal()
    )
    return "'" * is_formula + printable(value)


def _json_value(value: Any) -> Any:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return list(map(_json_value, value))
    if isinstance(value, dict):
        return {str(key): _json_value(each) for key, each in value.items()}
    return value.hex() if isinstance(value, bytes) else value


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    return (
        ""
        if value is None
        else f"{value:.6g}"
        if isinstance(value, float)
        else printable(str(value))
    )


def _table(
    columns: Sequence[str], rows: list[Sequence[Any]], brief: Sequence[str]
) -> Iterator[str]:
    if brief and len(rows) > _FEW_ROWS:
        kept = [columns.index(name) for name in brief if name in columns]
        say(
            f"Showing {len(kept)} of {len(columns)} columns. --format csv or --output FILE gives them all."
        )
        columns, rows = [columns[i] for i in kept], [[row[i] for i in kept] for row in rows]
    header, cells = list(map(_text, columns)), [list(map(_text, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    if (
        0 < len(rows) <= _FEW_ROWS
        and sum(widths) + 2 * len(widths) > shutil.get_terminal_size((120, 24)).columns
    ):
        margin = max(map(len, header)) + 2
        for number, row in enumerate(cells):
            yield from [""] * bool(number)
            yield from (
                name.ljust(margin) + text.replace("\n", "\n" + " " * margin)
                for name, text in zip(header, row, strict=True)
            )
        return
    pads = [
        str.rjust if any(isinstance(row[i], int | float | Decimal) for row in rows) else str.ljust
        for i in range(len(header))
    ]
    for line in [header, ["-" * width for width in widths], *cells]:
        yield "  ".join(
            pad(text.replace("\n", " "), width)
            for pad, text, width in zip(pads, line, widths, strict=True)
        )
