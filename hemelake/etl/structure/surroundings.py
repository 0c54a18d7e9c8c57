"""Cut a heme's pocket out of a structure, completing it from the biological assembly if it is split.

Only the frame decides what is taken, so the pocket says nothing else about the heme's own atoms.
"""

from dataclasses import replace

import gemmi
import numpy as np

from hemelake.etl.structure.atoms import Atoms
from hemelake.features.frame import FLAT_SKELETON, FLAT_SUBSTITUENTS, Frame
from hemelake.features.geometry import Array, inside_any_sphere, squared_norms
from hemelake.features.pocket import HALF_EDGE, HEME, PROTEIN, Pocket

CONTACT = 4.5
_FLAT_HEME = np.vstack([FLAT_SKELETON, FLAT_SUBSTITUENTS]).astype(np.float32)
_LIGAND_REACH = 6.0
_OVERLAP = 1.1  # shorter than any bond between heavy atoms
_CLASH = 1.8
_MAX_CLASHING_SHARE = 0.05


def cut_pocket(table: Pocket, frame: Frame, eligible: Array) -> Pocket:
    local = frame.axes @ table.xyz.T - (frame.axes @ frame.origin)[:, None]
    inside = np.flatnonzero((np.abs(local).max(axis=0) < HALF_EDGE) & eligible)
    return replace(table[inside], xyz=local[:, inside].T.round(3).astype(np.float32, order="C"))


def displaced_alternatives(atoms: Atoms, frame: Frame) -> list[int]:
    """Atoms of part-occupied molecules on the heme that overlap a better occupied one."""
    table = atoms.table
    partial = np.flatnonzero((atoms.occupancy < 1) & (table.kind != PROTEIN) & (table.kind != HEME))
    partial = partial[squared_norms(table.xyz[partial] - frame.origin) < _LIGAND_REACH**2]
    kept: list[int] = []
    displaced: list[int] = []
    for atom in sorted(
        partial, key=lambda atom: (-atoms.occupancy[atom], atoms.altloc[atom], atom)
    ):
        if atom not in kept and atom not in displaced:
            members = atoms.of_residue(atoms.residue[atom])
            overlaps = _near(table.xyz[members], table.xyz[kept], _OVERLAP).any()
            (displaced if overlaps else kept).extend(members.tolist())
    return displaced


def completed(
    pocket: Pocket,
    frame: Frame,
    anchor: int,
    atoms: Atoms,
    structure: gemmi.Structure,
    present: Array,
) -> tuple[Pocket, str]:
    """The pocket with any symmetry copies that touch the heme, and the `assembly` column's value."""
    touching: list[Pocket] = []
    others: list[Pocket] = []
    for number, (operator, members) in enumerate(_operators(anchor, atoms, structure), 1):
        rotation, shift = operator[:3, :3], operator[:3, 3]
        seen_from = Frame((frame.origin - shift) @ rotation, frame.axes @ rotation)
        copy = cut_pocket(atoms.table, seen_from, members & present)
        copy.symmetry_copy[:] = number
        touches = _near(copy.xyz[copy.kind == PROTEIN], _FLAT_HEME, CONTACT).any()
        (touching if touches else others).append(copy)
    if not touching:
        return pocket, "not needed"
    # Operators that were left behind when a file was moved throw copies into the protein itself.
    arriving = np.vstack([copy.xyz[copy.kind == PROTEIN] for copy in touching])
    if _near(arriving, pocket.xyz[pocket.kind == PROTEIN], _CLASH).mean() > _MAX_CLASHING_SHARE:
        return pocket, "stale operators"
    for copy in touching + others:
        pocket = Pocket.joined([pocket, _without_doubles(copy, pocket)])
    return pocket, "completed"


def _near(points: Array, others: Array, distance: float) -> Array:
    return inside_any_sphere(points, others, np.full(len(others), distance, np.float32))


def _without_doubles(copy: Pocket, pocket: Pocket) -> Pocket:
    """Drop molecules on a symmetry axis, the heme itself among them: they are there already."""
    is_double = (copy.kind != PROTEIN) & _near(copy.xyz, pocket.xyz, _OVERLAP)
    is_double |= (copy.kind == HEME) & (squared_norms(copy.xyz) < 2.5**2)
    labels = copy.residue_labels()
    return copy[~np.isin(labels, labels[is_double])]


def _operators(anchor: int, atoms: Atoms, structure: gemmi.Structure) -> list[tuple[Array, Array]]:
    """From the first assembly that holds the heme: each move to another copy, and the atoms it moves."""
    chain, subchain = atoms.table.chain[anchor].decode(), atoms.subchain[anchor].decode()
    for assembly in structure.assemblies:
        generators = list(assembly.generators)
        holder = next((g for g in generators if chain in g.chains or subchain in g.subchains), None)
        if holder is None or not len(holder.operators):
            continue
        own = [_matrix(operator) for operator in holder.operators]
        home = min(own, key=lambda matrix: np.abs(matrix - np.eye(4)).sum())
        back = np.linalg.pinv(home)
        found = []
        for generator in generators:
            moves = [back @ _matrix(operator) for operator in generator.operators]
            if moves := [move for move in moves if np.abs(move - np.eye(4)).max() > 1e-3]:
                members = np.isin(atoms.table.chain, np.array(generator.chains, "S8"))
                members |= np.isin(atoms.subchain, np.array(generator.subchains, "S8"))
                found += [(move, members) for move in moves]
        return found
    return []


def _matrix(operator: gemmi.Assembly.Operator) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = operator.transform.mat.tolist(), operator.transform.vec.tolist()
    return matrix
