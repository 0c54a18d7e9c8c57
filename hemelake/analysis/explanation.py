"""Which residues a prediction rests on: take each away, and see what moves."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hemelake.analysis.inputs import Site
from hemelake.analysis.prediction import Champions
from hemelake.features.fields import LINING, distance_from_heme
from hemelake.features.pocket import PROTEIN


def explained_rows(sites: Iterable[Site], champions: Champions) -> Iterator[dict[str, Any]]:
    """For each heme and task, residues from the largest effect down."""
    for site in sites:
        pocket = site.pocket
        labels = pocket.residue_labels()
        is_near = (distance_from_heme(pocket.xyz) < LINING) & (pocket.kind == PROTEIN)
        residues = np.unique(labels[is_near])
        pockets = [pocket, *(pocket[labels != residue] for residue in residues)]
        for trained in champions.values():
            task, predicted = trained.model.task, trained.predict(pockets)
            effects = predicted[0] - predicted[1:]
            sizes = np.linalg.norm(effects, axis=1)
            for rank, i in enumerate(np.argsort(-sizes, kind="stable"), 1):
                strongest = np.abs(effects[i]).argmax()
                yield {
                    **{name: site.row[name] for name in ("file", "heme_id")},
                    "task": task.name,
                    "rank": rank,
                    "residue": str(residues[i]),
                    "effect": round(float(sizes[i]), 3),
                    "mostly_on": task.targets[strongest],
                    "adds": round(float(effects[i, strongest]), 3),
                }
