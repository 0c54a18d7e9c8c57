"""Which residue of one chain stands for which of another."""

import gemmi
import numpy as np

from hemelake.features.geometry import CARBON, Array
from hemelake.features.pocket import PROTEIN, Pocket

POCKET_RADIUS = 14.0  # the Cα atoms this near a heme's centre say how two structures lie


def alpha_carbons(table: Pocket) -> Pocket:
    return table[(table.atom_name == b"CA") & (table.element == CARBON) & (table.kind == PROTEIN)]


def aligned(first: Pocket, second: Pocket) -> tuple[int, Array, Array]:
    """The score, and the rows of each that are paired."""
    names = [each.residue_name.astype(str).tolist() for each in (first, second)]
    alignment = gemmi.align_string_sequences(names[0], names[1], [], gemmi.AlignmentScoring("b"))
    filled = [
        np.array(list(alignment.add_gaps("x" * len(each), side + 1)), str) == "x"
        for side, each in enumerate(names)
    ]
    both = filled[0] & filled[1]
    return alignment.score, np.cumsum(filled[0])[both] - 1, np.cumsum(filled[1])[both] - 1
