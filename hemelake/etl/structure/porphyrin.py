"""Find iron porphyrins, by atom names or by connectivity, and tell which way round they are."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hemelake.etl.ids import HEME_COMPONENTS, PAPER_COMPONENTS
from hemelake.etl.structure.atoms import Atoms
from hemelake.features.distortion import amplitudes
from hemelake.features.geometry import (
    CARBON,
    IRON,
    NITROGEN,
    OXYGEN,
    Array,
    squared_distances,
    squared_norms,
)
from hemelake.features.pocket import LIGAND
from hemelake.features.skeleton import ATOM_NAMES, BETA_CARBONS, NAMINGS, RING_BONDS

_RING_BOND = 1.85
_SIDE_CHAIN_BOND = 2.1
_LOOSE_BOND = 2.3  # named rings in old, unrefined entries
_IRON_REACH = 2.8
_SAME_SITE = 2.5
_SKELETON_NAMES = [name.encode() for name in ATOM_NAMES]

# Side chains on C2A, C3A, C2B, ... C3D, as (carbons, oxygens).
METHYL, VINYL, PROPIONATE, FORMYL, FARNESYL = (1, 0), (2, 0), (3, 2), (1, 1), (17, 1)
PROTOHEME = (PROPIONATE, METHYL, METHYL, VINYL, METHYL, VINYL, METHYL, PROPIONATE)
HEME_TYPES: dict[tuple[tuple[int, int], ...], str] = {
    PROTOHEME: "b",
    (*PROTOHEME[:3], FARNESYL, *PROTOHEME[4:]): "o",
    (PROPIONATE, FORMYL, METHYL, FARNESYL, *PROTOHEME[4:]): "a",
}

Bonds = dict[int, list[int]]


@dataclass(frozen=True)
class Porphyrin:
    """Atoms are indices into `Atoms`."""

    skeleton: Array  # in the order of ATOM_NAMES
    side_chains: list[list[int]]  # on each beta carbon, nearest atoms first
    atoms: Array  # the whole molecule, iron included

    @property
    def anchor(self) -> int:
        """An atom whose residue names the heme: the iron may be a residue of its own."""
        return int(self.skeleton[1])


def find_porphyrins(atoms: Atoms) -> tuple[list[Porphyrin], dict[int, str]]:
    """The complete hemes in residue order, and why each other heme-like residue was left out."""
    table = atoms.table
    nitrogens = np.flatnonzero((table.element == NITROGEN) & (table.kind == LIGAND))
    found = []
    for iron in np.flatnonzero(table.element == IRON).tolist():
        held = nitrogens[squared_norms(table.xyz[nitrogens] - table.xyz[iron]) < _IRON_REACH**2]
        residues, counts = np.unique(atoms.residue[held], return_counts=True)
        own = atoms.residue[iron]
        is_bare = len(atoms.of_residue(own)) == 1 and len(held) >= 4
        if ring := _porphyrin(atoms, iron, residues[counts.argmax()] if is_bare else own):
            found.append(ring)

    kept: list[Porphyrin] = []
    left_out = {}
    found.sort(
        key=lambda ring: (-atoms.occupancy[ring.anchor], atoms.altloc[ring.anchor], ring.anchor)
    )
    for ring in found:
        irons = table.xyz[[other.skeleton[0] for other in kept]]
        if (squared_norms(irons - table.xyz[ring.skeleton[0]]) < _SAME_SITE**2).any():
            left_out[int(atoms.residue[ring.anchor])] = (
                "an alternative to another heme in the same site"
            )
        else:
            kept.append(ring)
    complete = {int(atoms.residue[ring.anchor]) for ring in found}
    for residue in np.unique(atoms.residue[table.kind == LIGAND]).tolist():
        if residue not in complete and _looks_like_heme(atoms, residue):
            left_out[residue] = (
                "the 25 atoms of the Fe-porphyrin skeleton are not all present and bonded"
            )
    for ring in kept:
        left_out.pop(int(atoms.residue[ring.anchor]), None)
    return sorted(kept, key=lambda ring: (atoms.residue[ring.anchor], ring.skeleton[0])), left_out


def formulas(element: Array, side_chains: list[list[int]]) -> tuple[tuple[int, int], ...]:
    lists = [element[chain].tolist() for chain in side_chains]
    return tuple((len(each) - each.count(OXYGEN), each.count(OXYGEN)) for each in lists)


def _looks_like_heme(atoms: Atoms, residue: int) -> bool:
    members = atoms.of_residue(residue)
    elements = atoms.table.element[members].tolist()
    return atoms.table.residue_name[members[0]].decode() in HEME_COMPONENTS or (
        IRON in elements and elements.count(NITROGEN) >= 3 and elements.count(CARBON) >= 15
    )


def _porphyrin(atoms: Atoms, iron: int, residue: int) -> Porphyrin | None:
    table = atoms.table
    members = atoms.of_residue(residue)
    members = members[table.element[members] != IRON]
    if not 24 <= len(members) <= 5000:
        return None
    xyz = table.xyz[members] - table.xyz[iron]
    skeleton = named = _by_names(atoms, iron, members)
    if named is None:
        held = members[(table.element[members] == NITROGEN) & (squared_norms(xyz) < _IRON_REACH**2)]
        skeleton = _by_bonds(iron, held.tolist(), _bonds(members, xyz, _RING_BOND))
    if skeleton is None:
        return None
    bonds = _bonds(members, xyz, _SIDE_CHAIN_BOND)
    ring = set(skeleton.tolist())
    branches = {atom: _branch(atom, bonds, ring) for atom in ring - {iron}}
    if named is None or table.residue_name[members[0]].decode() not in PAPER_COMPONENTS:
        skeleton = _oriented(atoms, skeleton, branches, is_named=named is not None)
    # Two molecules can share one residue id in a file without chain names.
    is_shared = (table.element[atoms.of_residue(residue)] == IRON).sum() > 1
    molecule = ring.union(*branches.values()) if is_shared else {iron, *bonds}
    return Porphyrin(
        skeleton, [branches[atom] for atom in skeleton[BETA_CARBONS]], np.array(sorted(molecule))
    )


def _bonds(members: Array, xyz: Array, length: float) -> Bonds:
    bonds: Bonds = {atom: [] for atom in members.tolist()}
    for first, second in members[np.argwhere(squared_distances(xyz, xyz) < length**2)].tolist():
        if first != second:
            bonds[first].append(second)
    return bonds


def _by_names(atoms: Atoms, iron: int, members: Array) -> Array | None:
    names = [name.replace(b" ", b"") for name in atoms.table.atom_name[members].tolist()]
    if any(names.count(name) != 1 for name in _SKELETON_NAMES[1:]):
        return None
    skeleton = np.array([iron, *(members[names.index(name)] for name in _SKELETON_NAMES[1:])])
    xyz = atoms.table.xyz[skeleton]
    is_bonded = squared_norms(xyz[RING_BONDS[:, 0]] - xyz[RING_BONDS[:, 1]]).max() < _LOOSE_BOND**2
    holds_iron = np.linalg.norm(xyz[0] - xyz[1:].mean(axis=0)) < _SAME_SITE
    return skeleton if is_bonded and holds_iron else None


def _by_bonds(iron: int, nitrogens: list[int], bonds: Bonds) -> Array | None:
    """Walk from pyrrole to pyrrole across the meso bridges, in whichever direction comes first."""
    pyrroles = [ring for nitrogen in nitrogens if (ring := _pyrrole(nitrogen, bonds))]
    if len(pyrroles) != 4:
        return None
    walk = [pyrroles.pop()]
    while pyrroles:
        bridges = set(bonds[walk[-1][4]])
        both_ways = [(ring, way) for ring in pyrroles for way in (ring, (ring[0], *ring[:0:-1]))]
        step = next(((ring, way) for ring, way in both_ways if bridges & set(bonds[way[1]])), None)
        if step is None:
            return None
        pyrroles.remove(step[0])
        walk.append(step[1])
    skeleton = [iron]
    for previous, ring in zip([walk[-1], *walk[:-1]], walk, strict=True):
        skeleton += [*ring, *(set(bonds[previous[4]]) & set(bonds[ring[1]]))]
    return np.array(skeleton) if len(set(skeleton)) == len(skeleton) == len(ATOM_NAMES) else None


def _pyrrole(nitrogen: int, bonds: Bonds) -> tuple[int, ...] | None:
    for first, fourth in combinations(bonds[nitrogen], 2):
        for second in bonds[first]:
            for third in bonds[fourth]:
                ring = (nitrogen, first, second, third, fourth)
                if third in bonds[second] and len(set(ring)) == 5:
                    return ring
    return None


def _branch(root: int, bonds: Bonds, ring: set[int]) -> list[int]:
    reached = [root]
    for atom in reached:
        reached += [other for other in bonds[atom] if other not in ring and other not in reached]
    return reached[1:]


def _oriented(atoms: Atoms, skeleton: Array, branches: Bonds, is_named: bool) -> Array:
    """The naming whose side chains best match protoheme's.

    A symmetric porphyrin leaves a tie. The file's names settle it, or else the ring's own shape.
    """

    def rank(index: int) -> tuple[float, ...]:
        naming = skeleton[NAMINGS[index]]
        found = formulas(atoms.table.element, [branches[atom] for atom in naming[BETA_CARBONS]])
        misfit = sum(
            3 * ((have == PROPIONATE) != (want == PROPIONATE)) + abs(min(have[0], 3) - want[0])
            for have, want in zip(found, PROTOHEME, strict=True)
        )
        return (misfit, index) if is_named else (misfit, -amplitudes(atoms.table.xyz[naming]).sum())

    return skeleton[NAMINGS[min(range(len(NAMINGS)), key=rank)]]
