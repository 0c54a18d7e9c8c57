"""A structure's heavy atoms as arrays: one conformer, sorted by residue, whatever the file's order."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import gemmi
import numpy as np

from hemelake.errors import StructureError
from hemelake.etl.ids import HEME_COMPONENTS
from hemelake.features.geometry import CARBON, SELENIUM, SULFUR, Array, squared_norms
from hemelake.features.pocket import LIGAND, PROTEIN, WATER, Pocket

# Force fields' names for protonation states, heavy water, and selenomethionine as methionine.
_PLAIN_NAMES = {
    name.encode(): plain.encode()
    for plain, names in {
        "HIS": "HID HIE HIP HSD HSE HSP",
        "CYS": "CYX CYM",
        "MET": "MSE",
        "HOH": "DOD WAT H2O SOL TIP3 TIP",
    }.items()
    for name in names.split()
}
_USUAL_ELEMENT = np.isin(np.arange(128), [1, 6, 7, 8, 16, 26, 34, 119])  # 119 is gemmi's deuterium
_NO_NUMBER = np.iinfo(np.int32).min
_PEPTIDE_BOND = 2.0


@dataclass(frozen=True)
class Atoms:
    table: Pocket  # in the file's own frame
    residue: Array  # ascending
    residue_start: Array  # one more entry than there are residues
    occupancy: Array
    altloc: Array
    subchain: Array

    def of_residue(self, residue: int) -> Array:
        return np.arange(self.residue_start[residue], self.residue_start[residue + 1])


@cache
def one_letter_code(residue_name: bytes) -> str:
    """Empty for anything but a known amino acid; a modified one has its parent's letter."""
    info = gemmi.find_tabulated_residue(residue_name.decode())
    return (info.one_letter_code.strip().upper() or "X") if info and info.is_amino_acid() else ""


def heavy_atoms(structure: gemmi.Structure) -> Atoms:
    flat = _flattened(structure)
    name, chain = _upper(flat.atom_names), _names(flat.chain_ids)
    residue_name = _upper(flat.residue_names)
    is_hetatm = (flat.het_flags == ord("H")) & ~_is(residue_name, b"MSE")
    residue_name = _plain_residue_names(residue_name)
    element = _elements(flat.elements, name, residue_name)
    number = np.where(flat.resnums == _NO_NUMBER, 1, flat.resnums)
    if not np.isfinite(flat.pos).all():
        raise StructureError("some coordinates are not numbers")

    heavy = np.flatnonzero((element != 1) & (element != 119))
    keys = [_code(name), _code(residue_name), flat.icodes, number, _code(chain)]
    order = heavy[np.lexsort([key[heavy] for key in keys])]
    position = _run_index(*(key[order] for key in keys[2:]))
    order = order[
        _chosen_conformers(position, flat.altlocs[order], flat.occ[order], residue_name[order])
    ]
    residue = _run_index(*(key[order] for key in keys[1:]))
    start = np.append(np.flatnonzero(np.diff(residue, prepend=-1)), len(order))

    table = Pocket(
        xyz=flat.pos.take(order, axis=0),
        element=element[order],
        kind=np.full(len(order), LIGAND, np.uint8),
        atom_name=name[order],
        residue_name=residue_name[order],
        chain=chain[order],
        residue_number=number[order],
        insertion_code=np.where(flat.icodes == 32, 0, flat.icodes)[order].view("S1"),
        symmetry_copy=np.zeros(len(order), np.int16),
    )
    is_protein = _protein_residues(table, residue, start[:-1], is_hetatm[order])
    table.kind[is_protein[residue]] = PROTEIN
    table.kind[_is(table.residue_name, b"HOH")] = WATER
    table.element[(table.element == SELENIUM) & (table.kind == PROTEIN)] = SULFUR
    table.atom_name[_is(table.atom_name, b"SE") & _is(table.residue_name, b"MET")] = b"SD"
    altloc = flat.altlocs[order].view("S1")
    return Atoms(table, residue, start, flat.occ[order], altloc, _names(flat.subchains)[order])


