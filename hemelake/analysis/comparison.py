"""Two pockets side by side."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hemelake.analysis.inputs import Inputs, Name, Site, read_extraction, sites_noting_rejects
from hemelake.analysis.mutations import Differences, differences, lining_chains
from hemelake.analysis.prediction import load_champions, predicted_rows
from hemelake.errors import HemelakeError
from hemelake.etl.structure.extract import Extraction
from hemelake.features.cavity import LATTICE, tanimoto, unpack_cavities
from hemelake.features.distortion import MODES, mode_operations
from hemelake.features.fields import LINING, permutations
from hemelake.features.skeleton import OPERATIONS

_MEASURED = "heme_type axial_ligands resolution cavity_volume coverage fe_displacement".split()
_A_MUTANT = 0.9  # identity from which every substitution is listed, however far from the heme


class _Heme(NamedTuple):
    site: Site
    found: Extraction
    number: int  # among the hemes of `found`

    @property
    def place(self) -> str:
        return f"{self.site.row['chain']}:{self.site.row['residue_number']}"


class _Pair(NamedTuple):
    a: Site
    b: Site
    differences: Differences | None


def compared_rows(
    inputs: Inputs, names: tuple[Name, Name], hemes: tuple[str | None, str | None]
) -> Iterator[dict[str, Any]]:
    first, second = (
        _chosen(inputs.one(name, _read), heme) for name, heme in zip(names, hemes, strict=True)
    )
    a, b, found = min((_with_partner(heme, second) for heme in first), key=_interest)
    turn = found.turn if found else 0
    as_read, b = b, _turned(b, turn)
    yield _row("heme_id", a.row["heme_id"], b.row["heme_id"])
    yield _row("cavity_tanimoto") | {"difference": round(_overlap(a, b), 3)}
    if turn:
        yield _row(
            "heme_orientation", "as named", "turned", "B's signs are given in A's orientation"
        )
    yield from _residue_rows(found)
    yield from (_row(name, a.row[name], b.row[name]) for name in (*_MEASURED, *MODES))
    if champions := inputs.layout.exists and load_champions(inputs.layout):
        # A training heme is recognised by its modes as they were read.
        one, other = predicted_rows([a, b._replace(row=as_read.row)], champions)
        for name in one:
            is_answer = name.startswith(("predicted_", "probability_", "is_", "models"))
            if is_answer and not name.endswith(("_low", "_high")):
                yield _row(name, one[name], other[name])


def _read(path: Path, label: str) -> list[_Heme]:
    found = read_extraction(path, label)
    return [_Heme(site, found, i) for i, site in enumerate(sites_noting_rejects(found, label))]


def _chosen(hemes: list[_Heme], wanted: str | None) -> list[_Heme]:
    chosen = [
        heme
        for heme in hemes
        if wanted in (None, heme.place, heme.site.row["heme_id"], heme.site.row["chain"])
    ]
    if not chosen:
        places = ", ".join(heme.place for heme in hemes)
        raise HemelakeError(f"{hemes[0].site.row['file']} has no heme {wanted}. It has {places}.")
    return chosen


def _with_partner(heme: _Heme, others: list[_Heme]) -> _Pair:
    """The most similar cavity. Among copies of one protein, names decide."""

    def likeness(other: _Heme) -> float:
        is_same_chain = other.site.row["chain"] == heme.site.row["chain"]
        return _overlap(heme.site, other.site) + 0.15 * is_same_chain + (other.place == heme.place)

    partner = max(others, key=likeness)
    around = (lining_chains(each.found, each.number) for each in (heme, partner))
    return _Pair(heme.site, partner.site, differences(*around))


def _interest(pair: _Pair) -> tuple[float, float]:
    """Lowest for a mutant's heme that lies nearest to a substitution, else for the most alike."""
    if pair.differences and pair.differences.identity >= _A_MUTANT:
        substitutions = (each.distance for each in pair.differences.changes if each.a and each.b)
        return 0, round(next(substitutions, math.inf), 0)
    return 1, -_overlap(pair.a, pair.b)


def _overlap(a: Site, b: Site) -> float:
    return tanimoto(*(unpack_cavities([site.cavity_bits or b""]) for site in (a, b))).item()


def _turned(site: Site, turn: int) -> Site:
    """A heme can lie either way up in one pocket, and its frame and signs turn with it."""
    operation = OPERATIONS[turn]
    modes = mode_operations()[turn] @ [site.row[mode] for mode in MODES]
    row = site.row | dict(zip(MODES, modes.round(4).tolist(), strict=True))
    row["fe_displacement"] *= float(operation[2, 2])
    cavity = unpack_cavities([site.cavity_bits or b""])[0][permutations(LATTICE)[turn]]
    pocket = replace(site.pocket, xyz=site.pocket.xyz @ operation.astype(np.float32))
    return Site(row, pocket, np.packbits(cavity).tobytes(), None)


def _residue_rows(found: Differences | None) -> Iterator[dict[str, Any]]:
    if not found:
        yield _row(
            "sequence_identity", note="too unlike to pair residues; signs are each heme's own"
        )
        return
    yield _row("sequence_identity") | {"difference": round(found.identity, 3)}
    for distance, a, b in found.changes:
        if distance < LINING or (a and b and found.identity >= _A_MUTANT):
            quantity = "changed_residue" if a and b else "unmatched_residue"
            yield _row(quantity, a, b, f"{distance:.1f} Å from the heme")


def _row(quantity: str, a: Any = None, b: Any = None, note: str | None = None) -> dict[str, Any]:
    is_numeric = isinstance(a, float) and isinstance(b, float)
    return {
        "quantity": quantity,
        "a": None if a is None else str(a),
        "b": None if b is None else str(b),
        "difference": round(b - a, 4) if is_numeric else None,
        "note": note,
    }
