"""Start the flows from the command line or from Python, with whatever servers they need."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from hemelake.console import say
from hemelake.etl.sources.choice import Place, check_source, chosen_origin
from hemelake.flows.servers import prefect_server
from hemelake.lake import repository
from hemelake.lake.journal import recording
from hemelake.lake.layout import Layout
from hemelake.lake.lock import holding
from hemelake.lake.settings import load_settings
from hemelake.lake.snapshots import open_snapshot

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
            with prefect_server(layout):
                from prefect import tags

                from hemelake.flows.main_job import lake_tag, main_job

                os.environ["HEMELAKE_LAKE"] = str(layout.root)  # undone with the server's settings
                with tags(lake_tag(layout)):
                    return main_job(
                        command, origin.source, origin.annotations or "none", accept_losses
                    )


def with_study(
    layout: Layout, purpose: str, work: "Callable[[Study, Registry], T]", at: str | None = None
) -> T:
    """Holds the lake for `work`. Prefect is started only to reach a Dask cluster."""
    from hemelake.train.registry import Registry
    from hemelake.train.study import Study

    layout.origin()
    with holding(layout, purpose):
        snapshot, registry = open_snapshot(layout, at), Registry(layout)
        if not load_settings(layout.root).services.address("dask_scheduler"):
            return work(Study(snapshot), registry)
        with prefect_server(layout):
            from hemelake.flows.tasks import Compute

            compute = Compute.of(layout)
            return compute.as_flow(
                purpose, lambda: work(Study(snapshot, compute.run_folds), registry)
            )
