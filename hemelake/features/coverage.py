"""How much of a heme's solvent-accessible surface the protein buries (Shrake and Rupley's method)."""

import numpy as np

from hemelake.features.geometry import VDW_RADII, Array, inside_any_sphere, squared_distances

PROBE_RADIUS = 1.4


def _fibonacci_sphere(count: int) -> Array:
    height = 1 - (2 * np.arange(count) + 1) / count
    angle = np.pi * (1 + 5**0.5) * np.arange(count)
    width = np.sqrt(1 - height**2)
    return np.column_stack([width * np.cos(angle), width * np.sin(angle), height]).astype(
        np.float32
    )


_DIRECTIONS = _fibonacci_sphere(96)


def coverage(heme_xyz: Array, heme_element: Array, xyz: Array, element: Array) -> float:
    """1 minus the heme's accessible area beside the given atoms over its area alone."""
    heme_xyz = heme_xyz.astype(np.float32)
    heme_reach = VDW_RADII[heme_element] + PROBE_RADIUS
    points = (heme_xyz[:, None] + heme_reach[:, None, None] * _DIRECTIONS).reshape(-1, 3)
    # Shrunk a little, so that rounding cannot put a point inside its own sphere.
    exposed = ~inside_any_sphere(points, heme_xyz, heme_reach - 1e-3)
    area = np.repeat(heme_reach**2, len(_DIRECTIONS))[exposed]
    reach = VDW_RADII[element] + PROBE_RADIUS
    near = squared_distances(heme_xyz, xyz).min(axis=0) < (reach + heme_reach.max()) ** 2
    buried = inside_any_sphere(points[exposed], xyz[near], reach[near])
    return float(area[buried].sum() / area.sum())
