"""Stop a refresh that would publish far less than the last one held, or a password."""

from collections import defaultdict
from collections.abc import Collection
from urllib.parse import urlsplit

import pyarrow as pa

from hemelake.errors import HemelakeError, SourceError
from hemelake.etl.ingest import previous_table
from hemelake.lake.layout import Origin
from hemelake.lake.settings import Settings
from hemelake.lake.snapshots import Snapshot

# A week withdraws a handful of the PDB's 7,000 heme entries.
_TOLERATED_SHARE = 0.05
_TOLERATED_COUNT = 3

ADVICE = "Nothing was published. Check the source and run again; if this is intended, add --accept-losses."


def is_mass_loss(n_lost: int, n_before: int) -> bool:
    return n_lost > max(_TOLERATED_COUNT, _TOLERATED_SHARE * n_before) or 0 < n_before == n_lost


def check_no_password(origin: Origin, settings: Settings) -> None:
    """Both are committed to the lake's history, which colleagues clone."""
    for url in (
        origin.source,
        *(settings.downloads.mirrors or ()),
        *dict(settings.services).values(),
    ):
        if (parts := urlsplit(url or "")).password:
            raise HemelakeError(
                f"The password for {parts.hostname} would enter the lake's history. Take it out of "
                "params.yaml or --source: a mirror's goes in ~/.netrc, and a service's whole address "
                "in HEMELAKE_TRACKING_URI or the like."
            )


def check_entries(snapshot: Snapshot | None, remaining: Collection[str], how: str) -> None:
    before = set(previous_table(snapshot, "entries")["pdb_id"].to_pylist())
    lost = sorted(before - set(remaining))
    if is_mass_loss(len(lost), len(before)):
        raise SourceError(
            f"{len(lost)} of the lake's {len(before)} entries {how} ({', '.join(lost[:3])}, ...). {ADVICE}"
        )


def check_annotations(snapshot: Snapshot | None, tables: dict[str, pa.Table]) -> None:
    entries = set(tables["entries"]["pdb_id"].to_pylist())
    now = _annotated(tables["annotations"])
    for kind, before in _annotated(previous_table(snapshot, "annotations")).items():
        lost = (before & entries) - now[kind]
        if is_mass_loss(len(lost), len(before)):
            raise SourceError(
                f"{len(lost)} entries lost their {kind} annotations, which labels and "
                f"families rest on. {ADVICE}"
            )
    if len(tables["go_terms"]) < len(previous_table(snapshot, "go_terms")) / 2:
        raise SourceError(
            f"The Gene Ontology is missing or cut short, which would change labels. {ADVICE}"
        )


def _annotated(annotations: pa.Table) -> dict[str, set[str]]:
    found = defaultdict(set)
    for row in annotations.group_by(["kind", "pdb_id"]).aggregate([]).to_pylist():
        found[row["kind"]].add(row["pdb_id"])
    return found
