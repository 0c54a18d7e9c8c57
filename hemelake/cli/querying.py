"""Commands that read a lake."""

import sys
from pathlib import Path

import click

from hemelake.cli import options
from hemelake.cli.output import chosen_format, emit, emit_records
from hemelake.console import say
from hemelake.lake.files import replacing
from hemelake.lake.layout import Layout
from hemelake.lake.snapshots import history, open_snapshot


@click.command()
@click.argument("text", metavar="QUERY")
@options.lake
@options.at
@options.rows
def sql(text: str, layout: Layout, at: str | None, form: str | None, output: Path | None) -> None:
    """Query the tables with read-only DuckDB SQL.

    `SHOW TABLES` and `DESCRIBE hemes` say what there is. A QUERY of - is read from standard input.
    """
    from hemelake.lake.query import query

    snapshot = open_snapshot(layout, at)
    if layout.origin().is_synthetic:
        say("This lake holds synthetic data.")
    with query(snapshot, sys.stdin.read() if text == "-" else text) as result:
        if output and chosen_format(form, output) == "parquet":
            import pyarrow.parquet as pq

            with replacing(output.resolve()) as scratch:
                pq.write_table(result.to_arrow_table(), scratch)
        else:
            rows = (row for chunk in iter(lambda: result.fetchmany(10_000), []) for row in chunk)
            emit(_distinct([column[0] for column in result.description]), rows, form, output)


def _distinct(names: list[str]) -> list[str]:
    """A join may give two columns one name, and JSON would keep only the last."""
    return [f"{name}_{n}" if (n := names[:i].count(name)) else name for i, name in enumerate(names)]


@click.command()
@options.lake
@options.rows
def status(layout: Layout, form: str | None, output: Path | None) -> None:
    """Freshness, counts, rejects and recent runs."""
    from hemelake.lake import overview

    emit_records([overview.status(layout)], form, output)


@click.command()
@options.lake
@options.rows
def snapshots(layout: Layout, form: str | None, output: Path | None) -> None:
    """List the snapshots, newest first."""
    emit(["snapshot", "published", "summary"], history(layout), form, output)


@click.command()
@click.argument("old", default="previous")
@click.argument("new", default="latest")
@options.lake
@options.rows
def diff(old: str, new: str, layout: Layout, form: str | None, output: Path | None) -> None:
    """What changed between two snapshots; by default, the last two."""
    from hemelake.lake.changes import COLUMNS, differences, tally

    changes = differences(open_snapshot(layout, old), open_snapshot(layout, new))
    emit_records(changes, form, output, columns=COLUMNS)
    say(tally(changes))


@click.command()
@options.lake
@options.file_to_write("--output", "-o", default="report.html", show_default=True)
def report(layout: Layout, output: Path) -> None:
    """Write one HTML page about the lake and its champions."""
    from hemelake.report.lake import write_lake_report

    write_lake_report(layout, output)
    say(f"Wrote {output}.")
