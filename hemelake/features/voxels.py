"""The papers' four-channel occupancy grid."""

import numpy as np

from hemelake.features.geometry import CARBON, NITROGEN, OXYGEN, SULFUR, VDW_RADII, Array

EDGES = (17, 20, 24)
CHANNEL_ELEMENTS = (CARBON, NITROGEN, OXYGEN, SULFUR)

_CHANNEL = np.full(128, -1)
_CHANNEL[list(CHANNEL_ELEMENTS)] = range(len(CHANNEL_ELEMENTS))
_STEP = np.array([0, 1], np.float32)[:, None]


def voxelize(xyz: Array, element: Array, edge: int) -> Array:
    """A (4, edge, edge, edge) grid of 1 Å voxels, indexed [channel, x, y, z], centred on the origin.

    A voxel is set when its centre is within half the van der Waals radius of an atom.
    """
    position = np.ascontiguousarray(xyz.T, np.float32) + np.float32((edge - 1) / 2)
    channel = _CHANNEL[element]
    keep = np.flatnonzero((channel >= 0) & (position.min(0) > -1) & (position.max(0) < edge))
    position = position.take(keep, axis=1)
    # Half a radius is under 1 Å, so only the eight surrounding centres can be inside.
    below = np.floor(position)
    x, y, z = ((position - below)[:, None] - _STEP) ** 2
    inside = x[:, None, None] + y[:, None] + z <= (VDW_RADII[element[keep]] / 2) ** 2
    side = edge + 2
    strides = np.array([side * side, side, 1])
    first = channel[keep] * side**3 + strides @ (below.astype(np.intp) + 1)
    corners = (strides @ np.indices((2, 2, 2)).reshape(3, 8))[:, None]
    padded = np.zeros(len(CHANNEL_ELEMENTS) * side**3, bool)
    padded[(first + corners)[inside.reshape(8, -1)]] = True
    return padded.reshape(-1, side, side, side)[:, 1:-1, 1:-1, 1:-1]


def unpack(bits: bytes, edge: int) -> Array:
    """The 0/1 grid that `np.packbits` stored."""
    count = len(CHANNEL_ELEMENTS) * edge**3
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).reshape(-1, edge, edge, edge)
