"""What a pocket offers a heme chemically, judged from the frame alone and the same from every side."""

import numpy as np

from hemelake.features.fields import Lattice, clearance
from hemelake.features.frame import FLAT_SUBSTITUENTS
from hemelake.features.geometry import CARBON, Array, squared_distances, squared_norms
from hemelake.features.pocket import Pocket

_AXIAL_HEIGHT, _AXIAL_REACH = 2.1, 1.3
_THIOETHER_REACH = 2.8
_OVER_THE_IRON = Lattice(1.0, 3.0, 2.1).probes
_BACKBONE = [b"N", b"CA", b"C", b"O"]
_RESIDUE_CLASSES = [
    names.split()
    for names in (
        b"ALA VAL LEU ILE MET PRO GLY",
        b"PHE TYR TRP",
        b"HIS",
        b"ASP GLU",
        b"ARG LYS",
        b"SER THR ASN GLN",
        b"CYS",
    )
]
N_RESIDUE_CLASSES = len(_RESIDUE_CLASSES)


def backbone_and_side_chains(protein: Pocket) -> list[Array]:
    is_backbone = np.isin(protein.atom_name, _BACKBONE)
    return [protein.xyz[is_backbone], protein.xyz[~is_backbone]]


def side_chains_by_class(protein: Pocket) -> list[Array]:
    is_side_chain = ~np.isin(protein.atom_name, _BACKBONE)
    return [
        protein.xyz[is_side_chain & np.isin(protein.residue_name, names)]
        for names in _RESIDUE_CLASSES
    ]


def site_descriptors(protein: Pocket) -> Array:
    """Whether the protein fills both axial places, the room over the iron, burial, and thioether links."""
    donors = protein.xyz[protein.element != CARBON]
    is_ligated, room = [], []
    for side in (1, -1):
        is_ligated.append(
            (squared_norms(donors - (0, 0, side * _AXIAL_HEIGHT)) < _AXIAL_REACH**2).any()
        )
        probes = _OVER_THE_IRON + np.array([0, 0, 4 * side], np.float32)
        room.append((clearance(probes, protein.xyz, protein.element) > 1).mean())
    sulfurs = protein.xyz[protein.atom_name == b"SG"]
    n_links = (
        (squared_distances(sulfurs, FLAT_SUBSTITUENTS) < _THIOETHER_REACH**2).any(axis=1).sum()
    )
    return np.array([all(is_ligated), max(room), len(protein.xyz) / 1000, min(n_links, 2)])
