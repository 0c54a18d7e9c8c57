import gemmi
import pytest

import hemelake
from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.features.distortion import MODES
from hemelake.features.skeleton import ATOM_NAMES, NAMINGS
from tests.support import heme_of, saved, write_entry


def test_compare_finds_the_mutation_whatever_the_numbering(built, tmp_path):
    mutant = synthetic_entry(1).structure
    residue = mutant[0][0][5]
    was = residue.name
    residue.name = "TRP"
    residue[0].pos += (residue[0].pos - residue[1].pos) * 0.6
    for each in mutant[0][0]:
        each.seqid.num += 100
    table = hemelake.compare(
        write_entry(tmp_path, 1, 0), saved(mutant, tmp_path / "mutant.pdb"), lake=built
    ).set_index("quantity")
    assert table.loc[["changed_residue"], ["a", "b"]].to_numpy().tolist() == [
        [f"A:{was}11", "A:TRP111"]
    ]
    assert 0.9 < table.difference["cavity_tanimoto"] < 1
    assert (
        table.difference["ruffling"] == pytest.approx(0, abs=0.003)
        and table.difference["predicted_ruffling"] != 0
    )


def as_one_file(*structures):
    """Each becomes a chain, far from the others."""
    whole = structures[0].clone()
    for number, structure in enumerate(structures[1:], 1):
        chain = structure[0][0].clone()
        chain.name = "ABCD"[number]
        for atom in (atom for residue in chain for atom in residue):
            atom.pos += gemmi.Position(200 * number, 0, 0)
        whole[0].add_chain(chain)
    return whole


def test_compare_goes_to_the_mutated_subunit_and_sees_past_the_lining(tmp_path):
    subunits = [synthetic_entry(family).structure for family in (1, 2)]
    subunits[1][0][0][7].name = "ALA"
    for atom in subunits[1][0][0][7]:
        atom.pos += gemmi.Position(0, 0, 40)
    wild_type = saved(as_one_file(*subunits), tmp_path / "wild.pdb")
    subunits[1][0][0][7].name = "TRP"
    table = hemelake.compare(
        wild_type, saved(as_one_file(*subunits), tmp_path / "m.pdb"), lake=tmp_path
    )
    [(was, now, note)] = table.query("quantity == 'changed_residue'")[["a", "b", "note"]].to_numpy()
    assert (was, now) == ("B:ALA15", "B:TRP15") and float(note.split()[0]) > 20


def test_a_heme_that_lies_the_other_way_up_is_no_difference(built, tmp_path):
    flipped = synthetic_entry(4, 8).structure
    # The same atoms, named as they are when the heme has turned about its α-γ axis.
    other_way = NAMINGS[next(i for i, order in enumerate(NAMINGS) if i and order[6] == 6)]
    names = {ATOM_NAMES[old]: ATOM_NAMES[new] for new, old in enumerate(other_way)}
    for atom in heme_of(flipped):
        atom.name = names.get(atom.name, atom.name)
    paths = write_entry(tmp_path, 4, 8), saved(flipped, tmp_path / "flipped.pdb")
    assert hemelake.measure(*paths).doming.sum() == pytest.approx(0, abs=0.003)
    table = hemelake.compare(*paths, lake=built).set_index("quantity")
    assert table.b["heme_orientation"] == "turned" and table.difference["cavity_tanimoto"] > 0.99
    same = [*MODES, "fe_displacement", *(f"predicted_{mode}" for mode in MODES)]
    assert table.difference[same].abs().max() < 0.005


def test_compare_says_which_heme_was_left_out(tmp_path, capsys):
    subunits = [synthetic_entry(family).structure for family in (1, 2)]
    del heme_of(subunits[1])[3]
    path = saved(as_one_file(*subunits), tmp_path / "x.pdb")
    hemelake.compare(path, path, lake=tmp_path)
    assert "x_B_201 was left out" in capsys.readouterr().err


def test_unrelated_proteins_have_no_changed_residues(tmp_path):
    scrambled = synthetic_entry(2).structure
    for atom in heme_of(scrambled):  # synthetic pockets are all built alike
        atom.pos += gemmi.Position(3, 3, 3)
    table = hemelake.compare(
        write_entry(tmp_path, 1, 0), saved(scrambled, tmp_path / "x.pdb"), lake=tmp_path
    )
    assert "too unlike" in table.set_index("quantity").note["sequence_identity"]
    assert not table.quantity.str.endswith("residue").any()
