"""PDB ids in their short and long forms, and the ids of files that have none."""

import os
import re
from pathlib import Path, PurePath

_PDB_ID = re.compile(r"(?:pdb_0000)?([0-9][a-z0-9]{3})|(pdb_[a-z0-9]{8})")
_STRUCTURE_SUFFIX = re.compile(r"\.(cif|mmcif|pdb|ent)(\.gz)?$", re.IGNORECASE)

# Iron porphyrins in the wwPDB's component dictionary. The papers take the first five.
PAPER_COMPONENTS = ("HEM", "HEA", "HEB", "HEC", "HEO")
HEME_COMPONENTS = (
    *PAPER_COMPONENTS,
    *"SRM HAS HDD HDE DHE ISW MH0 FDE FEC HEV 1FH 2FH FDD 6HE 7HE CCH DDH FMI".split(),
    *"HIF HCO HFM HDM HE6 NTE OBV VER CLN".split(),
)


def pdb_id(text: str) -> str | None:
    """`4hhb` for 4HHB or pdb_00004hhb; the long form where no short one exists; else None."""
    match = _PDB_ID.fullmatch(text.strip().lower())
    return (match[1] or match[2]) if match else None


def long_id(entry: str) -> str:
    return entry if entry.startswith("pdb_") else f"pdb_0000{entry}"


def entry_id(path: PurePath) -> str:
    """The PDB id that names the file (`4HHB.cif`, `pdb4hhb.ent.gz`), else the path less its suffix."""
    name = _STRUCTURE_SUFFIX.sub("", path.name)
    unsuffixed = (path.parent / name).as_posix()
    return pdb_id(name) or pdb_id(name.lower().removeprefix("pdb")) or unsuffixed


def structure_files(folder: Path) -> list[Path]:
    """At any depth, through links to folders too, but not in hidden folders or in a lake."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited or "lake.json" in names:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [
            Path(parent, name)
            for name in names
            if _STRUCTURE_SUFFIX.search(name) and name[0] != "."
        ]
    return sorted(found)
