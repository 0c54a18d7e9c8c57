"""The user's `label_corrections.csv`, however a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from hemelake.errors import HemelakeError
from hemelake.etl.ids import pdb_id
from hemelake.etl.label_rules import FUNCTIONS

FILE_NAME = "label_corrections.csv"
_COLUMNS = ("pdb_id", "chain", "residue_number", "function", "note")
_SPELLINGS = {name.lower(): name for name in FUNCTIONS}


class Correction(NamedTuple):
    line: int
    pdb_id: str
    chain: str | None  # None: every chain
    residue_number: int | None
    function: str
    note: str

    def covers(self, heme: dict[str, Any]) -> bool:
        return (
            self.pdb_id == heme["pdb_id"]
            and self.chain in (None, heme["chain"])
            and self.residue_number in (None, heme["residue_number"])
        )

    @property
    def specificity(self) -> int:
        return (self.chain is not None) + 2 * (self.residue_number is not None)


def read_corrections(path: Path, known_ids: Collection[str]) -> list[Correction]:
    text = str(charset_normalizer.from_path(path).best())
    found: dict[tuple, Correction] = {}
    for line, cells in _records(path, text):
        try:
            correction = Correction(
                line,
                _entry(cells.get("pdb_id", ""), known_ids),
                cells.get("chain") or None,
                _number(cells.get("residue_number", "")),
                _function(cells.get("function", "")),
                cells.get("note", ""),
            )
            earlier = found.setdefault(correction[1:4], correction)
            if earlier.function != correction.function:
                raise ValueError(f"line {earlier.line} gives the same heme another function")
        except ValueError as error:
            raise HemelakeError(f"{path}, line {line}: {error}.") from error
    return list(found.values())


def _records(path: Path, text: str) -> list[tuple[int, dict[str, str]]]:
    """The rows under the header, which may have titles above it and any usual separator."""
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        rows = ([" ".join(cell.split()).lstrip("'") for cell in row] for row in reader)
        for cells in rows:
            header = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
            if {"pdb_id", "function"} <= set(header):
                if missing := [name for name in _COLUMNS[:4] if header.count(name) != 1]:
                    raise HemelakeError(
                        f"{path}: the header needs exactly one column `{missing[0]}`."
                    )
                return [
                    (reader.line_num, dict(zip(header, row, strict=False)))
                    for row in rows
                    if any(row) and row != cells and not row[0].startswith("#")
                ]
    if text.strip():
        raise HemelakeError(f"{path} has no header line. It should read: {','.join(_COLUMNS)}")
    return []


def _entry(text: str, known_ids: Collection[str]) -> str:
    if text in known_ids:
        return text
    if found := pdb_id(text):
        return found
    # A spreadsheet reads the id 1e29 as a number and saves it as 1.00E+29.
    if re.fullmatch(r"\d+([.,]\d+)?(e\+?\d+)?", text, re.IGNORECASE):
        value = float(text.replace(",", "."))
        twins = [
            each for each in known_ids if re.fullmatch(r"\d+e\d+", each) and float(each) == value
        ]
        if len(twins) == 1:
            return twins[0]
    raise ValueError(
        f"{text!r} is not an entry's id; if a spreadsheet changed it, write the long form, pdb_00001abc"
    )


def _number(text: str) -> int | None:
    if not text:
        return None
    if match := re.fullmatch(r"([+-]?\d+)(?:[.,]0{1,2})?", text.replace("−", "-")):
        return int(match[1])
    if re.fullmatch(r"-?\d\.\d+E\+0[0-4]", text) and float(text).is_integer():
        return int(float(text))
    raise ValueError(f"the residue number {text!r} is not a plain whole number")


def _function(text: str) -> str:
    if found := _SPELLINGS.get(re.sub(r"\s*[-–—+/]\s*", "-", text.lower())):
        return found
    raise ValueError(f"the function {text!r} is none of {', '.join(FUNCTIONS)}")
