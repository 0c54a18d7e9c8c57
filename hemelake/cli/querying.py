"""Commands that read a lake."""

import sys
from pathlib import Path

import click

from hemelake.cli import options
from hemelake.cli.output import Output
from hemelake.console import say
from hemelake.lake.layout import Layout
from hemelake.lake.snapshots import Commit, history, open_snapshot, snapshot_to_read


@click.command()
@click.argument("text", metavar="QUERY")
@options.lake
@options.at
@options.rows
def sql(text: str, layout: Layout, at: str | None, output: Output) -> None:
    """Query the tables with read-only DuckDB SQL.

    `SHOW TABLES` and `DESCRIBE hemes` say what there is. A QUERY of - is read from standard input.
    """
    from hemelake.lake.query import export_parquet, query

    snapshot = snapshot_to_read(layout, at)
    if layout.origin().is_synthetic:
        say("This lake holds synthetic data.")
    text = sys.stdin.read() if text == "-" else text
    if output.form == "parquet":  # DuckDB writes it fastest, and keeps the types
        with output.file() as path:
            export_parquet(snapshot, text, path)
        return
    with query(snapshot, text) as result:
        rows = (row for chunk in iter(lambda: result.fetchmany(10_000), []) for row in chunk)
        output.write(_distinct([column[0] for column in result.description]), rows)


def _distinct(names: list[str]) -> list[str]:
    """A join may give two columns one name, and JSON would keep only the last."""
    return [f"{name}_{n}" if (n := names[:i].count(name)) else name for i, name in enumerate(names)]


@click.command()
@options.lake
@options.rows
def status(layout: Layout, output: Output) -> None:
    """Freshness, counts, rejects and recent runs."""
    from hemelake.lake import overview

    output.write_records([overview.status(layout)])


@click.command()
@options.lake
@options.rows
def snapshots(layout: Layout, output: Output) -> None:
    """List the snapshots, newest first."""
    output.write(Commit._fields, history(layout))


@click.command()
@click.argument("old", default="previous")
@click.argument("new", default="latest")
@options.lake
@options.rows
def diff(old: str, new: str, layout: Layout, output: Output) -> None:
    """What changed between two snapshots; by default, the last two."""
    from hemelake.lake.changes import COLUMNS, differences, tally

    changes = differences(open_snapshot(layout, old), open_snapshot(layout, new))
    output.write_records(changes, COLUMNS)
    say(tally(changes))


@click.command()
@options.lake
@options.file_to_write("--output", "-o", default="report.html", show_default=True)
def report(layout: Layout, output: Path) -> None:
    """Write one HTML page about the lake and its champions."""
    from hemelake.report.lake import write_lake_report

    write_lake_report(layout, output)
    say(f"Wrote {output}.")
