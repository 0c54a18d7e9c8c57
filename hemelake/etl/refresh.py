"""The steps of a refresh, in their order. The caller holds the lake and extracts the plan's batches."""

import shutil
from dataclasses import dataclass

from hemelake.errors import SourceError
from hemelake.etl import safeguards
from hemelake.etl.conditions import check_own_datasets
from hemelake.etl.ingest import Plan, merged_tables, plan_ingest, write_ingest
from hemelake.etl.labels import unmatched_corrections
from hemelake.etl.sources.catalog import Catalog
from hemelake.etl.sources.choice import read_source
from hemelake.etl.stages import extractor_digest, record_code
from hemelake.lake import repository
from hemelake.lake.changes import differences, tally
from hemelake.lake.layout import Layout, Origin
from hemelake.lake.overview import contents
from hemelake.lake.settings import Settings, load_settings
from hemelake.lake.snapshots import Snapshot, latest_snapshot


@dataclass(frozen=True)
class Refresh:
    layout: Layout
    origin: Origin
    previous: Snapshot | None
    catalog: Catalog
    plan: Plan
    accept_losses: bool


def survey(layout: Layout, origin: Origin, accept_losses: bool) -> Refresh:
    """Read the source, fetch what is new, and work out what has to be extracted."""
    settings = _checked_settings(layout, origin)
    previous = latest_snapshot(layout)
    catalog = read_source(layout, origin, settings.downloads)
    if not catalog.files:
        cause = f" ({catalog.rejects[0]['reason']})" if catalog.rejects else ""
        raise SourceError(
            f"{origin.source} gave no mmCIF or PDB file{cause}. Nothing was published. Check "
            "the source, or name another with --source."
        )
    if not accept_losses:
        safeguards.check_entries(previous, catalog.files, "have left the source")
        if catalog.missing:
            raise SourceError(
                f"Labels would suffer: {'; '.join(catalog.missing)}. {safeguards.ADVICE}"
            )
    return Refresh(
        layout, origin, previous, catalog, plan_ingest(layout, catalog, previous), accept_losses
    )


def assemble(refresh: Refresh) -> None:
    """Merge the extracted batches into the last snapshot's tables."""
    tables = merged_tables(refresh.plan, refresh.catalog, refresh.previous)
    if not len(tables["sites"]):
        first = tables["rejects"].to_pylist()[0]
        raise SourceError(
            f"No file of {refresh.origin.source} holds a usable heme ({first['file']}: "
            f"{first['reason']}). Nothing was published."
        )
    if not refresh.accept_losses:
        safeguards.check_entries(
            refresh.previous, tables["entries"]["pdb_id"].to_pylist(), "can no longer be read"
        )
        safeguards.check_annotations(refresh.previous, tables)
    repository.restore_working_files(refresh.layout, refresh.previous)
    write_ingest(refresh.layout, refresh.plan, tables)
    record_code(refresh.layout.root)


def derive(layout: Layout, lock: int) -> None:
    """DVC versions the ingested tables and reruns the stages that they made stale."""
    if not (layout.root / "ingest.dvc").exists():  # from then on, `repro` keeps it current
        repository.dvc(layout, lock, "add", "ingest")
    repository.dvc(layout, lock, "repro", "--no-run-cache")


def publish(refresh: Refresh) -> Snapshot:
    layout, plan = refresh.layout, refresh.plan
    layout.remember(refresh.origin)
    summary = f"Files: {len(plan.added)} new, {len(plan.revised)} revised, {len(plan.gone)} gone"
    if edits := refresh.previous and refresh.previous.edits():
        summary += f". {_edited(edits)}"
    snapshot = repository.publish(layout, extractor_digest(), summary)
    shutil.rmtree(layout.work / "batches", ignore_errors=True)
    return snapshot


def apply_edits(previous: Snapshot, lock: int) -> Snapshot:
    """Derive the tables again from the entries of `previous`, without asking the source."""
    layout = previous.layout
    _checked_settings(layout, layout.origin())
    repository.prepare(layout, layout.origin())
    repository.restore_working_files(layout, previous)
    record_code(layout.root)
    derive(layout, lock)
    summary = _edited(edits) if (edits := previous.edits()) else "Derived again"
    return repository.publish(layout, previous.extractor, summary)


def outcome(previous: Snapshot | None, snapshot: Snapshot) -> list[str]:
    """The lines of a refresh's summary."""
    if not previous:
        news = f"Published snapshot {snapshot.id}."
    elif previous.id == snapshot.id:
        news = f"Snapshot {snapshot.id} is up to date."
    else:
        news = f"Published snapshot {snapshot.id} ({tally(differences(previous, snapshot))})."
    return [news, contents(snapshot), *unmatched_corrections(snapshot.layout.root)]


def _checked_settings(layout: Layout, origin: Origin) -> Settings:
    settings = load_settings(layout.root)
    safeguards.check_no_password(origin, settings)
    check_own_datasets(settings.datasets)
    return settings


def _edited(names: list[str]) -> str:
    return f"Edited: {', '.join(names)}"
