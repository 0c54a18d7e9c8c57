"""What a model sees of a structure: the atoms around one heme, in its frame, without the heme."""

from dataclasses import dataclass, fields

import numpy as np

from hemelake.features.geometry import Array

# A cube, so that the skeleton's symmetry operations map it onto itself. Holds a 24 Å voxel grid.
HALF_EDGE = 13.0

KINDS = ("protein", "water", "ligand", "heme")
PROTEIN, WATER, LIGAND, HEME = range(len(KINDS))


@dataclass(frozen=True)
class Pocket:
    """One entry for each heavy atom. Names are bytes."""

    xyz: Array
    element: Array  # atomic number
    kind: Array  # index into KINDS; HEME marks a neighbouring heme
    atom_name: Array
    residue_name: Array
    chain: Array
    residue_number: Array
    insertion_code: Array
    symmetry_copy: Array  # 0 in the asymmetric unit

    def __getitem__(self, selection: Array | slice) -> "Pocket":
        return Pocket(*(getattr(self, field.name)[selection] for field in fields(self)))

    def protein(self) -> "Pocket":
        return self[self.kind == PROTEIN]

    def residue_labels(self) -> Array:
        """For each atom a label such as `A:HIS93`; `A#2:MET52` is in a symmetry copy."""
        columns = (self.chain, self.symmetry_copy, self.residue_name, self.residue_number)
        return np.array(
            [
                f"{chain.decode()}{f'#{copy}' if copy else ''}:{name.decode()}{number}{code.decode()}"
                for chain, copy, name, number, code in zip(
                    *(column.tolist() for column in (*columns, self.insertion_code)), strict=True
                )
            ],
            str,
        )

    @staticmethod
    def joined(parts: "list[Pocket]") -> "Pocket":
        return Pocket(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Pocket))
        )
