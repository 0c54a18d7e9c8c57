"""The weekly deployment."""

import asyncio
import os
from datetime import UTC, datetime
from typing import Any

from hemelake.console import say
from hemelake.errors import HemelakeError
from hemelake.flows.servers import prefect_server
from hemelake.lake.journal import last_completed
from hemelake.lake.layout import Layout
from hemelake.lake.lock import LakeBusyError, is_locked, locked


def serve(layout: Layout, cron: str, ui_port: int) -> None:
    """Runs until interrupted."""
    layout.origin()
    if is_locked(notice := layout.work / "schedule"):
        raise LakeBusyError(
            f"The lake at {layout.root} is already scheduled, by process {notice.read_text('utf-8')}."
        )
    with locked(notice, str(os.getpid())), prefect_server(layout, ui_port) as url:
        from prefect import get_client
        from prefect.deployments.runner import EntrypointType
        from prefect.runner import Runner
        from prefect.schedules import Cron
        from prefect.server.schemas.schedules import CronSchedule

        from hemelake.flows.main_job import lake_tag, main_job

        def next_after(moment: datetime) -> datetime:
            return asyncio.run(CronSchedule(cron=cron, timezone="UTC").get_dates(1, moment))[0]

        now = datetime.now(UTC)
        try:
            upcoming = next_after(now)
        except ValueError as error:
            raise HemelakeError(
                f"--cron {cron!r} is not a cron expression, such as '0 3 * * 3'."
            ) from error
        os.environ["HEMELAKE_LAKE"] = str(layout.root)

        runner = Runner(f"hemelake-{lake_tag(layout)}", limit=1)
        deployment: Any = runner.add_flow(
            main_job,
            f"weekly-{lake_tag(layout)}",
            schedule=Cron(cron, timezone="UTC"),
            tags=[lake_tag(layout)],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        last = last_completed(layout, "run")
        if not last or next_after(last) <= now:
            say("A run is overdue, so one starts now.")
            with get_client(sync_client=True) as client:
                client.create_flow_run_from_deployment(deployment)
        say(
            f"Next run: {upcoming:%A %Y-%m-%d %H:%M} UTC. Prefect: "
            f"{url.removesuffix('/api')}. Ctrl-C stops the schedule."
        )
        asyncio.run(runner.start())
