"""Everything that hemelake takes from one structure file."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import gemmi
import numpy as np

from hemelake.errors import NoHemeError, StructureError
from hemelake.etl.ids import pdb_id
from hemelake.etl.structure.atoms import Atoms, heavy_atoms
from hemelake.etl.structure.chains import chain_rows
from hemelake.etl.structure.header import read_header
from hemelake.etl.structure.porphyrin import find_porphyrins
from hemelake.etl.structure.reading import read_structure
from hemelake.etl.structure.site import Row, measure_site
from hemelake.etl.structure.surroundings import completed, cut_pocket, displaced_alternatives
from hemelake.features.frame import Frame, heme_frame
from hemelake.features.pocket import HEME, Pocket


@dataclass
class Extraction:
    entry: Row
    atoms: Atoms
    chains: list[Row] = field(default_factory=list)
    hemes: list[Row] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)  # one for each heme
    pockets: list[Pocket] = field(default_factory=list)  # one for each heme
    ligands: list[Row] = field(default_factory=list)
    rejects: list[Row] = field(default_factory=list)

    def require_heme(self) -> None:
        if not self.hemes:
            causes = [f"{row['heme_id']}: {row['reason']}" for row in self.rejects[:1]]
            raise NoHemeError("; ".join(["holds no complete iron porphyrin", *causes]))


def extract(text: str, entry_id: str, prefer_header_id: bool = False) -> Extraction:
    structure, header = read_structure(text)
    try:
        if prefer_header_id and "_entry.id" in structure.info:
            entry_id = pdb_id(structure.info["_entry.id"]) or entry_id
        entry, molecules = read_header(structure, header)
        result = Extraction({"pdb_id": entry_id, **entry}, heavy_atoms(structure))
        _add_hemes(result, structure)
        contacts: dict[str, list[int]] = defaultdict(list)
        for heme in result.hemes:
            contacts[heme["host_chain"]] += heme.pop("host_contacts")
        chains = chain_rows(structure, result.atoms, molecules, contacts)
    except UnicodeError as error:
        raise StructureError(
            "a name or a fixed-width record holds characters outside ASCII"
        ) from error
    result.chains = [{"pdb_id": entry_id, **row} for row in chains]
    return result


def _add_hemes(result: Extraction, structure: gemmi.Structure) -> None:
    atoms, entry_id = result.atoms, result.entry["pdb_id"]
    rings, left_out = find_porphyrins(atoms)
    present = np.ones(len(atoms.residue), bool)
    for residue, reason in left_out.items():
        members = atoms.of_residue(residue)
        present[members] = False
        heme_id = _identity(entry_id, atoms, members[0])["heme_id"]
        result.rejects.append({"pdb_id": entry_id, "heme_id": heme_id, "reason": reason})
    for ring in rings:
        atoms.table.kind[ring.atoms] = HEME

    seen: Counter[str] = Counter()
    for ring in rings:
        frame = heme_frame(atoms.table.xyz[ring.skeleton])
        others = present.copy()
        others[[*ring.atoms, *displaced_alternatives(atoms, frame)]] = False
        pocket = cut_pocket(atoms.table, frame, others)
        pocket, assembly = completed(pocket, frame, ring.anchor, atoms, structure, present)
        measured, ligands = measure_site(atoms, ring, frame, pocket)
        row = _identity(entry_id, atoms, ring.anchor)
        seen[row["heme_id"]] += 1
        if seen[row["heme_id"]] > 1:
            row["heme_id"] += f"_{seen[row['heme_id']]}"
        altlocs = atoms.altloc[ring.atoms].tolist()
        row |= measured | {
            "assembly": assembly,
            "altloc": max(altlocs).decode() or None,
            "occupancy": atoms.occupancy[ring.anchor],
        }
        result.hemes.append(_rounded(row))
        result.frames.append(frame)
        result.pockets.append(pocket)
        result.ligands += [
            _rounded({"pdb_id": entry_id, "heme_id": row["heme_id"], **each}) for each in ligands
        ]


def _identity(entry_id: str, atoms: Atoms, atom: int) -> Row:
    table = atoms.table
    chain, number = table.chain[atom].decode(), int(table.residue_number[atom])
    code = table.insertion_code[atom].decode()
    return {
        "heme_id": f"{entry_id}_{chain}_{number}{code}",
        "pdb_id": entry_id,
        "chain": chain,
        "residue_number": number,
        "insertion_code": code or None,
        "comp_id": table.residue_name[atom].decode(),
    }


def _rounded(row: Row) -> Row:
    """Four decimals: beyond the coordinates' own three, and short of where processors differ."""
    return {
        key: round(float(value), 4) + 0.0 if isinstance(value, float | np.floating) else value
        for key, value in row.items()
    }
