"""Files as users and other programs write them give the values of a clean one."""

import gzip
import re

import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import hemelake
from hemelake.errors import StructureError
from hemelake.etl.ids import pdb_id
from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.etl.structure import reading
from hemelake.features.distortion import MODES
from tests.support import heme_of, measured


def assert_same_heme(found, expected):
    assert [found[mode] for mode in MODES] == pytest.approx(
        [expected[mode] for mode in MODES], abs=0.005
    )
    assert found["cavity_volume"] == pytest.approx(expected["cavity_volume"], rel=0.02)
    assert (found["axial_ligands"], found["heme_type"]) == (
        expected["axial_ligands"],
        expected["heme_type"],
    )


def added(residue, template, **changes):
    atom = template.clone()
    for name, value in changes.items():
        setattr(atom, name, value)
    residue.add_atom(atom)


@given(st.integers(0, 99), st.integers(0, 9))
def test_planted_distortions_and_ligands_are_recovered(family, member):
    entry = synthetic_entry(family, member)
    [heme] = measured(entry.mmcif()).hemes
    assert [heme[mode] for mode in MODES] == pytest.approx(entry.amplitudes, abs=0.003)
    assert heme["axial_ligands"] == {"OB": "HIS", "OR": "CYS", "ET": "HIS-MET"}[entry.function]
    assert heme["heme_type"] == "b"


@given(st.integers(0, 10**6))
def test_pose_order_and_atom_names_change_nothing(seed):
    random = np.random.default_rng(seed)
    structure = synthetic_entry(seed % 50).structure
    [expected] = measured(structure).hemes
    heme = heme_of(structure)
    heme.name = "LIG"
    for number, atom in zip(random.permutation(len(heme)), heme, strict=True):
        atom.name = f"{atom.element.name.upper()}{number}"
    turn = gemmi.Mat33(Rotation.random(rng=random).as_matrix().tolist())
    structure[0].transform_pos_and_adp(gemmi.Transform(turn, gemmi.Vec3(*random.normal(0, 40, 3))))
    lines = [
        line
        for line in structure.make_pdb_string().splitlines()
        if line.startswith(("ATOM", "HETATM"))
    ]
    [found] = measured("\n".join(random.permutation(lines))).hemes
    assert_same_heme(found, expected)


def legacy(structure):
    return structure.make_pdb_string()


def mmcif(structure):
    return structure.make_mmcif_document().as_string()


def atoms_only(structure, edit=lambda line: line):
    return "\n".join(
        edit(line) for line in legacy(structure).splitlines() if line.startswith(("ATOM", "HETATM"))
    )


def with_hydrogens(structure, element):
    for residue in structure[0][0]:
        added(
            residue,
            residue[0],
            name="H1",
            element=gemmi.Element(element),
            pos=residue[0].pos + gemmi.Position(0.6, 0.6, 0.5),
        )
    return mmcif(structure)


def with_selenomethionine(structure):
    residue = next(each for each in structure[0][0] if each.name == "MET")
    residue.name, residue.het_flag, residue[0].name, residue[0].element = (
        "MSE",
        "H",
        "SE",
        gemmi.Element("Se"),
    )
    return mmcif(structure)


def with_insertion_codes(structure):
    for residue, code in zip(structure[0][0], "ABCDEF", strict=False):
        residue.seqid = gemmi.SeqId(1, code)
    return legacy(structure)


def without_columns(structure, *names):
    document = structure.make_mmcif_document()
    for name in names:
        document[0].find_loop(f"_atom_site.{name}").erase()
    return document.as_string()


def with_second_model(structure):
    other = synthetic_entry(7).structure[0].clone()
    other.num = 2
    structure.add_model(other)
    return legacy(structure)


