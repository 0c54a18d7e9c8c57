"""Real entries. These run where ../shared/corpus is present."""

import gemmi
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import hemelake
from hemelake.etl.structure.reading import read_text
from hemelake.features.cavity import cavity_bits
from hemelake.features.distortion import MODES
from tests import corpus_checks as checks
from tests.pdbj_standin import StandIn
from tests.support import CORPUS, measured, needs_corpus
from tests.test_docs import blocks
from tests.test_structure_files import assert_same_heme

pytestmark = needs_corpus


def text_of(entry):
    return read_text(CORPUS / "archive" / entry[1:3] / f"{entry}.cif.gz")


@pytest.fixture(scope="module")
def corpus(prefect, tmp_path_factory):
    lake = hemelake.Lake(tmp_path_factory.mktemp("corpus"))
    lake.refresh(CORPUS / "archive", CORPUS / "annotations")
    return lake


def test_three_modes_and_ligands_agree_with_pydish(corpus):
    listed = checks.beside_pydish(corpus, "pydish.csv")
    found = listed.dropna(subset="pdb_id")
    assert len(found) >= 0.99 * len(listed) > 1300
    assert (checks.mode_errors(found, MODES[:3]) <= 0.01).mean() >= 0.99
    assert checks.same_ligands(found).mean() >= 0.98


def test_twelve_modes_agree_with_pydish(corpus):
    found = checks.beside_pydish(corpus, "pydish_12modes.csv").dropna(subset="pdb_id")
    assert len(found) > 100 and checks.mode_errors(found, MODES).max() <= 0.005


def test_families_agree_with_cath(corpus):
    hemes = checks.with_superfamilies(corpus)
    globins, p450s = (
        set(hemes.family[hemes.superfamily == code]) for code in ("1.10.490.10", "1.10.630.10")
    )
    assert len(globins) == len(p450s) == 1 and globins != p450s
    assert len(hemes) > 1200 and checks.is_split(hemes).mean() <= 0.1


def test_the_stand_in_gives_the_folders_hemes(corpus, tmp_path):
    lake = hemelake.Lake(tmp_path)
    (tmp_path / "work").symlink_to(corpus.layout.work)  # for its remembered alignments
    with StandIn(CORPUS / "archive", CORPUS / "annotations") as pdbj:
        lake.refresh(pdbj.url)
    assert lake.sql("FROM hemes").equals(corpus.sql("FROM hemes"))


@pytest.mark.parametrize(
    ("entry", "expected"),
    [("1hrc", 366), ("351c", 414), ("1ycc", 361), ("1a6m", 585), ("1cpo", 457)],
)
def test_povmes_counts_on_its_own_lattice(entry, expected):
    structure = gemmi.make_structure_from_block(gemmi.cif.read_string(text_of(entry))[0])
    structure.remove_alternative_conformations()  # POVME was given the first, not the most occupied
    table = measured(structure).atoms.table
    iron, protein = table.xyz[table.element == 26][0], table.protein()
    points = np.indices((17, 17, 17)).reshape(3, -1).T - 8 + np.floor(iron) - iron
    points = points[np.linalg.norm(points, axis=1) < 8.5]
    assert abs(cavity_bits(protein.xyz - iron, protein.element, points).sum() - expected) <= 1


def test_legacy_files_equal_their_twins(corpus):
    columns = [
        "heme_id",
        *MODES,
        "axial_ligands",
        "heme_type",
        "cavity_volume",
        "coverage",
        "resolution",
        "pocket_residues",
    ]
    found = hemelake.measure(CORPUS / "legacy")[columns].set_index("heme_id").sort_index()
    expected = corpus.sql("FROM hemes").set_index("heme_id").loc[found.index, found.columns]
    assert len(found) > 41 and found.equals(expected)


def test_compare_names_the_mutations_that_the_entry_lists(corpus):
    table = hemelake.compare("1a6m", "101m", lake=corpus).query("quantity == 'changed_residue'")
    assert table[["a", "b"]].to_numpy().tolist() == [
        ["A:PHE46", "A:VAL46"],
        ["A:ASP122", "A:ASN122"],
    ]


def test_every_loose_file_is_measured():
    assert hemelake.measure(CORPUS / "loose").file.nunique() == 33


@pytest.mark.parametrize("entry", ["1hho", "2oyy", "3bnj", "351c", "7bwh", "1e29", "1gwe"])
def test_a_moved_file_with_stale_operators_and_no_heme_names(entry):
    expected = measured(text := text_of(entry)).hemes
    structure, random = (
        gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0]),
        np.random.default_rng(0),
    )
    turn = gemmi.Mat33(Rotation.random(rng=random).as_matrix().tolist())
    structure[0].transform_pos_and_adp(gemmi.Transform(turn, gemmi.Vec3(7, -20, 3)))
    for residue in (
        each for chain in structure[0] for each in chain if each.name in ("HEM", "HEC")
    ):
        names = dict(
            zip(sorted({atom.name for atom in residue}), random.permutation(999), strict=False)
        )
        residue.name = "LIG"
        for atom in residue:
            atom.name = f"X{names[atom.name]}"
    for found, heme in zip(measured(structure).hemes, expected, strict=True):
        assert_same_heme(found, heme)


def test_each_sql_example_finds_rows(corpus):
    assert all(len(corpus.sql(text)) for text in blocks("docs/sql.md", "sql"))
