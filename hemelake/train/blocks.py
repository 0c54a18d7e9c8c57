"""The terms of the kernel model. docs/models.md says what each adds."""

import numpy as np

from hemelake.features.chemistry import (
    N_RESIDUE_CLASSES,
    backbone_and_side_chains,
    side_chains_by_class,
    site_descriptors,
)
from hemelake.features.fields import Lattice, clearance, fading, over_the_ring
from hemelake.features.geometry import Array
from hemelake.features.pocket import Pocket
from hemelake.features.voxels import CHANNEL_ELEMENTS
from hemelake.lake.files import code_digest
from hemelake.train.symmetric import Block

_NEAR, _AXIS, _RIM = Lattice(1.1, 10, 5.5), Lattice(0.6, 2.2, 3.7), Lattice(1.3, 9.5, 3.5)
_WIDE, _COARSE = Lattice(1.8, 12, 9), Lattice(2.6, 12, 9)
_OVER_RING = over_the_ring(0.6, 1.6)
_PYRROLE = (3.5, 3.5)


def terms_digest() -> str:
    return code_digest("train/symmetric.py", "train/blocks.py", "features/*.py")


def _density(pocket: Pocket) -> list[Array]:
    return [_NEAR.density(pocket.xyz, 0.8)]


def _contacts(pocket: Pocket) -> list[Array]:
    return [clearance(_OVER_RING, pocket.xyz, pocket.element)]


def _cysteines(pocket: Pocket) -> list[Array]:
    return [_RIM.density(pocket.xyz[pocket.atom_name == b"SG"], 1.0)]


def _axial_atoms(pocket: Pocket) -> list[Array]:
    return [
        _AXIS.density(pocket.xyz[pocket.element == element], 0.55) for element in CHANNEL_ELEMENTS
    ]


def _fold(pocket: Pocket) -> list[Array]:
    return [_WIDE.density(xyz, 1.3) for xyz in backbone_and_side_chains(pocket.protein())]


def _residue_classes(pocket: Pocket) -> list[Array]:
    return [_COARSE.density(xyz, 1.6) for xyz in side_chains_by_class(pocket.protein())]


def _site(pocket: Pocket) -> list[Array]:
    return list(site_descriptors(pocket.protein())[:, None])


MECHANICS = {
    "density": Block(_density, 1, _NEAR.probes, fading(_NEAR.probes, 3, 3.5, _PYRROLE), 0.3),
    "contacts": Block(_contacts, 1, _OVER_RING, fading(_OVER_RING, 3, 9, _PYRROLE), 0.45),
    "cysteines": Block(
        _cysteines, 1, _RIM.probes, fading(_RIM.probes, 3, 9, (4.5, 4.5)), 0.1, weight=0.2
    ),
    "axial": Block(
        _axial_atoms, 4, _AXIS.probes, np.ones(len(_AXIS.probes), np.float32), 0.5, weight=0.15
    ),
}
CHEMISTRY = {
    "fold": Block(_fold, 2, _WIDE.probes, fading(_WIDE.probes, 9, 9), 1.0),
    "residues": Block(
        _residue_classes, N_RESIDUE_CLASSES, _COARSE.probes, fading(_COARSE.probes, 9, 9), 0.7
    ),
    "site": Block(
        _site, 4, np.zeros((1, 3)), np.ones(1, np.float32), 0.15, weight=0.3, is_standardised=True
    ),
}
