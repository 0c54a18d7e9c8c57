"""Where things are in a lake, and its record of format and sources."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from hemelake.errors import HemelakeError
from hemelake.lake.files import write_text

FORMAT_VERSION = 1
SYNTHETIC = "synthetic-example"  # the source of a lake that holds the built-in example


@dataclass(frozen=True)
class Origin:
    """The contents of `lake.json`."""

    source: str = "pdbj"
    annotations: str | None = None
    format_version: int = FORMAT_VERSION

    @property
    def is_synthetic(self) -> bool:
        return self.source == SYNTHETIC

    @property
    def data(self) -> str:
        return "synthetic" if self.is_synthetic else "real"


@dataclass(frozen=True)
class Layout:
    root: Path

    @staticmethod
    def at(path: str | os.PathLike[str] | None = None) -> "Layout":
        chosen = path or os.environ.get("HEMELAKE_LAKE") or "lake"
        return Layout(Path(chosen).expanduser().resolve())

    @property
    def work(self) -> Path:
        """Caches and locks: safe to delete while nothing runs."""
        return self.root / "work"

    @property
    def raw(self) -> Path:
        return self.root / "raw"

    @property
    def tracking_database(self) -> Path:
        return self.root / "mlflow/mlflow.db"

    @property
    def artifacts(self) -> Path:
        return self.root / "mlflow/artifacts"

    @property
    def exists(self) -> bool:
        return (self.root / "lake.json").is_file()

    def origin(self) -> Origin:
        if not self.exists:
            raise HemelakeError(
                f"There is no lake at {self.root}. Build one with `hemelake run`, or name yours with --lake."
            )
        record = json.loads((self.root / "lake.json").read_text("utf-8"))
        if record["format_version"] > FORMAT_VERSION:
            raise HemelakeError(
                f"The lake at {self.root} has format {record['format_version']}, and this hemelake "
                f"reads up to {FORMAT_VERSION}. Upgrade hemelake."
            )
        return Origin(**record)

    def remember(self, origin: Origin) -> None:
        write_text(self.root / "lake.json", json.dumps(asdict(origin), indent=2) + "\n")
