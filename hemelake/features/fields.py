"""Smooth fields of a pocket, sampled at probe points that the ring's symmetry maps onto each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hemelake.features.frame import FLAT_SKELETON, FLAT_SUBSTITUENTS
from hemelake.features.geometry import VDW_RADII, Array, squared_distances, squared_norms
from hemelake.features.skeleton import OPERATIONS

_FURTHER_OUT = FLAT_SUBSTITUENTS * (1 + 1.1 / np.sqrt(squared_norms(FLAT_SUBSTITUENTS)))[:, None]
# A flat heme: skeleton, first atoms of the side chains, and about where their second atoms lie.
FLAT_SITES = np.vstack([FLAT_SKELETON, FLAT_SUBSTITUENTS, _FURTHER_OUT]).astype(np.float32)

LINING = 6.0  # a residue with an atom this near a flat heme lines its pocket

_SOFTNESS, _FAR = np.float32(0.25), 2.5


@dataclass(frozen=True)
class Lattice:
    """The points of a cubic lattice inside a flattened sphere around the origin."""

    step: float
    radius: float
    height: float

    @cached_property
    def _axes(self) -> list[Array]:
        counts = [round(reach / self.step) for reach in (self.radius, self.radius, self.height)]
        return [
            ((np.arange(-count, count) + 0.5) * self.step).astype(np.float32) for count in counts
        ]

    @cached_property
    def _box(self) -> Array:
        return np.stack(np.meshgrid(*self._axes, indexing="ij"), axis=-1).reshape(-1, 3)

    @cached_property
    def _inside(self) -> Array:
        return squared_norms(self._box / (self.radius, self.radius, self.height)) < 1

    @property
    def probes(self) -> Array:
        return self._box[self._inside]

    def density(self, xyz: Array, width: float) -> Array:
        """A sum of Gaussians, one for each atom. They factor by axis, so this is one matrix product."""
        near = xyz[np.abs(xyz[:, 2]) < self.height + 4 * width]
        # The cap keeps products clear of subnormal numbers, which are slow.
        x, y, z = (
            np.exp(-np.minimum(0.5 * ((axis[:, None] - along) / width) ** 2, 25))
            for axis, along in zip(self._axes, near.T, strict=True)
        )
        return ((x[:, None] * y).reshape(len(x) * len(y), len(near)) @ z.T).ravel()[self._inside]


def distance_from_heme(xyz: Array, heme: Array = FLAT_SITES) -> Array:
    """From each point to the heme's nearest atom."""
    return np.sqrt(np.maximum(squared_distances(heme, xyz).min(axis=0), 0))


def over_the_ring(*heights: float) -> Array:
    """Probes at these heights above and below each of FLAT_SITES."""
    return np.vstack(
        [
            FLAT_SITES + np.array([0, 0, side * height], np.float32)
            for height in heights
            for side in (1, -1)
        ]
    )


def clearance(probes: Array, xyz: Array, element: Array) -> Array:
    """A soft distance from each probe to the nearest atom's surface. It levels off at 2.5 Å."""
    near = np.abs(xyz[:, 2]) < np.abs(probes[:, 2]).max() + 6
    gaps = np.sqrt(np.maximum(squared_distances(probes, xyz[near]), 0)) - VDW_RADII[element[near]]
    return -_SOFTNESS * np.log(
        np.exp(-np.minimum(gaps, 10) / _SOFTNESS).sum(axis=1) + np.exp(-_FAR / _SOFTNESS)
    )


def permutations(probes: Array) -> Array:
    """For each operation, the order in which a field's values give the field of `pocket @ operation`."""
    codes = [(np.rint(probes @ operation.T * 20) @ (1e6, 1e3, 1)) for operation in OPERATIONS]
    order = np.argsort(codes[0])
    return np.array([order[np.searchsorted(codes[0][order], code)] for code in codes])


def fading(
    probes: Array, radius: float, height: float, centre: tuple[float, float] = (0, 0)
) -> Array:
    return np.exp(-0.5 * squared_norms((probes - (*centre, 0)) / (radius, radius, height))).astype(
        np.float32
    )
