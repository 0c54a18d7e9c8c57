"""Synthetic heme proteins with known, planted distortions: the example archive and tests' ground truth.

The pockets are not folded proteins. They are two layers of residues that follow the ring's shape.
"""

from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np
from scipy.spatial.transform import Rotation

from hemelake.features.distortion import distorted_skeleton
from hemelake.features.geometry import Array
from hemelake.features.skeleton import ATOM_NAMES, BETA_CARBONS, REFERENCE
from hemelake.lake.files import write_text

_SPREAD = np.array([0.4, 0.4, 0.2, 0.1, 0.1, *[0.03] * 7])
_SIDE_CHAINS = (
    "CAA CBA CGA O1A O2A",
    "CMA",
    "CMB",
    "CAB CBB",
    "CMC",
    "CAC CBC",
    "CMD",
    "CAD CBD CGD O1D O2D",
)
_SIDE_CHAIN_PATH = np.array(
    [(1.5, 0, 0), (2.1, 0, 1.4), (3.6, 0, 1.4), (4.2, 1.1, 1.4), (4.2, -1.1, 1.4)]
)
_LETTERS = np.array(list("AAAADDDEEEFFGGGGIIIKKKLLLLLNNPPQQRRRSSSTTTVVVY"))
_LENGTH = 120

# For each function: its keyword, and its ligands as (residue, atom, height over the iron).
FUNCTIONS = {
    "OB": ("OXYGEN TRANSPORT", [("HIS", "NE2", -2.1)]),
    "OR": ("OXIDOREDUCTASE", [("CYS", "SG", -2.3)]),
    "ET": ("ELECTRON TRANSPORT", [("HIS", "NE2", -2.0), ("MET", "SD", 2.3)]),
}


@dataclass(frozen=True)
class SyntheticEntry:
    structure: gemmi.Structure
    amplitudes: Array
    function: str

    def mmcif(self) -> str:
        return self.structure.make_mmcif_document().as_string()


def synthetic_entry(family: int, member: int = 0) -> SyntheticEntry:
    """Members of a family have similar sequences, pockets and distortions, and one function."""
    shared, own = np.random.default_rng([family]), np.random.default_rng([family, member + 1])
    function = list(FUNCTIONS)[family % len(FUNCTIONS)]
    keyword, ligands = FUNCTIONS[function]
    amplitudes = _SPREAD * (0.8 * shared.normal(size=12) + 0.6 * own.normal(size=12))
    skeleton = distorted_skeleton(amplitudes)
    letters = np.where(
        own.random(_LENGTH) < 0.15, own.choice(_LETTERS, _LENGTH), shared.choice(_LETTERS, _LENGTH)
    )
    names = gemmi.expand_one_letter_sequence("".join(letters), gemmi.ResidueKind.AA)

    # Each residue is a short rod that points away from the ring, starting at its contact atom.
    rods = [(name, atom, skeleton[0] + (0, 0, height)) for name, atom, height in ligands]
    for anchor in skeleton[1:][np.linalg.norm(REFERENCE[1:], axis=1) > 3.2]:
        for side in (-1, 1):
            start = anchor * (1.1, 1.1, 1) + (0, 0, 3.7 * side) + shared.normal(0, (0.3, 0.3, 0.05))
            rods.append((names[2 * len(rods)], "CB", start + own.normal(0, 0.03, 3)))
    chain = gemmi.Chain("A")
    for index, (name, atom, start) in enumerate(rods):
        names[2 * index] = name
        steps = np.sign(start[2]) * np.array([0, 1.5, 2.9, 4.4, 5.6])[:, None] * (0, 0, 1)
        atoms = dict(zip((atom, "CA", "N", "C", "O"), start + steps, strict=True))
        chain.add_residue(_residue(name, 2 * index + 1, "A", atoms))
    chain.add_residue(_residue("HEM", 201, "H", _heme_atoms(skeleton)))

    structure = gemmi.Structure()
    structure.name = f"synthetic-{family:02d}-{member:02d}"
    model = gemmi.Model(1)
    model.add_chain(chain)
    pose = gemmi.Mat33(Rotation.random(rng=own).as_matrix().tolist())
    model.transform_pos_and_adp(gemmi.Transform(pose, gemmi.Vec3(*own.uniform(-30, 30, 3))))
    structure.add_model(model)
    structure.setup_entities()
    structure.entities[0].full_sequence = names
    structure.info["_struct.title"] = f"Synthetic heme protein, family {family}, member {member}"
    structure.info["_struct_keywords.pdbx_keywords"] = keyword
    structure.info["_exptl.method"] = "SYNTHETIC"
    return SyntheticEntry(structure, amplitudes, function)


def write_example(folder: Path, n_families: int = 15, n_members: int = 6) -> None:
    for family in range(n_families):
        for member in range(n_members):
            entry = synthetic_entry(family, member)
            write_text(folder / f"{entry.structure.name}.cif", entry.mmcif())


def _heme_atoms(skeleton: Array) -> dict[str, Array]:
    atoms = dict(zip(ATOM_NAMES, skeleton, strict=True))
    for beta, names in zip(BETA_CARBONS, _SIDE_CHAINS, strict=True):
        first = 1 + (beta - 1) // 6 * 6
        outwards = skeleton[beta] - skeleton[first : first + 5].mean(axis=0)
        outwards /= np.linalg.norm(outwards)
        axes = np.array([outwards, np.cross((0, 0, 1), outwards), (0, 0, 1)])
        atoms |= dict(zip(names.split(), skeleton[beta] + _SIDE_CHAIN_PATH @ axes, strict=False))
    return atoms


def _residue(name: str, number: int, record: str, atoms: dict[str, Array]) -> gemmi.Residue:
    residue = gemmi.Residue()
    residue.name, residue.seqid, residue.het_flag = name, gemmi.SeqId(number, " "), record
    for atom_name, position in atoms.items():
        atom = gemmi.Atom()
        atom.name, atom.pos, atom.occ = atom_name, gemmi.Position(*position), 1
        atom.element = gemmi.Element("Fe" if atom_name == "FE" else atom_name[0])
        residue.add_atom(atom)
    return residue
