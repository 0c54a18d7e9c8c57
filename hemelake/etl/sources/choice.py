"""From a lake's recorded origin to its source."""

import os
from dataclasses import replace
from pathlib import Path

from hemelake.errors import HemelakeError
from hemelake.etl.sources.addresses import Addresses
from hemelake.etl.sources.catalog import Catalog
from hemelake.etl.sources.folder import add_local_annotations, folder_catalog
from hemelake.etl.sources.pdbj import Pdbj
from hemelake.lake.layout import SYNTHETIC, Layout, Origin
from hemelake.lake.settings import Downloads, load_settings

Place = str | os.PathLike[str] | None


def chosen_origin(layout: Layout, source: Place, annotations: Place) -> Origin:
    """What the lake remembers, with whatever was given in its place."""
    origin = remembered = layout.origin() if layout.exists else Origin()
    if source is not None:
        is_name = source in ("pdbj", SYNTHETIC) or _is_url(str(source))
        origin = replace(origin, source=str(source) if is_name else _folder(source, "--source"))
    if annotations is not None:
        origin = replace(
            origin,
            annotations=None if annotations == "none" else _folder(annotations, "--annotations"),
        )
    if layout.exists and origin.is_synthetic != remembered.is_synthetic:
        holds = "the synthetic example" if remembered.is_synthetic else "real data"
        raise HemelakeError(
            f"{layout.root} holds {holds}. Real and synthetic data never share a lake: give "
            "--lake another folder."
        )
    return origin


def read_source(layout: Layout, origin: Origin, downloads: Downloads) -> Catalog:
    if origin.is_synthetic:
        from hemelake.etl.sources.synthetic import write_example

        write_example(layout.raw / SYNTHETIC)
        catalog = folder_catalog(layout.raw / SYNTHETIC, layout.work)
    elif addresses := web_addresses(origin.source):
        catalog = Pdbj(layout, addresses, downloads).catalog(
            with_annotations=not origin.annotations
        )
    else:
        catalog = folder_catalog(Path(origin.source), layout.work)
    if origin.annotations:
        add_local_annotations(catalog, Path(origin.annotations))
    return catalog


def web_addresses(source: str) -> Addresses | None:
    """None if the source is not on the web."""
    if _is_url(source):
        return Addresses().under(source)
    return Addresses() if source == "pdbj" else None


def check_source(layout: Layout, origin: Origin) -> None:
    """Fails within seconds where there is no network, before any server is started."""
    if addresses := web_addresses(origin.source):
        Pdbj(layout, addresses, load_settings(layout.root).downloads).require_connection()


def _is_url(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def _folder(place: str | os.PathLike[str], option: str) -> str:
    if not (path := Path(place).expanduser().resolve()).is_dir():
        raise HemelakeError(f"{option}: {path} is not a folder.")
    return str(path)
