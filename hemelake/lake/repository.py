"""Writing a lake's git and DVC repository. Callers hold the lake's lock."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from hemelake.errors import HemelakeError
from hemelake.lake.files import PARTIAL_SUFFIX, file_digest, replacing, write_bytes, write_text
from hemelake.lake.git import git, isolated_environment
from hemelake.lake.layout import Layout, Origin
from hemelake.lake.schema import TABLES
from hemelake.lake.snapshots import MANIFEST, USER_FILES, Snapshot, open_snapshot, user_digests

STAGE_ERROR = "stage-error.txt"
_TEMPLATE = Path(__file__).parent / "template"
_DATA_FOLDERS = sorted({table.path.split("/")[0] for table in TABLES.values()})
_LOCAL_FOLDERS = ["raw", "work", "results", "mlflow", "prefect"]
_FIRST_FILES = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvcignore": "".join(f"/{name}/\n" for name in _LOCAL_FOLDERS) + f"*{PARTIAL_SUFFIX}\n",
    ".gitignore": "".join(f"/{name}\n" for name in _LOCAL_FOLDERS + _DATA_FOLDERS)
    + f"*{PARTIAL_SUFFIX}\n",
}
_COMMITTED = [
    *_FIRST_FILES,
    *USER_FILES,
    "lake.json",
    "code.json",
    "dvc.yaml",
    "dvc.lock",
    "ingest.dvc",
    MANIFEST,
]


def refuse_foreign_folder(layout: Layout) -> None:
    """A new lake must not be mixed into a folder, or a repository, of the user's."""
    if layout.exists or not layout.root.exists():
        return
    if not layout.root.is_dir() or any(
        path.name not in ("work", ".DS_Store", "lost+found", *USER_FILES)
        and path.suffix != PARTIAL_SUFFIX
        for path in layout.root.iterdir()
    ):
        raise HemelakeError(
            f"{layout.root} holds other files and is not a lake. Give --lake a new or empty folder."
        )


def prepare(layout: Layout, origin: Origin) -> None:
    """Create what is missing, and clear what a killed run left."""
    root = layout.root
    if not (root / MANIFEST).exists():
        layout.remember(origin)
    for lock in [
        *root.glob(".git/*.lock"),
        *root.glob(".git/refs/**/*.lock"),
        root / ".dvc/tmp/rwlock",
    ]:
        lock.unlink(missing_ok=True)
    for folder in _DATA_FOLDERS:
        for scratch in [
            *root.glob(f"{folder}/**/*{PARTIAL_SUFFIX}"),
            *root.glob(f"{folder}/**/*.tmp"),
        ]:
            scratch.unlink()
    git(root, "init", "--quiet", "--template=", "--initial-branch=main")
    contents = _FIRST_FILES | {name: (_TEMPLATE / name).read_text("utf-8") for name in USER_FILES}
    for name, text in contents.items():
        if not (root / name).exists():
            write_text(root / name, text)
    write_bytes(root / "dvc.yaml", (_TEMPLATE / "dvc.yaml").read_bytes())


def restore_working_files(layout: Layout, snapshot: Snapshot | None) -> None:
    """Start from the last snapshot, whatever happened to the working files since."""
    root = layout.root
    wanted = snapshot.files if snapshot else {}
    present = _working_files(root)
    for name in present.keys() - wanted.keys():
        (root / name).unlink()
    for name in ("dvc.lock", "ingest.dvc"):
        if snapshot:
            write_text(root / name, git(root, "show", f"{snapshot.id}:{name}"))
        else:
            (root / name).unlink(missing_ok=True)
    for name, md5 in wanted.items():
        if snapshot and present.get(name) != md5:
            with replacing(root / name) as scratch:
                shutil.copyfile(snapshot.file(name), scratch)


def dvc(layout: Layout, lock: int, *arguments: str) -> None:
    environment = isolated_environment() | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "DVC_SITE_CACHE_DIR": str(layout.work / "dvc"),
        "DVC_GLOBAL_CONFIG_DIR": str(layout.work / "dvc"),
        "SHELL": "/bin/sh",
    }
    stage_error = layout.work / STAGE_ERROR
    stage_error.unlink(missing_ok=True)
    done = subprocess.run(
        [sys.executable, "-m", "dvc", *arguments],
        cwd=layout.root,
        env=environment,
        pass_fds=[lock],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        told = done.stderr.partition("Having any troubles?")[0].strip()[-2000:]
        cause = f"dvc {arguments[0]} failed in {layout.root}:\n{told}"
        raise HemelakeError(stage_error.read_text("utf-8") if stage_error.exists() else cause)


def publish(layout: Layout, extractor: str, summary: str) -> Snapshot:
    """Commit the working files, which DVC has cached. If nothing changed, nothing is committed."""
    root = layout.root
    draft = Snapshot(layout, "", "", _working_files(root), extractor, user_digests(layout))
    for name in draft.files:
        # A copy into the cache may have been cut short by a kill or a full disk.
        cached = draft.cached(name)
        if not cached.exists() or cached.stat().st_size != (root / name).stat().st_size:
            with replacing(cached) as scratch:
                shutil.copyfile(root / name, scratch)
    manifest = {"extractor": extractor, "inputs": draft.inputs, "files": draft.files}
    write_text(root / MANIFEST, json.dumps(manifest, indent=1) + "\n")
    git(root, "add", "--force", "--", *_COMMITTED)
    if git(root, "diff", "--cached", "--name-only", "--", *_COMMITTED):
        os.sync()  # after a power cut, no commit may name data that never reached the disk
        git(root, "commit", "--quiet", "--message", summary, "--", *_COMMITTED)
    return open_snapshot(layout)


def drop_data_except(layout: Layout, lock: int, kept: Iterable[str]) -> None:
    """Delete cached data that only other snapshots use. Their commits stay."""
    for tag in git(layout.root, "tag", "--list", "keep/*").split():
        git(layout.root, "tag", "--delete", tag)
    for snapshot_id in kept:
        git(layout.root, "tag", f"keep/{snapshot_id}", snapshot_id)
    dvc(layout, lock, "gc", "--all-tags", "--force")


def _working_files(root: Path) -> dict[str, str]:
    paths = sorted(path for folder in _DATA_FOLDERS for path in (root / folder).rglob("*.parquet"))
    return {path.relative_to(root).as_posix(): file_digest(path, "md5") for path in paths}
