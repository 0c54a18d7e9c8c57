"""Commands about a user's own structures."""

import sys
from pathlib import Path
from typing import Any

import click

from hemelake.cli import options
from hemelake.cli.output import Output
from hemelake.console import say
from hemelake.lake.layout import Layout

Rows = list[dict[str, Any]]

_MEASURED = "file heme_id heme_type axial_ligands cavity_volume saddling ruffling doming".split()
_PREDICTED = (
    "file heme_id predicted_saddling predicted_ruffling predicted_doming predicted_function "
    "is_unfamiliar is_trained_on heme_from"
).split()

_files = click.argument("names", metavar="FILE_OR_ID...", nargs=-1, required=True)
_source = click.option(
    "--source",
    metavar="pdbj|FOLDER|URL",
    help="Where to find PDB ids. Default: the lake's source, or pdbj.",
)
_report = options.file_to_write("--report", help="Also write an HTML page with pictures.")


def _shorten(rows: Rows, columns: list[str]) -> Rows:
    say(f"Showing {len(columns)} of {len(rows[0])} columns. --output FILE gives them all.")
    return [{name: row[name] for name in columns} for row in rows]


def _predictions_to_read(rows: Rows) -> Rows:
    if len(rows) > 1:
        return _shorten(rows, [name for name in _PREDICTED if name in rows[0]])
    # Each prediction and its interval go on the line of the measured value.
    [row], shown = rows, {}
    for name, value in row.items():
        predicted, low, high = (row.get(f"predicted_{name}{end}") for end in ("", "_low", "_high"))
        if f"predicted_{name}_low" in row:
            measured = "" if value is None else f"measured {value:6.3f}   "
            interval = "" if low is None else f"   90% in {low:6.3f} to {high:6.3f}"
            shown[name] = f"{measured}predicted {predicted:6.3f}{interval}"
        elif not (f"{name}_low" in row or name.endswith(("_low", "_high"))):
            shown[name] = value
        if name == "models":  # what follows is the rest of `measure`
            break
    return [shown]


def _finish(rows: Rows, failures: list[str], output: Output) -> None:
    if rows:
        output.write_records(rows)
    for failure in failures:
        say(f"Error: {failure}")
    if rows and output.path:
        left_out = f" Files left out: {len(failures)}." if failures else ""
        say(f"Wrote {output.path}. Rows: {len(rows)}.{left_out}")
    sys.exit(bool(failures))


@click.command()
@_files
@_source
@_report
@options.lake
@options.rows
def measure(
    names: tuple[str, ...],
    source: str | None,
    report: Path | None,
    layout: Layout,
    output: Output,
) -> None:
    """Measure each heme in files, folders or PDB entries. Needs no lake."""
    from hemelake.analysis.inputs import Inputs
    from hemelake.answers import measured

    inputs = Inputs(layout, source)
    rows = measured(inputs, names, report)
    if output.is_for_reading and len(rows) > 1:
        rows = _shorten(rows, _MEASURED)
    _finish(rows, inputs.failures, output)


@click.command()
@_files
@click.option(
    "--heme-from",
    metavar="TEMPLATE",
    help="For a model with no heme: a homologue whose hemes are placed in it.",
)
@click.option(
    "--explain", is_flag=True, help="List the pocket's residues by their effect on each prediction."
)
@_source
@_report
@options.lake
@options.rows
def predict(
    names: tuple[str, ...],
    heme_from: str | None,
    explain: bool,
    source: str | None,
    report: Path | None,
    layout: Layout,
    output: Output,
) -> None:
    """Measure each heme, and add the champions' predictions."""
    from hemelake.analysis.inputs import Inputs
    from hemelake.answers import predicted

    if layout.origin().is_synthetic:
        say("These models learned from synthetic data, and say nothing about real proteins.")
    inputs = Inputs(layout, source)
    rows = predicted(inputs, names, heme_from, explain, report)
    if output.is_for_reading and rows and not explain:
        rows = _predictions_to_read(rows)
    _finish(rows, inputs.failures, output)


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option("--heme-a", metavar="CHAIN[:NUMBER]", help="Which heme of A.")
@click.option("--heme-b", metavar="CHAIN[:NUMBER]", help="Which heme of B.")
@_source
@options.lake
@options.rows
def compare(
    first: str,
    second: str,
    heme_a: str | None,
    heme_b: str | None,
    source: str | None,
    layout: Layout,
    output: Output,
) -> None:
    """Two pockets side by side, such as a wild type and its mutant."""
    from hemelake.analysis.comparison import compared_rows
    from hemelake.analysis.inputs import Inputs

    rows = compared_rows(Inputs(layout, source), (first, second), (heme_a, heme_b))
    output.write_records(list(rows))
