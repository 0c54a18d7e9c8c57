"""Commands that build and keep a lake."""

import shlex
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from hemelake.cli import options
from hemelake.console import printable, say
from hemelake.errors import HemelakeError
from hemelake.lake.files import write_text
from hemelake.lake.layout import SYNTHETIC, Layout


def _source_options(command: Callable) -> Callable:
    for option in (
        click.option(
            "--accept-losses",
            is_flag=True,
            help="Publish even if many entries, or annotations, have gone.",
        ),
        click.option(
            "--annotations",
            metavar="FOLDER",
            help="SIFTS files and go-basic.obo; `none` forgets the folder.",
        ),
        click.option(
            "--source", metavar="pdbj|FOLDER|URL", help="Default: the lake's last source, or pdbj."
        ),
        options.lake,
    ):
        command = option(command)
    return command


def _show(summary: list[str]) -> None:
    click.echo(printable("\n".join(summary)))


@click.command()
@_source_options
def run(layout: Layout, **settings: Any) -> None:
    """Refresh, train what is stale, promote what is better."""
    from hemelake.flows.launch import launch

    _show(launch(layout, "run", **settings))


@click.command()
@_source_options
@click.option(
    "--offline",
    is_flag=True,
    help="Only apply your edits to params.yaml and label_corrections.csv. The source is not asked.",
)
def refresh(layout: Layout, **settings: Any) -> None:
    """Bring the lake up to date and publish a snapshot."""
    from hemelake.flows.launch import refresh

    _show(refresh(layout, **settings))


@click.command()
@click.option("--lake", metavar="DIR", default="example-lake", show_default=True)
def example(lake: str) -> None:
    """Run the main job on synthetic structures, in a lake of its own."""
    from hemelake.flows.launch import launch

    _show(launch(Layout.at(lake), "run", SYNTHETIC))
    lake = shlex.quote(lake)
    click.echo(
        f"\nAll of that is synthetic, and says nothing about real proteins. Look around with:\n"
        f'  hemelake sql "SELECT heme_id, function, ruffling FROM hemes LIMIT 5" --lake {lake}\n'
        f"  hemelake ui --lake {lake}\nFor the real PDB:\n  hemelake run --lake lake"
    )


@click.command()
@options.lake
@click.option(
    "--cron",
    default="0 3 * * 3",
    show_default=True,
    help="In UTC. The PDB releases on Wednesday at 00:00.",
)
@click.option(
    "--port",
    default=4200,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="Of Prefect's UI.",
)
def schedule(layout: Layout, cron: str, port: int) -> None:
    """Do `run` after each PDB release, until stopped."""
    from hemelake.flows.schedule import serve

    with suppress(KeyboardInterrupt):
        serve(layout, cron, port)


@click.command()
@options.lake
@click.option("--mlflow-port", default=5000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--prefect-port", default=4200, show_default=True, type=click.IntRange(0, 65535))
def ui(layout: Layout, mlflow_port: int, prefect_port: int) -> None:
    """Serve the MLflow and Prefect UIs on this machine."""
    from hemelake.flows.servers import mlflow_server, prefect_server
    from hemelake.train.store import Store

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    say("Starting the servers...")
    with (
        mlflow_server(layout, mlflow_port) as mlflow,
        prefect_server(layout, prefect_port) as prefect,
    ):
        pages = [f"  {name:12} {url}" for name, url in Store(layout).pages(mlflow).items()]
        _show([f"MLflow:  {mlflow}", *pages, f"Prefect: {prefect.removesuffix('/api')}"])
        say("Ctrl-C stops them.")
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


@click.command()
@options.lake
@click.option(
    "--keep",
    required=True,
    type=click.IntRange(1),
    help="How many of the newest snapshots to keep.",
)
@click.option(
    "--keep-models",
    type=click.IntRange(1),
    help="Also delete all but this many of each task's newest versions. A champion stays, and so "
    "does the version that `rollback` would restore.",
)
def prune(layout: Layout, keep: int, keep_models: int | None) -> None:
    """Delete the data of old snapshots that no registered model names."""
    from hemelake.flows.pruning import prune_lake

    _show(prune_lake(layout, keep, keep_models))


@click.command(hidden=True)
@click.argument("name")
def stage(name: str) -> None:
    """Run one stage of dvc.yaml in the current folder."""
    from hemelake.etl.stages import run_stage
    from hemelake.lake.repository import STAGE_ERROR

    try:
        run_stage(name, Path.cwd())
    except HemelakeError as error:
        write_text(Layout(Path.cwd()).work / STAGE_ERROR, str(error))
        raise