FORMS = {
    "legacy": legacy,
    "crlf": lambda s: mmcif(s).replace("\n", "\r\n"),
    "legacy crlf": lambda s: legacy(s).replace("\n", "\r\n"),
    "carriage returns": lambda s: legacy(s).replace("\n", "\r"),
    "byte order mark": lambda s: "\ufeff" + mmcif(s),
    "no header": atoms_only,
    "blank chain": lambda s: atoms_only(s, lambda line: line[:21] + " " + line[22:]),
    "no element column": lambda s: atoms_only(s, lambda line: line[:54]),
    "old atom names": lambda s: re.sub(r" N([A-D])  HEM", r" N \1 HEM", legacy(s)),
    "lower case": lambda s: (
        mmcif(s).replace(" HEM ", " hem ").replace(" HIS ", " his ").replace(" CHA ", " cha ")
    ),
    "five-character component": lambda s: mmcif(s).replace("HEM", "A1AA1"),
    "AlphaFold 3 ligand name": lambda s: mmcif(s).replace("HEM", "LIG_B"),
    "hydrogens": lambda s: with_hydrogens(s, "H"),
    "deuterium": lambda s: with_hydrogens(s, "D"),
    "selenomethionine": with_selenomethionine,
    "insertion codes": with_insertion_codes,
    "missing columns": lambda s: without_columns(
        s, "occupancy", "B_iso_or_equiv", "label_alt_id", "id", "type_symbol", "pdbx_PDB_ins_code"
    ),
    "second model": with_second_model,
}


