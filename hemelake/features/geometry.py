"""Distances, superposition and atomic radii."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CARBON, NITROGEN, OXYGEN, SULFUR, IRON, SELENIUM = 6, 7, 8, 16, 26, 34

# By atomic number. These are POVME's; the papers use the same four for C, N, O and S.
VDW_RADII = np.ones(128, np.float32)
VDW_RADII[[CARBON, NITROGEN, OXYGEN, 9, 15, SULFUR]] = 1.7, 1.55, 1.52, 1.47, 1.8, 1.8


def squared_norms(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


def squared_distances(first: Array, second: Array) -> Array:
    return squared_norms(first)[:, None] + squared_norms(second) - 2 * first @ second.T


def inside_any_sphere(points: Array, centres: Array, radii: Array) -> Array:
    """Whether each point lies strictly inside at least one sphere."""
    if not len(centres):
        return np.zeros(len(points), bool)
    # |p - c|² < r² as one matrix product, by giving each point a fourth coordinate of 1.
    spheres = np.column_stack([-2 * centres, squared_norms(centres) - radii**2]).astype(
        points.dtype
    )
    lifted = np.vstack([points.T, np.ones(len(points), points.dtype)])
    return (spheres @ lifted).min(axis=0) < -squared_norms(points)


def superposition(moving: Array, fixed: Array) -> tuple[Array, Array]:
    """The rotation and shift for which `moving @ rotation + shift` best fits `fixed`."""
    moving_centre, fixed_centre = moving.mean(axis=0), fixed.mean(axis=0)
    left, _, right = np.linalg.svd((moving - moving_centre).T @ (fixed - fixed_centre))
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    rotation = left @ right
    return rotation, fixed_centre - moving_centre @ rotation
