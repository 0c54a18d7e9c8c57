"""Commands about a user's own structures."""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

import click

from hemelake.cli import options
from hemelake.cli.output import chosen_format, emit_records
from hemelake.console import say
from hemelake.lake.layout import Layout

_MEASURED = "file heme_id heme_type axial_ligands cavity_volume saddling ruffling doming".split()
_PREDICTED = (
    "heme_id predicted_saddling predicted_ruffling predicted_doming predicted_function "
    "is_unfamiliar is_trained_on heme_from"
).split()

_files = click.argument("names", metavar="FILE_OR_ID...", nargs=-1, required=True)
_source = click.option(
    "--source",
    metavar="pdbj|FOLDER|URL",
    help="Where to find PDB ids. Default: the lake's source, or pdbj.",
)
_report = options.file_to_write("--report", help="Also write an HTML page with pictures.")


def _finish(
    rows: list[dict[str, Any]],
    failures: list[str],
    form: str | None,
    output: Path | None,
    brief: list[str],
) -> None:
    if rows:
        emit_records(rows, form, output, brief)
    for failure in failures:
        say(f"Error: {failure}")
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
    form: str | None,
    output: Path | None,
) -> None:
    """Measure each heme in files, folders or PDB entries. Needs no lake."""
    from hemelake.analysis.inputs import Inputs, read_rows, read_sites

    inputs, form = Inputs(layout, source), chosen_format(form, output)
    if report:
        from hemelake.report.structure import write_structure_report

        sites = list(chain.from_iterable(inputs.each(names, read_sites)))
        write_structure_report(report, layout, sites, [])
        rows = [site.row for site in sites]
    else:
        rows = list(chain.from_iterable(inputs.each(names, read_rows)))
    _finish(rows, inputs.failures, form, output, _MEASURED)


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
    form: str | None,
    output: Path | None,
) -> None:
    """The champions' predictions for each heme."""
    from hemelake.analysis.explanation import explained_rows
    from hemelake.analysis.inputs import Inputs
    from hemelake.analysis.prediction import find_sites, predicted_rows, require_champions

    inputs, form = Inputs(layout, source), chosen_format(form, output)
    champions = require_champions(layout)
    if layout.origin().is_synthetic:
        say("These models learned from synthetic data, and say nothing about real proteins.")
    sites = find_sites(inputs, names, heme_from)
    if report:
        from hemelake.report.structure import write_structure_report

        kept = list(sites)
        predicted = list(predicted_rows(kept, champions))
        write_structure_report(report, layout, kept, predicted)
        rows = list(explained_rows(kept, champions)) if explain else predicted
    else:
        rows = list((explained_rows if explain else predicted_rows)(sites, champions))
    _finish(rows, inputs.failures, form, output, [] if explain else _PREDICTED)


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
    form: str | None,
    output: Path | None,
) -> None:
    """Two pockets side by side, such as a wild type and its mutant."""
    from hemelake.analysis.comparison import compared_rows
    from hemelake.analysis.inputs import Inputs

    emit_records(
        list(compared_rows(Inputs(layout, source), (first, second), (heme_a, heme_b))), form, output
    )
