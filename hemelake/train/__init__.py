"""Tasks, models, cross-validation, tracking and the registry. Reads the lake, never a structure file."""

import pkgutil
from typing import Any

# Imported on first use, because they need torch.
_LAZY = {"PocketCNN": "cnn.network", "VoxelDataset": "voxel_dataset"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_LAZY[name]}:{name}")
