"""Measure one heme in its pocket."""

from collections import Counter
from typing import Any

import gemmi
import numpy as np

from hemelake.etl.structure.atoms import Atoms
from hemelake.etl.structure.porphyrin import HEME_TYPES, PROPIONATE, Porphyrin, formulas
from hemelake.etl.structure.surroundings import CONTACT
from hemelake.features.cavity import cavity_bits
from hemelake.features.coverage import coverage
from hemelake.features.distortion import MODES, amplitudes, displacements
from hemelake.features.frame import Frame
from hemelake.features.geometry import SULFUR, Array, squared_distances, squared_norms
from hemelake.features.pocket import PROTEIN, WATER, Pocket
from hemelake.features.skeleton import ATOM_NAMES, NITROGENS

Row = dict[str, Any]

AXIAL_DISTANCE = 3.1
_THIOETHER = 2.6  # 1.8 Å when refined as a bond; a non-bonded contact is over 3.3 Å
_VINYL_PLACES = (3, 5)  # C3B and C3C
_PROPIONATES = {"a": (0, "C1A", "C2A"), "d": (7, "C4D", "C3D")}


def measure_site(
    atoms: Atoms, ring: Porphyrin, frame: Frame, pocket: Pocket
) -> tuple[Row, list[Row]]:
    """The heme's columns that follow from geometry, and a row for each axial ligand."""
    table = atoms.table
    skeleton = frame.local(table.xyz[ring.skeleton])
    heme_xyz = frame.local(table.xyz[ring.atoms])
    protein = pocket.protein()
    deposited = protein.symmetry_copy == 0
    ligands = _axial_ligands(pocket, skeleton[0])
    contacts = protein[squared_distances(heme_xyz, protein.xyz).min(axis=0) < CONTACT**2]
    side_chains = formulas(table.element, ring.side_chains)
    links = _thioethers(
        contacts, [frame.local(table.xyz[ring.side_chains[i]]) for i in _VINYL_PLACES]
    )
    heme_type = HEME_TYPES.get(side_chains, "unknown")
    from_iron = protein.xyz - skeleton[0].astype(np.float32)
    cavity = cavity_bits(from_iron[deposited], protein.element[deposited])
    in_assembly = cavity if deposited.all() else cavity_bits(from_iron, protein.element)
    heights = displacements(skeleton)[:, 2]
    sorts = {ligand["kind"] for ligand in ligands}
    host = _host_chain(ligands, contacts)
    row = {
        "heme_type": "c" if heme_type == "b" and links else heme_type,
        "axial_ligands": "-".join(ligand["residue_name"] for ligand in ligands) or None,
        "axial_kind": next(
            (sort for sort in ("other", "water", "protein") if sort in sorts), "none"
        ),
        "n_thioethers": len(links),
        "thioether_residues": " ".join(links) or None,
        "host_chain": host,
        "host_contacts": contacts.residue_number[contacts.chain == (host or "").encode()].tolist(),
        "coverage": coverage(
            heme_xyz, table.element[ring.atoms], protein.xyz[deposited], protein.element[deposited]
        ),
        "cavity_volume": float(cavity.sum()),
        "assembly_cavity_volume": float(in_assembly.sum()),
        **dict(zip(MODES, amplitudes(skeleton).tolist(), strict=True)),
        "fe_displacement": heights[0] - heights[1:].mean(),
        "fe_n_distance": np.sqrt(squared_norms(skeleton[NITROGENS] - skeleton[0])).mean(),
        **_propionates(table.xyz, ring, side_chains),
        "pocket_residues": " ".join(dict.fromkeys(contacts.residue_labels())) or None,
        "cavity_bits": np.packbits(cavity).tobytes(),
        "skeleton": (skeleton.round(3) + 0.0).ravel().tolist(),
    }
    return row, ligands


def _axial_ligands(pocket: Pocket, iron: Array) -> list[Row]:
    """One row for each residue with an atom near the iron: amino acids first, then by alphabet."""
    distances = np.sqrt(squared_norms(pocket.xyz - iron))
    near = np.flatnonzero(distances <= AXIAL_DISTANCE)
    near = near[np.argsort(distances[near], kind="stable")]
    rows: dict[str, Row] = {}
    for atom, label in zip(near, pocket[near].residue_labels(), strict=True):
        rows.setdefault(
            label,
            {
                "residue": str(label),
                "residue_name": pocket.residue_name[atom].decode(),
                "chain": pocket.chain[atom].decode(),
                "atom_name": pocket.atom_name[atom].decode(),
                "kind": {PROTEIN: "protein", WATER: "water"}.get(pocket.kind[atom], "other"),
                "distance": distances[atom],
                "side": "up" if pocket.xyz[atom, 2] > iron[2] else "down",
            },
        )
    return sorted(
        rows.values(),
        key=lambda row: (row["kind"] != "protein", row["residue_name"], row["residue"]),
    )


def _thioethers(contacts: Pocket, vinyls: list[Array]) -> list[str]:
    sulfurs = contacts[(contacts.element == SULFUR) & (contacts.residue_name == b"CYS")]
    is_bonded = (squared_distances(sulfurs.xyz, np.vstack(vinyls)) < _THIOETHER**2).any(axis=1)
    return sulfurs[np.flatnonzero(is_bonded)].residue_labels().tolist()


def _host_chain(ligands: list[Row], contacts: Pocket) -> str | None:
    """Of the chains that give an axial ligand, or else of all, the one with most atoms on the heme."""
    counts = Counter(chain.decode() for chain in contacts.chain.tolist())
    ligating = {ligand["chain"] for ligand in ligands if ligand["kind"] == "protein"}
    return max(sorted(ligating or counts), key=lambda chain: counts[chain], default=None)


def _propionates(xyz: Array, ring: Porphyrin, side_chains: tuple[tuple[int, int], ...]) -> Row:
    row: Row = {}
    for name, (place, *ring_atoms) in _PROPIONATES.items():
        torsion = side = None
        if side_chains[place] == PROPIONATE:
            path = [
                *(ring.skeleton[ATOM_NAMES.index(atom)] for atom in ring_atoms),
                *ring.side_chains[place][:2],
            ]
            torsion = np.degrees(
                gemmi.calculate_dihedral(*(gemmi.Position(*xyz[atom]) for atom in path))
            )
            # The two torsions are mirror images of each other.
            side = "up" if (torsion > 0) == (name == "d") else "down"
        row |= {f"propionate_{name}_torsion": torsion, f"propionate_{name}_side": side}
    return row