def _flattened(structure: gemmi.Structure) -> gemmi.FlatStructure:
    """gemmi's arrays hold names of up to seven characters. Other programs' placeholders are longer."""
    with suppress(RuntimeError):
        return gemmi.FlatStructure(structure)
    for chain in structure[0]:
        for residue in chain:
            residue.name, residue.subchain, residue.entity_id = (
                residue.name[:7],
                residue.subchain[:7],
                "",
            )
    try:
        return gemmi.FlatStructure(structure)
    except RuntimeError as error:
        raise StructureError(f"a chain or atom name is over 7 characters long ({error})") from error


def _names(letters: Any) -> Array:
    letters = np.ascontiguousarray(letters).view(np.uint8)
    return letters.view("S8")[:, 0]


def _upper(letters: Any) -> Array:
    letters = np.array(letters, np.uint8)
    letters[letters >= ord("a")] -= 32
    return _names(letters)


def _code(names: Array) -> Array:
    """Names as integers in the same order, which sort and compare far faster."""
    return names.view(">u8").astype(np.uint64)


def _is(names: Array, name: bytes) -> Array:
    return names.view(np.uint64) == np.array([name], "S8").view(np.uint64)[0]


def _run_index(*keys: Array) -> Array:
    is_new = np.zeros(len(keys[0]), bool)
    for key in keys:
        is_new[1:] |= key[1:] != key[:-1]
    return np.cumsum(is_new)


def _plain_residue_names(names: Array) -> Array:
    for name in _PLAIN_NAMES.keys() & set(names[np.diff(_code(names), prepend=0) != 0].tolist()):
        names[_is(names, name)] = _PLAIN_NAMES[name]
    return names


def _elements(read: Array, name: Array, residue_name: Array) -> Array:
    """Without an element column, a heme's NA can be read as sodium and a CA as calcium."""
    element = np.array(read)
    for atom in np.flatnonzero(~_USUAL_ELEMENT[element]):
        component = residue_name[atom]
        is_organic = one_letter_code(component) or component.decode() in HEME_COMPONENTS
        letters = name[atom].decode(errors="replace").lstrip("0123456789")
        if element[atom] == 0 or (is_organic and letters[:1] in "CNOSHDF"):
            is_whole = letters[:2] in ("FE", "SE") or name[atom] == component
            element[atom] = gemmi.Element(letters[: 2 if is_whole else 1]).atomic_number
    return element


def _chosen_conformers(position: Array, altloc: Array, occupancy: Array, name: Array) -> Array:
    """Keep, at each position, the conformer of highest mean occupancy; the first letter on a tie."""
    keep = altloc == 0
    split = np.flatnonzero(~keep)
    # A heme or a water may share its number with an amino acid without being its alternative.
    sort = np.array([_sort_of(component) for component in name[split].tolist()], int)
    pairs, pair_of = np.unique(
        (position[split] * 3 + sort) * 256 + altloc[split], return_inverse=True
    )
    mean = (np.bincount(pair_of, occupancy[split]) / np.bincount(pair_of)).round(3)
    ranked = np.lexsort([pairs, -mean, pairs // 256])
    best = ranked[np.diff(pairs[ranked] // 256, prepend=-1) != 0]
    keep[split] = np.isin(pair_of, best)
    return keep


@cache
def _sort_of(component: bytes) -> int:
    return WATER if component == b"HOH" else PROTEIN if one_letter_code(component) else LIGAND


def _protein_residues(table: Pocket, residue: Array, first: Array, is_hetatm: Array) -> Array:
    """Amino acids on ATOM records, and any residue with a peptide bond. A free amino acid is a ligand."""
    names = table.residue_name[first].tolist()
    is_protein = np.array([bool(one_letter_code(name)) for name in names], bool) & ~is_hetatm[first]
    backbone = np.full((3, len(first), 3), np.nan)
    for row, name in zip(backbone, (b"N", b"CA", b"C"), strict=True):
        atoms = np.flatnonzero(_is(table.atom_name, name))
        row[residue[atoms]] = table.xyz[atoms]
    has_alpha = np.bincount(
        residue[_is(table.atom_name, b"CA") & (table.element == CARBON)], minlength=len(first)
    )
    units = np.flatnonzero(has_alpha)
    is_bonded = squared_norms(backbone[2, units[:-1]] - backbone[0, units[1:]]) < _PEPTIDE_BOND**2
    is_protein[units[:-1][is_bonded]] = is_protein[units[1:][is_bonded]] = True
    return is_protein
