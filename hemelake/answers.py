"""The rows of `measure` and `predict`, for the command line and for Python."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from hemelake.analysis.inputs import Inputs, Name, read_rows, read_sites

Rows = list[dict[str, Any]]


def measured(inputs: Inputs, names: Iterable[Name], report: Name | None) -> Rows:
    if not report:
        return list(chain.from_iterable(inputs.each(names, read_rows)))
    from hemelake.report.structure import write_structure_report

    sites = list(chain.from_iterable(inputs.each(names, read_sites)))
    write_structure_report(Path(report), inputs.layout, sites, [])
    return [site.row for site in sites]


def predicted(
    inputs: Inputs,
    names: Iterable[Name],
    heme_from: Name | None,
    explain: bool,
    report: Name | None,
) -> Rows:
    from hemelake.analysis.explanation import explained_rows
    from hemelake.analysis.prediction import find_sites, predicted_rows, require_champions

    champions = require_champions(inputs.layout)
    sites = find_sites(inputs, names, heme_from)
    if not report:  # so no more than a batch of pockets is ever in memory
        return list((explained_rows if explain else predicted_rows)(sites, champions))
    from hemelake.report.structure import write_structure_report

    kept = list(sites)
    rows = list(predicted_rows(kept, champions))
    write_structure_report(Path(report), inputs.layout, kept, rows)
    return list(explained_rows(kept, champions)) if explain else rows
