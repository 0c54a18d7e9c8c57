"""Where a command's rows go, and in which format."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hemelake.cli.formats import BINARY_FORMATS, FORMATS, TEXT_FORMATS, Rows
from hemelake.errors import HemelakeError
from hemelake.lake.files import replacing


@dataclass(frozen=True)
class Output:
    form: str = "table"
    path: Path | None = None  # None: standard output

    @staticmethod
    def chosen(form: str | None, path: Path | None) -> "Output":
        if not path:
            if form in BINARY_FORMATS:
                raise HemelakeError(f"--format {form} needs --output FILE.")
            return Output(form or "table")
        suffix = path.suffix.lower().removeprefix(".").replace("txt", "table")
        if not form and suffix in ("xls", "ods", "gz", "zip"):
            raise HemelakeError(f"{path}: hemelake writes .{', .'.join(FORMATS[1:])}.")
        return Output(form or (suffix if suffix in FORMATS else "csv"), path)

    @property
    def is_for_reading(self) -> bool:
        """A table on the screen, which may leave columns out."""
        return self == Output()

    def file(self) -> AbstractContextManager[Path]:
        assert self.path
        if self.path.exists() and not self.path.is_file():  # a device or a pipe cannot be replaced
            return nullcontext(self.path)
        return replacing(self.path.resolve())

    def write(self, columns: Sequence[str], rows: Rows) -> None:
        if not self.path:
            TEXT_FORMATS[self.form](sys.stdout, columns, rows)
            return
        with self.file() as path:
            if self.form in BINARY_FORMATS:
                BINARY_FORMATS[self.form](path, columns, rows)
            else:
                with path.open("w", encoding="utf-8", newline="") as file:
                    TEXT_FORMATS[self.form](file, columns, rows)

    def write_records(self, records: Sequence[dict[str, Any]], columns: Sequence[str] = ()) -> None:
        columns = columns or list(records[0])
        self.write(columns, ([record[name] for name in columns] for record in records))
