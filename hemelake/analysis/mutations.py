"""How the protein around one heme differs from that around another."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hemelake.analysis.pairing import POCKET_RADIUS, aligned, alpha_carbons
from hemelake.etl.structure.extract import Extraction
from hemelake.features.fields import LINING, distance_from_heme
from hemelake.features.geometry import squared_norms
from hemelake.features.pocket import HEME, PROTEIN, Pocket
from hemelake.features.skeleton import IS_ROTATION, OPERATIONS

_SAME_PLACE = 3.0  # Å between paired Cα atoms, at the median
_MIN_PAIRS = 10


class Change(NamedTuple):
    distance: float  # from the heme, of whichever residue comes nearer
    a: str | None  # None: that side has no such residue
    b: str | None


class Differences(NamedTuple):
    identity: float  # of the host chains
    turn: int  # the one of OPERATIONS that lays B's pocket on A's
    changes: list[Change]  # nearest first


class Chain(NamedTuple):
    alphas: Pocket  # in a heme's frame
    labels: list[str]
    distances: list[float]  # from each residue's nearest atom to that heme


def lining_chains(found: Extraction, index: int) -> list[Chain]:
    """The whole chains that line the pocket of one of the hemes. Its host comes first."""
    table, row, frame = found.atoms.table, found.hemes[index], found.frames[index]
    if row["host_chain"] is None:
        return []
    is_own = (table.chain == row["chain"].encode()) & (
        table.residue_number == row["residue_number"]
    )
    heme = table.xyz[is_own & (table.kind == HEME)]
    pocket, chains = found.pockets[index].protein(), []
    lining = pocket.chain[distance_from_heme(pocket.xyz) < LINING].tolist()
    for name in dict.fromkeys([row["host_chain"].encode(), *lining]):
        atoms = table[(table.kind == PROTEIN) & (table.chain == name)]
        distances = distance_from_heme(atoms.xyz, heme)
        order = np.argsort(-distances)
        nearest = dict(zip(atoms.residue_labels()[order], distances[order].tolist(), strict=True))
        alphas = alpha_carbons(replace(atoms, xyz=frame.local(atoms.xyz)))
        labels = alphas.residue_labels().tolist()
        chains.append(Chain(alphas, labels, [nearest[label] for label in labels]))
    return chains


def differences(a: list[Chain], b: list[Chain]) -> Differences | None:
    """None if the proteins are too unlike for their residues to be paired."""
    if not (a and b) or not (host := _between(a[0], b[0])):
        return None
    changes, others = host.changes, b[1:]
    for chain in a[1:]:
        found = [(each, i) for i, other in enumerate(others) if (each := _between(chain, other))]
        if found := [pair for pair in found if pair[0].turn == host.turn]:
            best, partner = max(found, key=lambda pair: pair[0].identity)
            changes += best.changes
            del others[partner]
    return host._replace(changes=sorted(changes, key=lambda change: change.distance))


def _between(first: Chain, second: Chain) -> Differences | None:
    (a, labels_a, from_a), (b, labels_b, from_b) = first, second
    _, in_a, in_b = aligned(a, b)
    is_near = squared_norms(a.xyz[in_a]) < POCKET_RADIUS**2
    if is_near.sum() < _MIN_PAIRS:
        return None
    here, there = a.xyz[in_a[is_near]], b.xyz[in_b[is_near]]
    misfits = {
        int(turn): np.median(squared_norms(there @ OPERATIONS[turn] - here))
        for turn in np.flatnonzero(IS_ROTATION)
    }
    turn = min(misfits, key=misfits.__getitem__)
    if misfits[turn] > _SAME_PLACE**2:
        return None
    is_same = a.residue_name[in_a] == b.residue_name[in_b]
    changes = [
        Change(min(from_a[i], from_b[j]), labels_a[i], labels_b[j])
        for i, j in zip(in_a[~is_same], in_b[~is_same], strict=True)
    ]
    changes += [Change(from_a[i], labels_a[i], None) for i in set(range(len(from_a))) - set(in_a)]
    changes += [Change(from_b[j], None, labels_b[j]) for j in set(range(len(from_b))) - set(in_b)]
    return Differences(float(is_same.mean()), turn, changes)
