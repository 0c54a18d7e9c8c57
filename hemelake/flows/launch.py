"""Start the flows from the command line or from Python, with whatever servers they need."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from hemelake.console import say
from hemelake.errors import HemelakeError
from hemelake.etl.sources.choice import Place, check_source, chosen_origin
from hemelake.flows.servers import prefect_server
from hemelake.lake import repository
from hemelake.lake.journal import recording
from hemelake.lake.layout import Layout
from hemelake.lake.lock import holding
from hemelake.lake.settings import load_settings
from hemelake.lake.snapshots import open_snapshot
from hemelake.train.listing import prepare_for_readers

if TYPE_CHECKING:
    from hemelake.train.registry import Registry
    from hemelake.train.study import Study

T = TypeVar("T")


def launch(
    layout: Layout,
    command: str,
    source: Place = None,
    annotations: Place = None,
    accept_losses: bool = False,
) -> list[str]:
    """`command` is `run` or `refresh`. Returns the closing summary."""
    repository.refuse_foreign_folder(layout)
    origin = chosen_origin(layout, source, annotations)
    with holding(layout, command):
        repository.prepare(layout, origin)
        with recording(layout, command):
            check_source(layout, origin)
            say(f"Starting Prefect for the lake at {layout.root}...")
            # Seconds of imports, which fit into the wait for the server.
            needed = ["main_job", "champions"] if command == "run" else ["main_job"]
            with prefect_server(layout, preload=[f"{__package__}.{name}" for name in needed]):
                from prefect import tags

                from hemelake.flows.main_job import lake_tag, main_job

                os.environ["HEMELAKE_LAKE"] = str(layout.root)  # undone with the server's settings
                with tags(lake_tag(layout)):
                    return main_job(
                        command, origin.source, origin.annotations or "none", accept_losses
                    )


def refresh(
    layout: Layout, source: Place, annotations: Place, accept_losses: bool, offline: bool
) -> list[str]:
    if not offline:
        return launch(layout, "refresh", source, annotations, accept_losses)
    if source or annotations:
        raise HemelakeError("An offline refresh reads no source, so it takes none.")
    return _refresh_offline(layout)


def _refresh_offline(layout: Layout) -> list[str]:
    """Publishes the user's edits. It is one short step, so it needs no Prefect."""
    from hemelake.etl import refresh as steps

    layout.origin()
    with recording(layout, "refresh --offline") as record, holding(layout, "refresh") as lock:
        previous = open_snapshot(layout)
        summary = steps.outcome(previous, steps.apply_edits(previous, lock))
        record["detail"] = summary[0]
    return summary


@contextmanager
def writing_registry(layout: Layout, purpose: str) -> "Iterator[Registry]":
    from hemelake.train.registry import Registry

    layout.origin()
    with holding(layout, purpose):
        yield Registry.to_write(layout)
        prepare_for_readers(layout)


def with_study(
    layout: Layout, purpose: str, work: "Callable[[Study, Registry], T]", at: str | None = None
) -> T:
    """Holds the lake for `work`, which never sees labels or datasets that the user has since edited.

    Prefect is started only to reach a Dask cluster.
    """
    from hemelake.train.study import Study

    with writing_registry(layout, purpose) as registry:
        if not at and (edits := open_snapshot(layout).edits()):
            say(f"Applying your edits to {' and '.join(edits)}...")
            say("\n".join(_refresh_offline(layout)))
        snapshot = open_snapshot(layout, at)
        if not load_settings(layout.root).services.address("dask_scheduler"):
            return work(Study(snapshot), registry)
        with prefect_server(layout):
            from hemelake.flows.tasks import Compute

            compute = Compute.of(layout)
            study = Study(snapshot, compute.run_folds)
            return compute.as_flow(purpose, lambda: work(study, registry))
