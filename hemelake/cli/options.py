"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from hemelake.cli.formats import FORMATS
from hemelake.cli.output import Output
from hemelake.lake.layout import Layout

lake = click.option(
    "--lake",
    "layout",
    metavar="DIR",
    callback=lambda _, __, path: Layout.at(path),
    help="The lake. Default: HEMELAKE_LAKE, or ./lake.",
)
at = click.option(
    "--at", metavar="SNAPSHOT", help="A snapshot's id, `previous`, or a date (2027-01-31)."
)


def _in_a_folder(_: object, __: object, path: Path | None) -> Path | None:
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist")
    return path


def file_to_write(*names: str, **settings: Any) -> Callable:
    return click.option(
        *names,
        type=click.Path(dir_okay=False, readable=False, path_type=Path),
        callback=_in_a_folder,
        **settings,
    )


def rows(command: Callable) -> Callable:
    """Gives the command one `output`."""

    @click.option(
        "--format",
        "form",
        type=click.Choice(FORMATS),
        help="Default: by the suffix of --output, else table.",
    )
    @file_to_write("--output", "-o", "path", help="Write here, not to standard output.")
    @wraps(command)
    def with_output(form: str | None, path: Path | None, **others: Any) -> None:
        command(output=Output.chosen(form, path), **others)

    return with_output
