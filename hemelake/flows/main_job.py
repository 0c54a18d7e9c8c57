"""The flow behind `hemelake run`, `hemelake refresh` and the weekly deployment."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from prefect import flow, get_client, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.runtime import deployment, flow_run
from prefect.states import Crashed, Scheduled, State
from prefect.task_runners import ThreadPoolTaskRunner

from hemelake.console import say
from hemelake.errors import SourceError
from hemelake.etl import refresh as steps
from hemelake.etl.sources.choice import chosen_origin
from hemelake.flows.tasks import Compute, step
from hemelake.lake import repository
from hemelake.lake.files import digest, write_text
from hemelake.lake.journal import recording
from hemelake.lake.layout import Layout
from hemelake.lake.lock import holding
from hemelake.lake.settings import has_store
from hemelake.lake.snapshots import Snapshot
from hemelake.train.listing import prepare_for_readers
from hemelake.workers import N_CORES

# Each thread only waits for a worker process.
_THREADS: Any = ThreadPoolTaskRunner(N_CORES + 1)
_RETRY_AFTER = timedelta(hours=6)


def lake_tag(layout: Layout) -> str:
    return f"lake-{digest(os.uname().nodename, layout.root)[:8]}"


def _after_failure(flow: Any, flow_run: FlowRun, state: State) -> None:
    if not flow_run.deployment_id:
        return  # whoever started it gets the error
    error = state.result(raise_on_failure=False)
    say(f"The run failed: {error}")
    if isinstance(error, SourceError):  # a source that is down on Wednesday must not cost a week
        when = datetime.now(UTC) + _RETRY_AFTER
        with get_client(sync_client=True) as client:
            client.create_flow_run_from_deployment(
                flow_run.deployment_id,
                state=Scheduled(scheduled_time=when),
                # One for each period, so that the retries of two failed weeks merge.
                idempotency_key=f"retry-{when.timestamp() // _RETRY_AFTER.total_seconds():.0f}",
            )
        say(f"It will be tried again by {when:%Y-%m-%d %H:%M} UTC.")


@flow(name="hemelake", flow_run_name="{command}", task_runner=_THREADS, on_failure=[_after_failure])
def main_job(
    command: str = "run",
    source: str | None = None,
    annotations: str | None = None,
    accept_losses: bool = False,
) -> list[str]:
    """Refresh the lake that HEMELAKE_LAKE names; for `run`, also train and promote.

    The lake is no parameter, because a copied lake's stored deployment would then write to the original.
    """
    layout = Layout.at()
    with recording(layout, command) as record, holding(layout, command) as lock:
        _mark_killed_runs(layout)
        compute, origin = Compute.of(layout), chosen_origin(layout, source, annotations)
        repository.prepare(layout, origin)
        refresh = step("read the source", partial(steps.survey, layout, origin, accept_losses))
        compute.as_flow("extract", partial(compute.extract, refresh.plan.batches))
        step("merge tables", partial(steps.assemble, refresh))
        say("Deriving shards, labels, families and datasets with DVC...")
        step("dvc repro", partial(steps.derive, layout, lock))
        snapshot = step("publish the snapshot", partial(steps.publish, refresh))
        summary = steps.outcome(refresh.previous, snapshot)
        record["detail"] = summary[0]
        summary += compute.as_flow(
            "train", lambda: list(_with_models(snapshot, compute, command == "run"))
        )
    for line in summary:
        get_run_logger().info(line)
    if deployment.id:  # for the schedule's log
        say("\n".join(summary))
    create_markdown_artifact(
        "\n\n".join(summary), key="summary", description="What this run changed"
    )
    return summary


def _with_models(snapshot: Snapshot, compute: Compute, should_train: bool) -> Iterator[str]:
    layout = snapshot.layout
    scored = layout.work / "live-scored"  # saves importing MLflow where there is nothing to score
    is_scored = scored.exists() and scored.read_text("utf-8") == snapshot.id
    if not should_train and (is_scored or not has_store(layout)):
        return
    from hemelake.flows.champions import update_champions
    from hemelake.train.live import score_arrivals
    from hemelake.train.registry import Registry
    from hemelake.train.study import Study

    study, registry = Study(snapshot, compute.run_folds), Registry.to_write(layout)
    yield from step("score champions on new entries", partial(score_arrivals, study, registry))
    write_text(scored, snapshot.id)
    if should_train:
        yield from update_champions(study, registry)
    prepare_for_readers(layout)


def _mark_killed_runs(layout: Layout) -> None:
    """This run holds the lake, so any other that the server thinks is running has died."""
    wanted = FlowRunFilter.model_validate(
        {"tags": {"all_": [lake_tag(layout)]}, "state": {"type": {"any_": ["RUNNING"]}}}
    )
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=wanted):
            if str(run.id) != flow_run.id:
                client.set_flow_run_state(
                    run.id, Crashed(message="Its process was killed."), force=True
                )
