"""Two pockets side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from hemelake.analysis.inputs import Inputs, Name, Site, read_sites
from hemelake.analysis.prediction import load_champions, predicted_rows
from hemelake.errors import HemelakeError
from hemelake.features.cavity import tanimoto, unpack_cavities
from hemelake.features.distortion import MODES
from hemelake.features.fields import FLAT_SITES
from hemelake.features.geometry import Array, squared_distances
from hemelake.features.pocket import Pocket
from hemelake.features.skeleton import IS_ROTATION, OPERATIONS

_MEASURED = [
    "heme_type",
    "axial_ligands",
    "resolution",
    "cavity_volume",
    "coverage",
    "fe_displacement",
    *MODES,
]
_SAME_PLACE = 2.5  # Å between Cα atoms
_LINING = 6.0


def compared_rows(
    inputs: Inputs, names: tuple[Name, Name], hemes: tuple[str | None, str | None]
) -> Iterator[dict[str, Any]]:
    """Of several hemes, the pair with the same chain and number, or else with the most similar cavities."""
    first, second = (
        _chosen(inputs.one(name, read_sites), heme) for name, heme in zip(names, hemes, strict=True)
    )
    scores = tanimoto(
        *(unpack_cavities([site.cavity_bits or b"" for site in sites]) for sites in (first, second))
    )
    pairs = [(i, j) for i, j in np.ndindex(scores.shape) if _place(first[i]) == _place(second[j])]
    i, j = pairs[0] if pairs else divmod(int(scores.argmax()), len(second))
    a, b = first[i], second[j]
    yield _row("heme_id", a.row["heme_id"], b.row["heme_id"])
    yield _row("cavity_tanimoto", None, None) | {"difference": round(float(scores[i, j]), 3)}
    yield from _residue_rows(a.pocket.protein(), b.pocket.protein())
    yield from (_row(name, a.row[name], b.row[name]) for name in _MEASURED)
    if champions := inputs.layout.exists and load_champions(inputs.layout):
        one, other = predicted_rows([a, b], champions)
        wanted = [
            name
            for name in one
            if name.startswith(("predicted_", "probability_", "is_", "models"))
            and not name.endswith(("_low", "_high"))
        ]
        yield from (_row(name, one[name], other[name]) for name in wanted)


def _place(site: Site) -> str:
    return f"{site.row['chain']}:{site.row['residue_number']}"


def _chosen(sites: list[Site], heme: str | None) -> list[Site]:
    chosen = [
        site
        for site in sites
        if heme in (None, _place(site), site.row["heme_id"], site.row["chain"])
    ]
    if not chosen:
        raise HemelakeError(
            f"{sites[0].row['file']} has no heme {heme}. It has {', '.join(map(_place, sites))}."
        )
    return chosen


def _row(quantity: str, a: Any, b: Any) -> dict[str, Any]:
    is_numeric = isinstance(a, float) and isinstance(b, float)
    texts = [None if value is None else str(value) for value in (a, b)]
    return {
        "quantity": quantity,
        "a": texts[0],
        "b": texts[1],
        "difference": round(b - a, 4) if is_numeric else None,
    }


def _residue_rows(first: Pocket, second: Pocket) -> Iterator[dict[str, Any]]:
    """Residues are paired by where they sit, so numbering may differ. A heme may lie the other way up."""
    a, b = first[first.atom_name == b"CA"], second[second.atom_name == b"CA"]
    pairings = [_paired(a.xyz, b.xyz @ turn) for turn in OPERATIONS[IS_ROTATION]]
    pairs = max(pairings, key=len)
    if pairs is not pairings[0]:
        yield _row(
            "heme_orientation", "as named", "turned in the pocket: the signs of some modes differ"
        )
    labels_a, labels_b = a.residue_labels(), b.residue_labels()
    lining_a, lining_b = _lining(first), _lining(second)
    for i, j in pairs:
        if a.residue_name[i] != b.residue_name[j] and (
            labels_a[i] in lining_a or labels_b[j] in lining_b
        ):
            yield _row("changed_residue", labels_a[i], labels_b[j])
    yield from (
        _row("unmatched_residue", label, None)
        for label in np.delete(labels_a, pairs[:, 0])
        if label in lining_a
    )
    yield from (
        _row("unmatched_residue", None, label)
        for label in np.delete(labels_b, pairs[:, 1])
        if label in lining_b
    )


def _paired(first: Array, second: Array) -> Array:
    squares = np.minimum(squared_distances(first, second), _SAME_PLACE**2)
    pairs = np.column_stack(linear_sum_assignment(squares))
    return pairs[squares[pairs[:, 0], pairs[:, 1]] < _SAME_PLACE**2]


def _lining(pocket: Pocket) -> set[str]:
    return set(
        pocket[squared_distances(FLAT_SITES, pocket.xyz).min(axis=0) < _LINING**2].residue_labels()
    )
