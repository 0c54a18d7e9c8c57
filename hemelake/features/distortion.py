"""Normal-coordinate structural decomposition into twelve modes, with PyDISH's axes and signs.

The vectors were fitted to amplitudes that PyDISH published; docs/methods.md gives the conventions.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from hemelake.features.frame import FLAT_SKELETON, heme_frame
from hemelake.features.geometry import Array, squared_distances, superposition
from hemelake.features.skeleton import OPERATIONS, REFERENCE, turned


def _vertical(*heights: float) -> Array:
    return np.array([(0, 0, height) for height in heights], float)


def _planar(*shifts: tuple[float, float]) -> Array:
    return np.array([(x, y, 0) for x, y in shifts], float)


def _from_ring_a(ring: Array, sign: int = 1, iron: Sequence[float] = (0, 0, 0)) -> Array:
    """Each next ring moves as the last one does, turned by 90° and multiplied by `sign`."""
    return np.vstack([iron, *(sign**step * turned(ring, step) for step in range(4))])


def _quarter_turned(mode: Array) -> Array:
    return turned(np.vstack([mode[:1], np.roll(mode[1:], 6, axis=0)]), 1)


# Components for N, C1, C2, C3, C4 and CH of one ring.
# fmt: off
_WAVING_AB = _vertical(.125, .015, -.298, -.278, .041, .244, .007, .241, .168, -.198, -.238, .272)
_WAVING = np.vstack([np.zeros(3), _WAVING_AB, -_WAVING_AB])
_TRANSLATION_AB = _planar(
    (-.101, .067), (-.135, .046), (-.103, -.169), (.056, -.185), (.068, -.073), (-.064, .083),
    (-.085, .080), (.061, -.110), (.232, -.078), (.222, .120), (-.029, .156), (.079, -.095))
_TRANSLATION = np.vstack([(-.403, .313, 0), _TRANSLATION_AB, _TRANSLATION_AB])
_VECTORS = {
    "saddling": _from_ring_a(_vertical(.087, .152, .313, .313, .152, 0), -1),
    "ruffling": _from_ring_a(_vertical(0, .204, .144, -.144, -.204, .354), -1),
    "doming": _from_ring_a(_vertical(.250, .058, -.246, -.246, .058, .019), iron=(0, 0, .429)),
    "waving_x": _WAVING,
    "waving_y": _quarter_turned(_WAVING),
    "propellering": _from_ring_a(_vertical(0, .242, .258, -.258, -.242, 0)),
    "breathing": _from_ring_a(_planar(
        (-.223, 0), (-.195, .053), (-.231, .009), (-.231, -.009), (-.195, -.053), (-.079, .079))),
    "rotation": _from_ring_a(_planar(
        (0, .256), (-.196, .135), (-.154, -.099), (.154, -.099), (.196, .135), (.042, .042))),
    "n_stretching": _from_ring_a(_planar(
        (-.202, 0), (-.215, -.016), (-.231, .001), (-.231, -.001), (-.215, .016), (-.067, -.067)), -1),
    "meso_stretching": _from_ring_a(_planar(
        (0, -.246), (.114, -.182), (.071, -.040), (-.071, -.040), (-.114, -.182), (.204, -.204)), -1),
    "translation_x": _TRANSLATION,
    "translation_y": _quarter_turned(_TRANSLATION),
}
# fmt: on

MODES = tuple(_VECTORS)
BASIS = np.array(list(_VECTORS.values()))  # (mode, atom, xyz), on the reference's axes
_PROJECTION = BASIS.reshape(len(MODES), -1)


def displacements(skeleton: Array) -> Array:
    """Each atom's offset from the flat reference after an unweighted superposition."""
    rotation, shift = superposition(skeleton, REFERENCE)
    return skeleton @ rotation + shift - REFERENCE


def amplitudes(skeleton: Array) -> Array:
    return _PROJECTION @ displacements(skeleton).ravel()


def distorted_skeleton(wanted: Array) -> Array:
    """A skeleton, on the reference's axes, whose twelve amplitudes are `wanted`."""
    return REFERENCE + (np.linalg.pinv(_PROJECTION) @ wanted).reshape(-1, 3)


@cache
def mode_operations() -> Array:
    """For each of OPERATIONS, the matrix M that gives the amplitudes `M @ a` in `pocket @ operation`."""
    in_frame = BASIS @ heme_frame(REFERENCE).axes.T
    inverse = np.linalg.pinv(in_frame.reshape(len(MODES), -1))
    matrices = []
    for operation in OPERATIONS:
        source = squared_distances(FLAT_SKELETON, FLAT_SKELETON @ operation).argmin(axis=1)
        pulled_back = np.empty_like(in_frame)
        pulled_back[:, source] = in_frame @ operation.T
        matrices.append(pulled_back.reshape(len(MODES), -1) @ inverse)
    # The fitted vectors are orthogonal only to their three decimals; kernels need it exactly.
    left, _, right = np.linalg.svd(matrices)
    return left @ right
