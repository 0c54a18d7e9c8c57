"""The cavity around a heme by POVME's rule: lattice points that no protein atom comes near."""

import numpy as np

from hemelake.features.geometry import VDW_RADII, Array, inside_any_sphere, squared_norms

RADIUS = 8.5
CLEARANCE = 1.09  # POVME's DistanceCutoff

_CUBE = np.indices((17, 17, 17)).reshape(3, -1).T - 8
LATTICE = _CUBE[squared_norms(_CUBE) < RADIUS**2].astype(np.float32)


def cavity_bits(xyz: Array, element: Array, lattice: Array = LATTICE) -> Array:
    """Which lattice points are free. Coordinates are relative to the iron; a point is 1 Å³."""
    reach = VDW_RADII[element] + CLEARANCE
    near = squared_norms(xyz) < (RADIUS + reach) ** 2
    return ~inside_any_sphere(lattice, xyz[near], reach[near])


def unpack_cavities(packed: list[bytes]) -> Array:
    rows = np.frombuffer(b"".join(packed), np.uint8).reshape(len(packed), -1)
    return np.unpackbits(rows, axis=1, count=len(LATTICE))


def tanimoto(first: Array, second: Array) -> Array:
    """Shared points over points in either cavity, for every pair of rows."""
    first, second = first.astype(np.float32), second.astype(np.float32)
    shared = first @ second.T
    return shared / np.maximum(first.sum(axis=1)[:, None] + second.sum(axis=1) - shared, 1)
