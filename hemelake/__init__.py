"""A data lake and model registry for heme proteins."""

from typing import TYPE_CHECKING, Any

from hemelake.errors import HemelakeError
from hemelake.quiet import switch_telemetry_off

if TYPE_CHECKING:
    from hemelake.api import Lake, compare, measure, predict

__all__ = ["HemelakeError", "Lake", "compare", "measure", "predict"]

switch_telemetry_off()


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module("hemelake.api"), name)
