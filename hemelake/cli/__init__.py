"""The command line. Each command imports what it needs when it runs, so that quick ones stay quick."""

import gc
import os
import sqlite3
import sys

import click

from hemelake.cli import building, models, querying, structures
from hemelake.console import say
from hemelake.errors import HemelakeError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="hemelake")
def cli() -> None:
    """A data lake and model registry for heme proteins. Start with `hemelake example`."""


for module in (building, querying, structures, models):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            cli.add_command(command)


def main() -> None:
    gc.set_threshold(100_000)  # at the default, collections slow imports and large tables
    try:
        cli(prog_name="hemelake")
    except HemelakeError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        has_path = isinstance(error.filename, str | os.PathLike)
        where = f"{os.fsdecode(error.filename)}: " if has_path else ""
        say(f"Error: {where}{error.strerror or error}")
        sys.exit(1)
    except Exception as error:
        # MLflow and SQLAlchemy wrap what SQLite says of a full or read-only disk.
        cause: BaseException | None = error
        while cause and not isinstance(cause, sqlite3.OperationalError):
            cause = cause.__cause__ or cause.__context__
        if not cause:
            raise
        say(f"Error: the lake's MLflow database cannot be used: {cause}.")
        sys.exit(1)