@pytest.mark.parametrize("is_gzipped", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_equals_the_clean_file(form, is_gzipped, tmp_path):
    content = FORMS[form](synthetic_entry(2).structure).encode()
    path = tmp_path / "Model 1.CIF"  # the name says nothing about the format
    path.write_bytes(gzip.compress(content) if is_gzipped else content)
    [found] = hemelake.measure(path).to_dict("records")
    assert_same_heme(found, measured(synthetic_entry(2).mmcif()).hemes[0])


@pytest.mark.parametrize(
    ("occupancies", "chosen"), [({"B": 0.3, "C": 0.7}, "C"), ({"A": 0.5, "B": 0.5}, "A")]
)
def test_the_most_occupied_conformer_is_measured(occupancies, chosen):
    structure = synthetic_entry(0).structure
    [expected] = measured(structure).hemes
    heme = heme_of(structure)
    atoms = [atom.clone() for atom in heme]
    del heme[:]
    for label, occupancy in occupancies.items():
        for atom in atoms:
            shift = gemmi.Position(0.3 * (label != chosen and atom.name == "NA"), 0, 0)
            added(heme, atom, altloc=label, occ=occupancy, pos=atom.pos + shift)
    [found] = measured(structure).hemes
    assert_same_heme(found, expected)
    assert found["altloc"] == chosen


def test_microheterogeneity_leaves_one_residue():
    lines = atoms_only(synthetic_entry(0).structure).splitlines()
    own = [line for line in lines if " HIS A" in line]
    pair = [
        line[:16] + label + line[20:54] + occupancy + line[60:]
        for label, occupancy in (("AHIS", "  0.40"), ("BGLN", "  0.60"))
        for line in own
    ]
    assert (
        measured("\n".join(pair + [line for line in lines if line not in own])).hemes[0][
            "axial_ligands"
        ]
        == "GLN"
    )


def test_dioxygen_is_one_ligand_and_a_bound_cysteine_makes_heme_c():
    structure = synthetic_entry(0).structure
    heme, histidine = heme_of(structure), structure[0][0][0]
    iron, vinyl = heme["FE"][0].pos, heme["CAB"][0].pos
    up = (iron - histidine[0].pos) / 2.1
    extra = {
        ("OXY", "H", 301): {"O1": iron + up * 1.8, "O2": iron + up * 2.9},
        ("CYS", "A", 150): {"SG": vinyl - up * 1.8},
    }
    for (name, record, number), atoms in extra.items():
        residue = gemmi.Residue()
        residue.name, residue.het_flag, residue.seqid = name, record, gemmi.SeqId(number, " ")
        for atom, position in atoms.items():
            added(
                residue,
                structure[0][0][0][0],
                name=atom,
                element=gemmi.Element(atom[0]),
                pos=position,
            )
        structure[0][0].add_residue(residue)
    [found] = measured(atoms_only(structure)).hemes
    assert (found["axial_ligands"], found["heme_type"], found["thioether_residues"]) == (
        "HIS-OXY",
        "c",
        "A:CYS150",
    )


def test_stacked_hemes_stay_two_rings_and_an_incomplete_one_is_rejected():
    structure = synthetic_entry(0).structure
    up = (heme_of(structure)["FE"][0].pos - structure[0][0][0][0].pos) / 2.1
    for number in (1, 2):
        copy = heme_of(structure).clone()
        copy.seqid = gemmi.SeqId(201 + number, " ")
        for atom in copy:
            atom.pos += up * 3.6 * number
        if number == 2:
            copy.remove_atom("CHB", "*")
        structure[0][0].add_residue(copy)
    found = measured(structure)
    assert [heme["residue_number"] for heme in found.hemes] == [201, 202]
    assert [(row["heme_id"], "25 atoms" in row["reason"]) for row in found.rejects] == [
        ("test_A_203", True)
    ]


def test_a_split_pocket_is_completed_from_the_assembly():
    structure = synthetic_entry(0).structure
    frame = measured(structure).frames[0]
    chain = structure[0][0]
    for i in reversed(range(len(chain) - 1)):
        if frame.local(np.array(chain[i][0].pos.tolist()))[2] > 0:
            del chain[i]
    turn = frame.axes.T @ np.diag([1, -1, -1]) @ frame.axes
    operators = [(np.eye(3), np.zeros(3)), (turn, frame.origin - turn @ frame.origin)]
    remarks = ["BIOMOLECULE: 1", "APPLY THE FOLLOWING TO CHAINS: A"] + [
        f"  BIOMT{row + 1}   "
        f"{number}{matrix[row, 0]:10.6f}{matrix[row, 1]:10.6f}{matrix[row, 2]:10.6f}{shift[row]:15.5f}"
        for number, (matrix, shift) in enumerate(operators, 1)
        for row in range(3)
    ]
    [alone] = measured(atoms_only(structure)).hemes
    [whole] = measured(
        "".join(f"REMARK 350 {line}\n" for line in remarks) + atoms_only(structure)
    ).hemes
    assert (alone["axial_ligands"], whole["axial_ligands"], whole["assembly"]) == (
        "HIS",
        "HIS-HIS",
        "completed",
    )
    assert (whole["coverage"], whole["cavity_volume"]) == (
        alone["coverage"],
        alone["cavity_volume"],
    )
    assert whole["assembly_cavity_volume"] < 0.8 * whole["cavity_volume"]


def test_bad_files_are_named_and_the_others_still_measured(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 2**20)
    good = synthetic_entry(0).mmcif()
    files = {
        "empty.cif": (b"", "empty"),
        "cut.cif.gz": (gzip.compress(good.encode())[:999], "truncated"),
        "cut.cif": (good[: good.index("CHA") + 5].encode(), "truncated"),
        "page.pdb": (b"<html>Not found</html>", "no atoms"),
        "apo.pdb": (
            atoms_only(synthetic_entry(0).structure).partition("HETATM")[0].encode(),
            "no complete iron porphyrin",
        ),
        "flat.cif": (without_columns(synthetic_entry(0).structure, "Cartn_z").encode(), "Cartn_z"),
        "bomb.cif.gz": (gzip.compress(b" " * 2**23), "limit"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "good.cif").write_text(good)
    with pytest.warns(UserWarning, match=tmp_path.name):
        frame = hemelake.measure(tmp_path, tmp_path / "absent.cif")
    assert frame.file.tolist() == [str(tmp_path / "good.cif")]
    causes = dict(
        failure.removeprefix(f"{tmp_path}/").split(": ", 1) for failure in frame.attrs["failures"]
    )
    assert "No such file" in causes["absent.cif"]
    for name, (_, cause) in files.items():
        assert cause in causes[name]


@given(st.integers(0, 10**6), st.sampled_from([legacy, mmcif]))
def test_a_damaged_file_gives_rows_or_a_plain_error(seed, write):
    random = np.random.default_rng(seed)
    text = list(write(synthetic_entry(0).structure))
    for place in random.integers(len(text), size=random.integers(1, 30)):
        text[place] = random.choice(list(" \n;'?.-9eÅ"))
    try:
        hemes = measured("".join(text)).hemes
    except StructureError as error:
        assert str(error)
    else:
        assert all(np.isfinite(heme[mode]) for heme in hemes for mode in MODES)


def test_ids_in_every_spelling():
    assert [pdb_id(text) for text in ("4HHB", "PDB_00004hhb", "pdb_1000AXYZ", "../1", "model")] == [
        "4hhb",
        "4hhb",
        "pdb_1000axyz",
        None,
        None,
    ]
