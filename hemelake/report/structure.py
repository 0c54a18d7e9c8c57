"""The page that `measure --report` and `predict --report` write."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hemelake.analysis.inputs import Site
from hemelake.console import say
from hemelake.features.distortion import MODES
from hemelake.features.fields import distance_from_heme
from hemelake.features.frame import FLAT_SKELETON
from hemelake.features.geometry import CARBON, IRON, NITROGEN, squared_distances
from hemelake.features.skeleton import ATOM_NAMES
from hemelake.lake.layout import Layout
from hemelake.lake.query import frame
from hemelake.lake.snapshots import latest_snapshot
from hemelake.report.figures import among_known, out_of_plane
from hemelake.report.page import write_page

MAX_HEMES = 50
_SHOWN_WITHIN, _BOND, _IRON_BOND = 4.0, 1.95, 2.6
_FACTS = (
    "title description organism method resolution comp_id heme_type axial_ligands "
    "thioether_residues cavity_volume coverage fe_displacement heme_from template_rmsd"
).split()


def write_structure_report(
    path: Path, layout: Layout, sites: list[Site], predictions: list[dict[str, Any]]
) -> None:
    if not sites:
        return
    if len(sites) > MAX_HEMES:
        say(f"{path} shows the first {MAX_HEMES} of {len(sites)} hemes.")
    known = None
    if snapshot := layout.exists and latest_snapshot(layout):
        known = frame(snapshot, "SELECT saddling, ruffling, doming, cavity_volume FROM hemes")
    hemes = [
        _described(site, predictions[i] if predictions else {}, known)
        for i, site in enumerate(sites[:MAX_HEMES])
    ]
    write_page(
        path,
        "structure.html",
        hemes=hemes,
        is_synthetic=layout.exists and layout.origin().is_synthetic,
    )


def _described(site: Site, predicted: dict[str, Any], known: pd.DataFrame | None) -> dict[str, Any]:
    row = site.row
    has_modes = f"predicted_{MODES[0]}" in predicted
    ends = {"predicted": "", "low": "_low", "high": "_high"} if has_modes else {}
    answers = [
        name for name in predicted if not any(mode in name for mode in MODES) and name not in row
    ]
    return {
        "row": row,
        "facts": {name: row[name] for name in _FACTS if row.get(name) is not None},
        "modes": [
            {
                "mode": mode,
                "measured": row[mode],
                **{name: predicted[f"predicted_{mode}{end}"] for name, end in ends.items()},
            }
            for mode in MODES
        ],
        "answers": {name: predicted[name] for name in answers},
        "scene": _scene(site),
        "diagram": site.skeleton and out_of_plane(np.reshape(site.skeleton, (-1, 3))),
        "standing": site.skeleton and known is not None and among_known(known, row),
    }


def _scene(site: Site) -> dict[str, list]:
    """The ring's 25 atoms first, then every residue that touches it."""
    labels = site.pocket.residue_labels()
    is_shown = np.isin(labels, labels[distance_from_heme(site.pocket.xyz) < _SHOWN_WITHIN])
    pocket = site.pocket[is_shown]
    xyz = np.vstack([np.reshape(site.skeleton or FLAT_SKELETON, (-1, 3)), pocket.xyz])
    elements = [
        {"F": IRON, "N": NITROGEN}.get(name[0], CARBON) for name in ATOM_NAMES
    ] + pocket.element.tolist()
    squares = squared_distances(xyz, xyz)
    is_bonded = squares < _BOND**2
    is_bonded[0] = squares[0] < _IRON_BOND**2
    names = [""] * len(ATOM_NAMES) + np.where(
        pocket.atom_name == b"CA", labels[is_shown], ""
    ).tolist()
    return {
        "xyz": xyz.round(2).tolist(),
        "elements": elements,
        "labels": names,
        "bonds": np.argwhere(np.triu(is_bonded, 1)).tolist(),
    }
