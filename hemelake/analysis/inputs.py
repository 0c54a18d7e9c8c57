"""From what a user names (files, folders, PDB ids) to hemes with their pockets."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from hemelake.console import say, track
from hemelake.errors import HemelakeError, StructureError
from hemelake.etl.ids import entry_id, pdb_id, structure_files
from hemelake.etl.structure.extract import Extraction, extract
from hemelake.etl.structure.reading import read_text
from hemelake.features.pocket import Pocket
from hemelake.lake.layout import Layout
from hemelake.lake.schema import MEASURED

T = TypeVar("T")
Name = str | os.PathLike[str]

_BYTES_WORTH_A_POOL = 6 * 2**20


class Site(NamedTuple):
    row: dict[str, Any]  # the columns that `measure` reports
    pocket: Pocket
    cavity_bits: bytes | None
    skeleton: list[float] | None


@dataclass
class Inputs:
    """Notes each failure and goes on with the other files."""

    layout: Layout
    source: str | None = None  # where to find PDB ids; by default the lake's source, or PDBj
    failures: list[str] = field(default_factory=list)

    def each(self, names: Iterable[Name], work: Callable[[Path, str], T]) -> Iterator[T]:
        """`work` takes a file's path and its name for the user. Many files share the cores."""
        with tempfile.TemporaryDirectory() as downloads:
            files = [
                file for name in names for file in self._files(os.fspath(name), Path(downloads))
            ]
            jobs = [work] * len(files), *zip(*files, strict=True)
            outcomes: Iterable[T | StructureError] = map(_attempt, *jobs)
            size = sum(path.stat().st_size for path, _ in files if path.is_file())
            if len(files) > 3 and size > _BYTES_WORTH_A_POOL:
                from hemelake.workers import process_pool

                outcomes = track(
                    process_pool().map(_attempt, *jobs), "Reading structures", len(files)
                )
            for outcome, (_, label) in zip(outcomes, files, strict=True):
                if isinstance(outcome, StructureError):
                    self.failures.append(f"{label}: {outcome}")
                else:
                    yield outcome

    def one(self, name: Name, work: Callable[[Path, str], T]) -> T:
        found = list(self.each([name], work))
        if len(found) != 1 or self.failures:
            raise HemelakeError(
                "\n".join(self.failures)
                or f"{os.fspath(name)}: give one structure, not a folder of them."
            )
        return found[0]

    def _files(self, name: str, downloads: Path) -> list[tuple[Path, str]]:
        path = Path(name).expanduser()
        try:
            if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
                paths = structure_files(path)
                if not paths:
                    raise HemelakeError("holds no .cif, .pdb or .ent file")
                return [(each, _shown(each)) for each in paths]
            if (entry := pdb_id(name)) and not path.exists():
                from hemelake.etl.sources.lookup import find_entry

                return [(find_entry(entry, self.layout, self.source, downloads), name)]
        except HemelakeError as error:
            self.failures.append(f"{name}: {error}")
            return []
        return [(path, _shown(name))]


def _shown(name: Name) -> str:
    return os.fsencode(name).decode(errors="replace")


def _attempt(work: Callable[[Path, str], T], path: Path, label: str) -> T | StructureError:
    try:
        return work(path, label)
    except StructureError as error:
        return error


def read_extraction(path: Path, label: str) -> Extraction:
    return extract_named(read_text(path), label)


def extract_named(text: str, label: str) -> Extraction:
    return extract(text, entry_id(Path(Path(label).name)), prefer_header_id=True)


def sites_of(found: Extraction, label: str) -> list[Site]:
    found.require_heme()
    chains = {chain["chain"]: chain for chain in found.chains}
    rows = [chains.get(heme["host_chain"], {}) | found.entry | heme for heme in found.hemes]
    return [
        Site(
            {"file": label} | {column.name: row.get(column.name) for column in MEASURED},
            pocket,
            row.get("cavity_bits"),
            row.get("skeleton"),
        )
        for row, pocket in zip(rows, found.pockets, strict=True)
    ]


def read_sites(path: Path, label: str) -> list[Site]:
    return sites_noting_rejects(read_extraction(path, label), label)


def sites_noting_rejects(found: Extraction, label: str) -> list[Site]:
    sites = sites_of(found, label)
    for reject in found.rejects:
        say(f"{label}: {reject['heme_id']} was left out: {reject['reason']}")
    return sites


def read_rows(path: Path, label: str) -> list[dict[str, Any]]:
    return [site.row for site in read_sites(path, label)]
