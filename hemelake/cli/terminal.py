"""Rows laid out for reading in a terminal."""

import shutil
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from hemelake.console import printable

_FEW_ROWS = 2
_GAP = "  "


def table_lines(columns: Sequence[str], rows: list[Sequence[Any]]) -> Iterator[str]:
    """A row or two that are too wide for the terminal get a line for each value."""
    header, cells = list(map(_text, columns)), [list(map(_text, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    room = shutil.get_terminal_size((120, 24)).columns
    if 0 < len(rows) <= _FEW_ROWS and sum(widths) + len(_GAP) * len(widths) > room:
        yield from _stacked(header, cells)
        return
    pads = [
        str.rjust if any(isinstance(row[i], int | float | Decimal) for row in rows) else str.ljust
        for i in range(len(header))
    ]
    for line in [header, ["-" * width for width in widths], *cells]:
        yield _GAP.join(
            pad(text.replace("\n", " "), width)
            for pad, text, width in zip(pads, line, widths, strict=True)
        )


def _stacked(header: list[str], cells: list[list[str]]) -> Iterator[str]:
    margin = max(map(len, header)) + len(_GAP)
    for number, row in enumerate(cells):
        if number:
            yield ""
        for name, text in zip(header, row, strict=True):
            yield name.ljust(margin) + text.replace("\n", "\n" + " " * margin)


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    return f"{value:.6g}" if isinstance(value, float) else printable(str(value))
