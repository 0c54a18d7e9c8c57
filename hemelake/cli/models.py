"""Commands that train models and keep the registry."""

import os

import click

from hemelake.cli import options
from hemelake.cli.output import Output
from hemelake.console import printable
from hemelake.errors import HemelakeError
from hemelake.lake.folds import SPLITS
from hemelake.lake.layout import Layout

_device = click.option(
    "--device",
    metavar="cpu|cuda",
    expose_value=False,
    callback=lambda _, __, name: name and os.environ.update(HEMELAKE_DEVICE=name),
    help="For the CNN. Default: a GPU if there is one.",
)


@click.command()
@click.argument("task")
@click.option(
    "--model",
    default="kernel",
    show_default=True,
    help="kernel, cnn, neighbour, trivial, or module:Class.",
)
@click.option("--dataset", default="broad", show_default=True)
@click.option(
    "--extra-dataset", help="Also train on this one, apart from what overlaps each test fold."
)
@click.option(
    "--split",
    "splits",
    multiple=True,
    type=click.Choice(list(SPLITS)),
    help="Default: all that the task lists.",
)
@click.option(
    "--option",
    "pairs",
    multiple=True,
    metavar="NAME=VALUE",
    help="One of the model's options, such as edge=20.",
)
@click.option("--epochs", type=int, help="Short for --option epochs=N.")
@click.option("--seed", default=0, type=click.IntRange(0), help="For the folds and the model.")
@_device
@options.at
@options.lake
def train(
    task: str,
    model: str,
    dataset: str,
    extra_dataset: str | None,
    splits: tuple[str, ...],
    pairs: tuple[str, ...],
    epochs: int | None,
    seed: int,
    at: str | None,
    layout: Layout,
) -> None:
    """Cross-validate a model, log it to MLflow and register it.

    TASK is distortion, function-2, function-3, or module:NAME.
    """
    from hemelake.api import Lake

    given = dict(pair.partition("=")[::2] for pair in pairs)
    if epochs is not None:
        given["epochs"] = str(epochs)
    row = Lake(layout.root).train(
        task,
        model=model,
        dataset=dataset,
        extra_dataset=extra_dataset,
        splits=splits,
        seed=seed,
        at=at,
        options=given,
    )
    state = "registered" if row["is_new"] else "already registered, from the same data and code"
    name, number = row["task"], row["version"]
    click.echo(printable(f"{name} version {number} is {state}.\n  {row['scores']}"))
    click.echo(printable(f"`hemelake promote {name} {number}` tries it against the champion."))


@click.command()
@options.lake
@options.rows
def models(layout: Layout, output: Output) -> None:
    """List the registered versions and the champions."""
    from hemelake.train.listing import LISTED, registered

    shown = [name for name in LISTED if not (output.is_for_reading and name == "run_id")]
    output.write(shown, ([getattr(each, name) for name in shown] for each in registered(layout)))


@click.command()
@click.argument("task")
@click.argument("version", type=int, required=False)
@click.option("--force", is_flag=True, help="Skip the gate. This is recorded.")
@options.lake
def promote(task: str, version: int | None, force: bool, layout: Layout) -> None:
    """Make a version (by default the newest) champion, if it passes the gate."""
    from hemelake.api import Lake

    verdict = Lake(layout.root).promote(task, version, force=force)
    if not verdict.passes:
        raise HemelakeError(f"The gate held it back: {verdict.reason}. --force overrides the gate.")
    click.echo(f"It is the champion of {task}: {verdict.reason}.")


@click.command()
@click.argument("task")
@options.lake
def rollback(task: str, layout: Layout) -> None:
    """Undo a task's last promotion."""
    from hemelake.api import Lake

    click.echo(f"Version {Lake(layout.root).rollback(task)} is the champion of {task} again.")


@click.command()
@click.argument("names", metavar="[EXPERIMENT...]", nargs=-1)
@click.option(
    "--quick", is_flag=True, help="Train for a few epochs only. The results are marked so."
)
@click.option(
    "--epochs", type=click.IntRange(1), help="Train for this many epochs, not the papers' 300."
)
@click.option("--list", "only_list", is_flag=True, help="Name the experiments and run none.")
@_device
@options.lake
def reproduce(
    names: tuple[str, ...], quick: bool, epochs: int | None, only_list: bool, layout: Layout
) -> None:
    """Run the papers' experiments; by default, all of them."""
    from hemelake.flows.launch import with_study
    from hemelake.train.papers import reproduction

    experiments = reproduction.chosen(names)
    if only_list:
        Output().write(["experiment", "shows"], [(each.name, each.title) for each in experiments])
        return
    length = epochs or (reproduction.QUICK_EPOCHS if quick else None)
    with_study(
        layout,
        "reproduce",
        lambda study, registry: reproduction.reproduce(
            study, registry, experiments, length, click.echo
        ),
    )
