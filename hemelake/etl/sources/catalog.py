"""What a source holds right now."""

import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from hemelake.etl.ids import pdb_id
from hemelake.lake.files import file_digest, write_text

REMOVED_ENTRIES = "all_removed_entries.json.gz"


class SourceFile(NamedTuple):
    name: str
    path: Path
    sha256: str


@dataclass
class Catalog:
    files: dict[str, SourceFile] = field(default_factory=dict)
    rejects: list[dict[str, str]] = field(default_factory=list)
    annotations: list[pa.Table] = field(default_factory=list)
    ontology: Path | None = None
    missing: list[str] = field(default_factory=list)  # annotation sources that failed, and how
    successors: Callable[[], dict[str, str]] = dict

    def reject(self, entry_id: str, name: str, reason: str) -> None:
        self.rejects.append({"pdb_id": entry_id, "file": name, "stage": "source", "reason": reason})

    def add_files(self, found: dict[str, tuple[str, Path]], work: Path) -> None:
        """Hashes each file, unless its size and both of its times are as they were last time."""
        memory = work / "digests.json"
        known = json.loads(memory.read_bytes()) if memory.exists() else {}
        seen = {}
        for entry_id, (name, path) in found.items():
            try:
                stat = path.stat()
                key = f"{path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
                seen[key] = known.get(key) or file_digest(path)
                self.files[entry_id] = SourceFile(name, path, seen[key])
            except OSError as error:
                self.reject(entry_id, name, f"cannot be read ({error.strerror})")
        write_text(memory, json.dumps(seen))


def read_successors(compressed: bytes) -> dict[str, str]:
    """From the wwPDB's holdings file of removed entries."""
    return {
        pdb_id(key) or key: " ".join(
            pdb_id(each) or each for each in record.get("superseded_by") or []
        )
        for key, record in json.loads(gzip.decompress(compressed)).items()
    }
