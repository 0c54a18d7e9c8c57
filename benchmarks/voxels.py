"""Four channels at edge 24, beside whichever other voxelizers are installed."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.timing import medians, show
from hemelake.analysis.inputs import read_sites
from hemelake.etl.ids import structure_files
from hemelake.features.geometry import VDW_RADII, Array
from hemelake.features.voxels import CHANNEL_ELEMENTS, voxelize

# Given coordinates and elements, does any conversion and returns the call to be timed.
Prepare = Callable[[Array, Array], Callable[[], Array]]


def _hemelake() -> Prepare:
    return lambda xyz, element: lambda: voxelize(xyz, element, 24)


def _molvoxel() -> Prepare:
    import molvoxel

    voxelizer = molvoxel.create_voxelizer(1.0, 24, "atom-wise", "binary", library="numba")
    grid = voxelizer.get_empty_grid(4)

    def prepare(xyz: Array, element: Array) -> Callable[[], Array]:
        arguments = (
            xyz.astype(float),
            None,
            np.searchsorted(CHANNEL_ELEMENTS, element).astype(np.int16),
            VDW_RADII[element] / 2,
        )
        return lambda: voxelizer.forward_types(*arguments, out_grid=grid)

    return prepare


def _molgrid() -> Prepare:
    import molgrid

    maker, grid = (
        molgrid.GridMaker(resolution=1.0, dimension=23.0, binary=True),
        np.zeros((4, 24, 24, 24), np.float32),
    )
    view = molgrid.Grid4f(grid)

    def prepare(xyz: Array, element: Array) -> Callable[[], Array]:
        arrays = (
            xyz,
            np.searchsorted(CHANNEL_ELEMENTS, element).astype(np.float32),
            VDW_RADII[element] / 2,
        )
        atoms = molgrid.CoordinateSet(
            molgrid.Grid2f(arrays[0]), molgrid.Grid1f(arrays[1]), molgrid.Grid1f(arrays[2]), 4
        )
        return lambda: maker.forward((0, 0, 0), atoms, view) or grid

    return prepare


def main(corpus: Path, lake: Path) -> None:
    pockets = [
        read_sites(path, path.name)[0].pocket.protein()
        for path in structure_files(corpus / "archive")[::10]
    ]
    pockets = [pocket[np.isin(pocket.element, CHANNEL_ELEMENTS)] for pocket in pockets]
    calls = {}
    for library in (_hemelake, _molvoxel, _molgrid):
        try:
            prepare = library()
        except ImportError as error:
            print(f"{library.__name__[1:]} cannot be imported: {error}")
            continue
        calls[library.__name__[1:]] = [prepare(pocket.xyz, pocket.element) for pocket in pockets]
    for name, own in calls.items():
        pairs = zip(own, calls["hemelake"], strict=True)
        print(
            name,
            "differs in",
            sum(((call() > 0) != ours()).sum() for call, ours in pairs),
            "voxels",
        )
    seconds = medians(
        {name: lambda own=own: [call() for call in own] for name, own in calls.items()}, 9
    )
    show(
        "100 pockets",
        {name: each * 100 for name, each in seconds.items()},
        "hemelake",
        per=len(pockets),
    )
