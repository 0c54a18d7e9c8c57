import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from hemelake.features.cavity import LATTICE, cavity_bits, tanimoto
from hemelake.features.coverage import coverage
from hemelake.features.distortion import amplitudes, distorted_skeleton, mode_operations
from hemelake.features.fields import Lattice, permutations
from hemelake.features.frame import FLAT_SKELETON, heme_frame
from hemelake.features.geometry import VDW_RADII
from hemelake.features.skeleton import MESO_CARBONS, OPERATIONS
from hemelake.features.voxels import unpack, voxelize

generators = st.integers(0, 10**6).map(np.random.default_rng)


def cloud(random, count=300):
    return random.uniform(-13, 13, (count, 3)).astype(np.float32), random.choice(
        [6, 7, 8, 16], count
    )


@given(generators)
def test_planted_amplitudes_are_recovered_in_any_pose(random):
    wanted = random.normal(0, 0.3, 12)
    moved = Rotation.random(rng=random).apply(distorted_skeleton(wanted)) + random.normal(0, 50, 3)
    np.testing.assert_allclose(amplitudes(moved), wanted, atol=1e-3)


@given(generators)
def test_the_frame_follows_the_meso_carbons(random):
    skeleton = Rotation.random(rng=random).apply(distorted_skeleton(random.normal(0, 0.4, 12)))
    frame = heme_frame(skeleton)
    meso = frame.local(skeleton[MESO_CARBONS])
    assert np.linalg.det(frame.axes) == pytest.approx(1)
    np.testing.assert_allclose(meso.mean(axis=0), 0, atol=1e-9)
    assert meso[2, 0] > 3 and meso[2, 1] == pytest.approx(meso[0, 1])


@given(generators)
def test_each_operation_acts_on_the_modes_by_its_matrix(random):
    skeleton = distorted_skeleton(random.normal(0, 0.2, 12))
    local = heme_frame(skeleton).local(skeleton)
    for operation, matrix in zip(OPERATIONS, mode_operations(), strict=True):
        renamed = (local @ operation)[
            cdist(FLAT_SKELETON, FLAT_SKELETON @ operation).argmin(axis=1)
        ]
        np.testing.assert_allclose(amplitudes(renamed), matrix @ amplitudes(skeleton), atol=3e-3)


@given(generators, st.sampled_from([17, 20, 24]))
def test_voxels_equal_the_definition(random, edge):
    xyz, element = cloud(random, 80)
    centres = np.indices((edge,) * 3).reshape(3, -1).T - (edge - 1) / 2
    inside = cdist(centres, xyz) <= VDW_RADII[element] / 2
    expected = np.array([inside[:, element == each].any(axis=1) for each in (6, 7, 8, 16)])
    grid = voxelize(xyz, element, edge)
    assert (grid.reshape(4, -1) == expected).all()
    assert (unpack(np.packbits(grid).tobytes(), edge) == grid).all()


@given(generators)
def test_the_cavity_equals_the_definition(random):
    xyz, element = cloud(random)
    expected = (cdist(LATTICE, xyz) >= VDW_RADII[element] + 1.09).all(axis=1)
    assert len(LATTICE) == 2553
    assert (cavity_bits(xyz, element) != expected).sum() <= 1


@given(generators)
def test_a_moved_pocket_has_a_permuted_field(random):
    xyz, _ = cloud(random)
    lattice = Lattice(1.3, 8, 4)
    field = lattice.density(xyz, 1.0)
    np.testing.assert_allclose(
        field, np.exp(-(cdist(lattice.probes, xyz) ** 2) / 2).sum(axis=1), atol=2e-3
    )
    for operation, order in zip(OPERATIONS, permutations(lattice.probes), strict=True):
        np.testing.assert_allclose(lattice.density(xyz @ operation, 1.0), field[order], atol=1e-4)


def test_coverage_of_a_bare_half_covered_and_buried_ring():
    carbons = np.full(25, 6)
    over = np.indices((17, 17, 3)).reshape(3, -1).T * 1.2 + (-9.6, -9.6, 3.4)
    block = np.indices((17, 17, 9)).reshape(3, -1).T * 1.2 - (9.6, 9.6, 4.8)
    shares = [
        coverage(FLAT_SKELETON, carbons, xyz.astype(np.float32), np.full(len(xyz), 6))
        for xyz in (over + 50, over, block)
    ]
    assert shares == pytest.approx([0, 0.45, 1], abs=0.06)


def test_tanimoto():
    assert tanimoto(np.array([[1, 1, 0, 0]]), np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 0]]))[
        0
    ] == pytest.approx([1, 1 / 3, 0])
