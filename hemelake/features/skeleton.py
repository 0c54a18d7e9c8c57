"""The flat, D4h-symmetric Fe-porphyrin skeleton: its 25 atoms, bonds and 16 symmetry operations.

Every skeleton array in hemelake lists atoms in the order of `ATOM_NAMES`. The reference lies in the
xy plane with NA on +x and NB on +y.
"""

import numpy as np

from hemelake.features.geometry import Array, squared_distances

RINGS = "ABCD"
ATOM_NAMES = (
    "FE",
    *(
        name
        for ring in RINGS
        for name in (f"N{ring}", f"C1{ring}", f"C2{ring}", f"C3{ring}", f"C4{ring}", f"CH{ring}")
    ),
)
NITROGENS = np.array([ATOM_NAMES.index(f"N{ring}") for ring in RINGS])
MESO_CARBONS = np.array([ATOM_NAMES.index(f"CH{ring}") for ring in RINGS])
BETA_CARBONS = np.array([ATOM_NAMES.index(f"C{place}{ring}") for ring in RINGS for place in (2, 3)])

QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])  # rows @ this: ring A goes to ring B


def turned(vectors: Array, quarters: int) -> Array:
    return vectors @ np.linalg.matrix_power(QUARTER_TURN, quarters)


_RING_A = np.array(
    [
        [1.9992, 0, 0],
        [2.8210, -1.0861, 0],
        [4.1852, -0.6807, 0],
        [4.1852, 0.6807, 0],
        [2.8210, 1.0861, 0],
        [2.3975, -2.3975, 0],
    ]
)
REFERENCE = np.vstack([np.zeros(3), *(turned(_RING_A, quarters) for quarters in range(4))])
RING_BONDS = np.argwhere(np.triu(squared_distances(REFERENCE, REFERENCE) < 1.6**2, 1))

# The set is the same in the heme frame, whose axes pass through the meso carbons instead.
OPERATIONS = np.array(
    [
        turned(np.diag([1.0, y, z]), quarters)
        for z in (1, -1)
        for y in (1, -1)
        for quarters in range(4)
    ]
)
IS_ROTATION = np.linalg.det(OPERATIONS) > 0

# The eight ways to name one ring: skeleton[order] is again a valid skeleton.
NAMINGS = np.array(
    [
        squared_distances(REFERENCE @ operation, REFERENCE).argmin(axis=1)
        for operation in OPERATIONS[IS_ROTATION]
    ]
)
