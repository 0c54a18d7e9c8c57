"""Fetch the mmCIF files that are new or revised, from whichever mirror has them."""

import gzip
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hemelake.console import track
from hemelake.errors import SourceError
from hemelake.etl.sources.addresses import file_url
from hemelake.etl.sources.web import Web, check_gzip
from hemelake.lake.files import write_bytes

_GIVE_UP_AFTER = 25  # failures in a row: the mirrors are down, not the entries


def local_copies(raw: Path) -> dict[str, Path]:
    """A file is named after its entry and revision date, so one that exists is whole and of that date."""
    paths = sorted(raw.glob("mmcif/*/*.cif.gz"), key=lambda path: path.name)
    return {path.name.partition(".")[0]: path for path in paths}


def download(
    web: Web, mirrors: Sequence[str], revisions: dict[str, str], raw: Path, connections: int
) -> dict[str, str]:
    """Returns the reason for each entry that no mirror gave."""
    targets = {
        entry: raw / "mmcif" / entry[-3:-1] / f"{entry}.{day}.cif.gz"
        for entry, day in revisions.items()
    }
    wanted = [entry for entry, path in targets.items() if not path.exists()]
    preferred = mirrors[0]

    def fetch(entry: str) -> str | None:
        nonlocal preferred
        causes = []
        for mirror in dict.fromkeys([preferred, *mirrors]):
            try:
                write_bytes(targets[entry], web.get(file_url(mirror, entry), _check_mmcif))
            except SourceError as error:
                causes.append(str(error))
                continue
            preferred = mirror
            for older in set(targets[entry].parent.glob(f"{entry}.*.cif.gz")) - {targets[entry]}:
                older.unlink()
            return None
        return "; ".join(causes)

    failures, streak = {}, 0
    pool = ThreadPoolExecutor(connections)
    try:
        for cause, entry in zip(
            track(pool.map(fetch, wanted), "Downloading", len(wanted)), wanted, strict=True
        ):
            streak = streak + 1 if cause else 0
            if cause:
                failures[entry] = cause
            if streak >= _GIVE_UP_AFTER:
                raise SourceError(
                    f"{streak} downloads in a row failed: {cause}. Files already fetched are "
                    "kept; run again later."
                )
    finally:
        pool.shutdown(cancel_futures=True)
    return failures


def _check_mmcif(body: bytes) -> None:
    check_gzip(body)
    if b"data_" not in gzip.GzipFile(fileobj=io.BytesIO(body)).read(4096):
        raise ValueError("not mmCIF")
