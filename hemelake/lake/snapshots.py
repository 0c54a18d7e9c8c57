"""Reading snapshots.

A snapshot is a commit of `snapshot.json`, which lists each data file's MD5. Readers open those files
in DVC's cache, where they never change, so a refresh cannot show them a mixture of old and new.
"""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from hemelake.errors import HemelakeError
from hemelake.lake.git import git
from hemelake.lake.layout import Layout
from hemelake.lake.schema import TABLES

MANIFEST = "snapshot.json"
ID_LENGTH = 10


class Commit(NamedTuple):
    id: str
    time: str  # UTC, ISO 8601
    summary: str


@dataclass(frozen=True)
class Snapshot:
    layout: Layout
    id: str
    time: str
    files: dict[str, str]
    extractor: str  # digest of the code that read the structures

    def cached(self, name: str) -> Path:
        md5 = self.files[name]
        return self.layout.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]

    @property
    def is_present(self) -> bool:
        return all(self.cached(name).exists() for name in self.files)

    def file(self, name: str) -> Path:
        if not (path := self.cached(name)).exists():
            raise HemelakeError(
                f"The data of snapshot {self.id} is not in {self.layout.root}: it was pruned or never "
                "fetched. If the lake has a remote, run `dvc pull --all-commits` there."
            )
        return path

    def names(self, table: str) -> list[str]:
        path = TABLES[table].path
        return [name for name in self.files if name == path or name.startswith(f"{path}/")]


def history(layout: Layout) -> list[Commit]:
    """Newest first."""
    layout.origin()
    if not (layout.root / ".git/objects").is_dir():
        return []
    log = git(layout.root, "log", "--ignore-missing", "--format=%H %ct %s", "HEAD", "--", MANIFEST)
    fields = [line.split(" ", 2) for line in log.splitlines()]
    return [
        Commit(sha[:ID_LENGTH], _iso(int(seconds)), summary) for sha, seconds, summary in fields
    ]


def open_snapshot(layout: Layout, at: str | None = None) -> Snapshot:
    """`at` is an id or its start, `latest`, `previous`, or a date: the last snapshot up to that day."""
    commits = history(layout)
    if not commits:
        raise HemelakeError(
            f"The lake at {layout.root} has no snapshot yet. Run `hemelake refresh`."
        )
    if at in (None, "latest", "previous"):
        matches = commits[at == "previous" :][:1]
    elif at and re.fullmatch(r"\d{4}-\d\d-\d\d", at):
        matches = [commit for commit in commits if commit.time[:10] <= at][:1]
    else:
        matches = [commit for commit in commits if commit.id.startswith(str(at)[:ID_LENGTH])]
    if len(matches) != 1:
        raise HemelakeError(f"No single snapshot matches {at!r}. `hemelake snapshots` lists them.")
    commit = matches[0]
    manifest = json.loads(git(layout.root, "show", f"{commit.id}:{MANIFEST}"))
    return Snapshot(layout, commit.id, commit.time, manifest["files"], manifest["extractor"])


def latest_snapshot(layout: Layout) -> Snapshot | None:
    return open_snapshot(layout) if history(layout) else None


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
