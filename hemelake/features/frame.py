"""The papers' heme frame, which the four meso carbons define."""

from dataclasses import dataclass

import numpy as np

from hemelake.features.geometry import Array
from hemelake.features.skeleton import BETA_CARBONS, MESO_CARBONS, REFERENCE


@dataclass(frozen=True)
class Frame:
    origin: Array
    axes: Array  # rows: x, y, z

    def local(self, xyz: Array) -> Array:
        return (xyz - self.origin) @ self.axes.T


def heme_frame(skeleton: Array) -> Frame:
    """Origin at the meso carbons' mean, xy in their least-squares plane, x from CHA to CHC.

    Rings A to D run anticlockwise seen from +z, which ties the frame to the signs of the modes.
    """
    meso = skeleton[MESO_CARBONS]
    origin = meso.mean(axis=0)
    z = np.linalg.svd(meso - origin)[2][2]
    x = meso[2] - meso[0]
    x -= z * (x @ z)
    x /= np.linalg.norm(x)
    y = np.cross(z, x)
    side = np.sign(y @ (meso[3] - meso[1]))
    return Frame(origin, np.array([x, y * side, z * side]))


FLAT_SKELETON = heme_frame(REFERENCE).local(REFERENCE)

# Where the first atom of each side chain sits on a flat heme, in the order of BETA_CARBONS.
_PYRROLE_CENTRES = np.repeat(FLAT_SKELETON[1:].reshape(4, 6, 3)[:, :5].mean(axis=1), 2, axis=0)
_OUTWARDS = FLAT_SKELETON[BETA_CARBONS] - _PYRROLE_CENTRES
FLAT_SUBSTITUENTS = FLAT_SKELETON[BETA_CARBONS] + 1.5 * _OUTWARDS / np.linalg.norm(
    _OUTWARDS, axis=1, keepdims=True
)
