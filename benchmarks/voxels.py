"""Four channels at edge 24, beside molvoxel's numba form."""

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


def _molvoxel(**settings: int) -> Prepare:
    import molvoxel

    voxelizer = molvoxel.create_voxelizer(
        1.0, 24, "atom-wise", "binary", library="numba", **settings
    )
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


def main(corpus: Path, lake: Path) -> None:
    pockets = [
        read_sites(path, path.name)[0].pocket.protein()
        for path in structure_files(corpus / "archive")[::10]
    ]
    pockets = [pocket[np.isin(pocket.element, CHANNEL_ELEMENTS)] for pocket in pockets]
    libraries = {
        "hemelake": _hemelake(),
        "molvoxel": _molvoxel(),
        "molvoxel, one block": _molvoxel(blockdim=24),
    }
    calls = {
        name: [prepare(each.xyz, each.element) for each in pockets]
        for name, prepare in libraries.items()
    }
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
