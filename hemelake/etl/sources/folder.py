"""A local mirror, or any folder of structures."""

import os
from pathlib import Path

from hemelake.errors import SourceError
from hemelake.etl.annotations import SIFTS, read_sifts
from hemelake.etl.ids import entry_id, structure_files
from hemelake.etl.sources.catalog import REMOVED_ENTRIES, Catalog, read_successors


def folder_catalog(folder: Path, work: Path) -> Catalog:
    if not folder.is_dir():
        raise SourceError(
            f"The source {folder} is not a folder. Mount it, or name another with --source."
        )
    catalog = Catalog()
    found: dict[str, tuple[str, Path]] = {}
    # Where an entry comes in both formats, mmCIF is the fuller record.
    for path in sorted(
        structure_files(folder), key=lambda each: "cif" not in "".join(each.suffixes).lower()
    ):
        name = Path(os.fsencode(path.relative_to(folder)).decode(errors="replace"))
        key = entry_id(name)
        if key in found:
            catalog.reject(key, name.as_posix(), f"the same entry as {found[key][0]}")
        else:
            found[key] = name.as_posix(), path
    catalog.add_files(found, work)
    return catalog


def add_local_annotations(catalog: Catalog, folder: Path) -> None:
    if not folder.is_dir():
        raise SourceError(
            f"The annotations {folder} are not a folder. Mount it, or name another with --annotations."
        )
    n_before = len(catalog.annotations)
    for kind, (name, _) in SIFTS.items():
        paths = [folder / f"{name}.{suffix}" for suffix in ("csv.gz", "tsv.gz", "csv", "tsv")]
        if path := next(filter(Path.exists, paths), None):
            catalog.annotations.append(read_sifts(path, kind, catalog.files.keys()))
    if (ontology := folder / "go-basic.obo").exists():
        catalog.ontology = ontology
    if (removed := folder / REMOVED_ENTRIES).exists():
        catalog.successors = lambda: read_successors(removed.read_bytes())
    if len(catalog.annotations) == n_before:
        catalog.missing.append(f"{folder} holds no SIFTS file, such as pdb_chain_enzyme.csv.gz")
