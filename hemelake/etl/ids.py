"""PDB ids in their short and long forms, and the ids of files that have none."""

import re
from pathlib import PurePath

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


def is_structure_file(path: PurePath) -> bool:
    return bool(_STRUCTURE_SUFFIX.search(path.name)) and not path.name.startswith(".")


def entry_id(path: PurePath) -> str:
    """The PDB id that names the file (`4HHB.cif`, `pdb4hhb.ent.gz`), else the path less its suffix."""
    name = _STRUCTURE_SUFFIX.sub("", path.name)
    unsuffixed = (path.parent / name).as_posix()
    return pdb_id(name) or pdb_id(name.lower().removeprefix("pdb")) or unsuffixed
