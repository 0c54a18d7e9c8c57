"""The default source, over HTTP against the stand-in."""

import base64
import gzip
import json
import socket
import threading

import pytest

import hemelake
from hemelake import Lake
from hemelake.errors import SourceError
from hemelake.etl.sources.addresses import Addresses
from hemelake.etl.sources.pdbj import Pdbj
from hemelake.etl.sources.web import Web
from hemelake.lake.layout import Layout
from hemelake.lake.settings import Downloads
from tests.pdbj_standin import StandIn
from tests.support import cli, write_archive, write_entry, write_enzymes

ENTRY_LIST = "modification_date"


@pytest.fixture
def pdbj(tmp_path):
    annotations = write_enzymes(tmp_path / "annotations", {"1x00": "1.11.1.7"})
    with StandIn(write_archive(tmp_path / "archive", 8, 1), annotations) as server:
        server.database.execute("""
            INSERT INTO pdbj.gene_ontology_pdbmlplus VALUES ('1x02', 'A', '0004601', 'molecular_function');
            INSERT INTO sifts.pdb_chain_pfam VALUES ('1x00', 'A', 'P00001', 'PF00001', '1');
            INSERT INTO sifts.pdb_chain_uniprot (pdbid, chain, sp_primary) VALUES ('1x00', 'A', 'P00001');
            INSERT INTO pdbj.brief_summary VALUES ('2apo', '2026-01-07', 1.5, []);
        """)
        yield server


@pytest.fixture
def catalog(pdbj, tmp_path):
    settings = Downloads(attempts=2, timeout_seconds=1)
    return lambda: Pdbj(Layout(tmp_path / "lake"), Addresses().under(pdbj.url), settings).catalog(
        with_annotations=True
    )


def downloads(pdbj):
    return [path for _, path in pdbj.requests if path.endswith(".cif.gz")]


def test_weeks_at_pdbj(prefect, pdbj, tmp_path):
    lake = Lake(tmp_path / "lake")
    lake.refresh(pdbj.url)
    labels = (
        lake.sql("SELECT function, function_rule FROM hemes ORDER BY pdb_id LIMIT 3")
        .to_numpy()
        .tolist()
    )
    assert labels == [["OR", "ec"], ["OR", "keyword"], ["OR", "go"]]
    [reply] = lake.layout.raw.glob("mine/*/entries.json.gz")
    assert len(json.loads(gzip.decompress(reply.read_bytes()))["results"]) == 8

    # The switch to long ids: the old paths go, and a new entry has no short id.
    pdbj.has_old_layout = False
    pdbj.requests.clear()
    pdbj.release("pdb_1000axyz", write_entry(tmp_path, 20, 0).read_bytes())
    pdbj.release("1x03", write_entry(tmp_path, 3, 5).read_bytes(), day="2027-07-21")
    pdbj.withdraw("1x04")
    pdbj.database.execute(
        "UPDATE pdbj.brief_summary SET pdbid = 'pdb_00001x05' WHERE pdbid = '1x05'; UPDATE "
        "pdbj.chem_comp SET pdbid = 'pdb_00001x05' WHERE pdbid = '1x05'"
    )
    pdbj.others["all_removed_entries.json.gz"] = gzip.compress(
        b'{"1X04": {"superseded_by": ["PDB_1000AXYZ"]}}'
    )
    lake.refresh()
    assert {path for path in downloads(pdbj) if "/download/" in path} == {
        "/download/pdb_1000axyz.cif.gz",
        "/download/pdb_00001x03.cif.gz",
    }
    changes = lake.diff().query("change.str.startswith('entry')")
    assert changes[["change", "pdb_id"]].to_numpy().tolist() == [
        ["entry added", "pdb_1000axyz"],
        ["entry removed", "1x04"],
        ["entry revised", "1x03"],
    ]
    assert lake.sql("FROM removed").to_numpy().tolist() == [["1x04", "pdb_1000axyz"]]

    published = lake.snapshots()
    short = json.dumps({"results": [["1x00", "2026-01-07"]]}).encode()
    for pattern, faults, message in [
        (ENTRY_LIST, [b'{"results": []}'], "gave no mmCIF"),
        (ENTRY_LIST, [short], "have left the source.*--accept-losses"),
        ("pdb_chain_enzyme", [404, 404], "no ec annotations.*--accept-losses"),
    ]:
        pdbj.faults[pattern] = faults
        with pytest.raises(SourceError, match=message):
            lake.refresh()
    assert lake.snapshots().equals(published)
    assert lake.status()["last_run"] == "failed"


