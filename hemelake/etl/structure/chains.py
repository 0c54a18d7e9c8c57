"""A row for each protein chain."""

from typing import Any

import gemmi
import numpy as np

from hemelake.etl.structure.atoms import Atoms, one_letter_code
from hemelake.etl.structure.header import Molecule
from hemelake.features.pocket import PROTEIN

_MARGIN = 30


def chain_rows(
    structure: gemmi.Structure,
    atoms: Atoms,
    molecules: dict[str, Molecule],
    numbers: dict[str, list[int]],
) -> list[dict[str, Any]]:
    """`numbers` gives, for each host chain, the residues that touch its hemes."""
    table = atoms.table
    first_atoms = atoms.residue_start[:-1]
    first_atoms = first_atoms[table.kind[first_atoms] == PROTEIN]
    entities = [entity for entity in structure.entities if entity.full_sequence]
    by_subchain = {subchain: entity for entity in entities for subchain in entity.subchains}
    by_name = {entity.name: entity for entity in entities}
    is_legacy = structure.input_format == gemmi.CoorFormat.Pdb
    rows = []
    for name in np.unique(table.chain[first_atoms]):
        residues = first_atoms[table.chain[first_atoms] == name]
        chain = name.decode()
        entity = (
            by_name.get(chain)
            if is_legacy
            else by_subchain.get(atoms.subchain[residues[0]].decode())
        )
        names = modelled = table.residue_name[residues].tolist()
        if entity:
            names = [item.partition(",")[0].upper().encode() for item in entity.full_sequence]
        touching = np.flatnonzero(
            np.isin(table.residue_number[residues], numbers.get(chain, []))
        ).tolist()
        molecule = molecules.get(chain, Molecule())
        rows.append(
            {
                "chain": chain,
                "description": molecule.description,
                "organism": molecule.organism,
                "mutation": molecule.mutation,
                "file_ec": " ".join(molecule.ec_numbers) or None,
                "file_uniprot": " ".join(sorted(molecule.uniprot)) or None,
                "sequence": _letters(names),
                "binding_segment": _letters(
                    modelled[max(min(touching) - _MARGIN, 0) : max(touching) + _MARGIN]
                )
                if touching
                else None,
            }
        )
    return rows


def _letters(names: list[bytes]) -> str:
    return "".join(one_letter_code(name) or "X" for name in names)
