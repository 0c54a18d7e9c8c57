import pytest

from hemelake.errors import HemelakeError
from hemelake.etl.corrections import read_corrections
from hemelake.etl.label_rules import Evidence, assign
from hemelake.etl.ontology import go_term_rows

GO = {"OB": {"GO:0019825"}, "OR": {"GO:0004601"}, "ET": {"GO:0009055"}}


def known(*values):
    return dict.fromkeys(values, "test")


@pytest.mark.parametrize(
    ("evidence", "function", "rule"),
    [
        (Evidence(ec=known("1.11.1.7"), go=known("GO:0019825")), "OR", "ec"),
        (Evidence(ec=known("7.1.1.9")), "OR", "ec"),
        (Evidence(ec=known("7.6.2.5")), "translocase", "ec"),
        (Evidence(ec=known("1.13.11.40", "4.2.1.92")), "OR-lyase", "ec"),
        (
            Evidence(go=known("GO:0009055", "GO:0019825"), keywords=known("oxidoreductase")),
            "OB",
            "go",
        ),
        (Evidence(keywords=known("OXIDOREDUCTASE, ELECTRON-TRANSPORT")), "ET", "keyword"),
        (Evidence(descriptions=known("Cytochrome P460")), "OR", "description"),
        (Evidence(keywords=known("unknown function")), "unclassified", "none"),
        (Evidence(has_axial_ligand=False, ec=known("1.1.1.1")), "unclassified", "none"),
        (
            Evidence(host_name="Dehaloperoxidase A", go=known("GO:0019825")),
            "OB-OR",
            "dual-function",
        ),
        (
            Evidence(
                host_name="Myoglobin", title_and_keywords="F43H mutant with peroxidase activity"
            ),
            "OB-OR",
            "dual-function",
        ),
        (Evidence(host_name="Myoglobin", host_mutation="H64A", go=known("GO:0019825")), "OB", "go"),
    ],
)
def test_the_rules_apply_in_order(evidence, function, rule):
    assert assign(evidence, GO)[:2] == (function, rule)


def test_descendants_count_and_electron_transfer_is_no_enzyme(tmp_path):
    parents = {
        "GO:1": "GO:0016491",
        "GO:2": "GO:1",
        "GO:0009055": "GO:0016491",
        "GO:3": "GO:0009055",
    }
    (path := tmp_path / "go.obo").write_text(
        "".join(
            f"[Term]\nid: {term}\nis_a: {parent} ! name\n\n" for term, parent in parents.items()
        )
    )
    assert {row["go_id"] for row in go_term_rows(path) if row["function"] == "OR"} == {
        "GO:0016491",
        "GO:1",
        "GO:2",
    }


CLEAN = "pdb_id,chain,residue_number,function,note\n1e29,NA,136,OB-OR,checked\n4hhb,,,ET,\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("My corrections;;\n\n" + CLEAN.replace(",", ";") + ";;;;\n").encode(),
        CLEAN.replace("pdb_id", "PDB ID")
        .replace("4hhb", " pdb_00004HHB ")
        .replace("OB-OR", "ob–or")
        .encode(),
        CLEAN.replace("1e29", "1.00E+29").replace("136", "136.0").encode(),
    ],
)
def test_corrections_read_the_same_however_they_were_saved(content, tmp_path):
    (path := tmp_path / "c.csv").write_bytes(content)
    assert [each[1:5] for each in read_corrections(path, {"1e29", "4hhb"})] == [
        ("1e29", "NA", 136, "OB-OR"),
        ("4hhb", None, None, "ET"),
    ]


@pytest.mark.parametrize(
    "line", ["4hhb,A,1,enzyme,", "4hhb,A,x,ET,", "4hhb,,,OB,", "hemoglobin,,,OB,"]
)
def test_a_bad_correction_names_its_line(line, tmp_path):
    (path := tmp_path / "c.csv").write_text(CLEAN + line)
    with pytest.raises(HemelakeError, match=r"c\.csv, line 4"):
        read_corrections(path, {"1e29", "4hhb"})