def test_passing_faults_are_retried(pdbj, catalog):
    for i, fault in enumerate([429, 503, "hang", "cut", "truncated", "html"]):
        pdbj.faults[f"1x0{i}.cif"] = [fault]
    pdbj.faults[ENTRY_LIST] = ["html"]
    found = catalog()
    assert {entry: file.path.read_bytes() for entry, file in found.files.items()} == pdbj.files
    assert not found.rejects and not found.missing
    refused, repeated = (time for time, path in pdbj.requests if "1x00.cif" in path)
    assert repeated - refused >= 1  # Retry-After


def test_a_server_that_goes_away_for_a_moment_is_asked_again(pdbj):
    url, web = f"{pdbj.url}/go-basic.obo", Web(Downloads())
    expected = web.get(url, len)
    pdbj.shutdown()
    pdbj.socket.close()

    def come_back():
        pdbj.socket = socket.create_server(pdbj.server_address)
        pdbj.serve_forever(0.02)

    threading.Timer(0.2, come_back).start()
    assert web.get(url, len) == expected


def test_an_entry_that_no_mirror_has_is_rejected_then_fetched(pdbj, catalog):
    pdbj.faults["1x01.cif"] = [404, 404]
    assert [row["pdb_id"] for row in catalog().rejects] == ["1x01"]
    pdbj.requests.clear()
    assert len(catalog().files) == 8
    assert len(downloads(pdbj)) == 1


def test_sifts_files_stand_in_for_missing_tables(pdbj, catalog):
    pdbj.database.execute("DROP TABLE sifts.pdb_chain_enzyme")
    rows = [
        row for table in catalog().annotations for row in table.to_pylist() if row["kind"] == "ec"
    ]
    assert [(row["value"], row["source"]) for row in rows] == [("1.11.1.7", "pdb_chain_enzyme")]


def test_a_changed_column_stops_the_refresh(pdbj, catalog):
    pdbj.database.execute("ALTER TABLE pdbj.brief_summary RENAME modification_date TO revised")
    with pytest.raises(SourceError, match="no list of entries"):
        catalog()


def test_a_mirrors_password_comes_from_netrc_and_stays_out_of_the_lake(
    prefect, pdbj, tmp_path, monkeypatch
):
    with pytest.raises(hemelake.HemelakeError, match="netrc"):
        Lake(tmp_path / "lake").refresh(pdbj.url.replace("//", "//me:secret@"))
    assert Lake(tmp_path / "lake").snapshots().empty
    pdbj.logins.clear()
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login me password secret")
    (tmp_path / ".netrc").chmod(0o600)
    hemelake.measure("1x02", source=pdbj.url, lake=tmp_path)
    assert pdbj.logins == {"Basic " + base64.b64encode(b"me:secret").decode()}


def test_an_id_cannot_name_a_path(pdbj, catalog, tmp_path):
    pdbj.release("../../../out", pdbj.files["1x00"])
    assert [row["pdb_id"] for row in catalog().rejects] == ["../../../out"]
    assert not list(tmp_path.rglob("out*"))


def test_an_entry_is_measured_by_its_id(pdbj, tmp_path):
    assert hemelake.measure("PDB_00001X02", source=pdbj.url, lake=tmp_path).heme_id.tolist() == [
        "1x02_A_201"
    ]


def test_no_network_names_the_address_and_the_way_out(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        error = cli("run", "--lake", tmp_path / "lake", "--source", url, check=False).stderr
    assert url in error and "--source FOLDER" in error
