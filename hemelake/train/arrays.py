"""Named arrays in an npz file, never as a pickle."""

from pathlib import Path

import numpy as np

from hemelake.features.geometry import Array
from hemelake.lake.files import replacing


def save_arrays(path: Path, arrays: dict[str, Array]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)
