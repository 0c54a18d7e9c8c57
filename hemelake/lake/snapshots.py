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

from hemelake.console import say
from hemelake.errors import HemelakeError
from hemelake.lake.files import file_digest
from hemelake.lake.git import git
from hemelake.lake.layout import Layout
from hemelake.lake.schema import TABLES

MANIFEST = "snapshot.json"
USER_FILES = ["params.yaml", "label_corrections.csv"]
ID_LENGTH = 10


class Commit(NamedTuple):
    snapshot: str
    published: str  # UTC, ISO 8601
    summary: str


@dataclass(frozen=True)
class Snapshot:
    layout: Layout
    id: str
    time: str
    files: dict[str, str]
    extractor: str  # digest of the code that read the structures
    inputs: dict[str, str]  # the MD5 of each of USER_FILES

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

    def edits(self) -> list[str]:
        """The user's files that have changed since this was published."""
        return [name for name, md5 in user_digests(self.layout).items() if md5 != self.inputs[name]]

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
    commit = _chosen(commits, at or "latest")
    manifest = json.loads(git(layout.root, "show", f"{commit.snapshot}:{MANIFEST}"))
    return Snapshot(layout, commit.snapshot, commit.published, **manifest)


def snapshot_to_read(layout: Layout, at: str | None) -> Snapshot:
    """Says so if the latest snapshot lacks the user's edits."""
    snapshot = open_snapshot(layout, at)
    if not at and (edits := snapshot.edits()):
        say(
            f"Your edits to {' and '.join(edits)} are not applied yet: `hemelake refresh --offline`."
        )
    return snapshot


def user_digests(layout: Layout) -> dict[str, str]:
    paths = (layout.root / name for name in USER_FILES)
    return {path.name: file_digest(path, "md5") for path in paths if path.exists()}


def latest_snapshot(layout: Layout) -> Snapshot | None:
    return open_snapshot(layout) if history(layout) else None


def _chosen(commits: list[Commit], at: str) -> Commit:
    if at == "latest":
        return commits[0]
    if at == "previous":
        matches = commits[1:2]
        fault = "The lake has only one snapshot, so there is no previous one."
    elif re.fullmatch(r"\d{4}-\d\d-\d\d", at):
        matches = [commit for commit in commits if commit.published[:10] <= at][:1]
        fault = f"The lake's first snapshot is of {commits[-1].published[:10]}, after {at}."
    else:
        matches = [commit for commit in commits if commit.snapshot.startswith(at[:ID_LENGTH])]
        fault = (
            f"No single snapshot matches {at!r}. Give an id from `hemelake snapshots`, `previous`, "
            "or a date such as 2027-01-31."
        )
    if len(matches) != 1:
        raise HemelakeError(fault)
    return matches[0]


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
