import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from hemelake import HemelakeError, Lake
from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.features.distortion import MODES
from tests.support import cli, data_files, write_entry, write_enzymes


def dvc(root, *arguments):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # noqa: PTH120
    environment = os.environ | {"PATH": path, "DVC_SITE_CACHE_DIR": str(root.parent / "dvc-site")}
    return subprocess.run(
        [sys.executable, "-m", "dvc", *arguments],
        cwd=root,
        env=environment,
        check=True,
        capture_output=True,
        text=True,
    ).stdout


def test_the_table_holds_what_was_planted(built):
    row, entry = built.sql("FROM hemes WHERE pdb_id = ?", ["2x05"]).iloc[0], synthetic_entry(5, 1)
    assert row[list(MODES)].tolist() == pytest.approx(entry.amplitudes, abs=0.003)
    assert (row.function, row.function_rule) == (entry.function, "keyword")
    hemes = built.sql("SELECT pdb_id[3:] AS planted, family, resolution FROM hemes")
    assert len(hemes) == 36 and hemes.resolution.isna().all()
    # No family is split. A chance hit may join two, which only makes the folds stricter.
    assert (
        len(hemes[["planted", "family"]].drop_duplicates()) == 12 and hemes.family.nunique() >= 11
    )


def test_a_corrupt_file_is_a_reject(built):
    [(name, reason)] = built.sql("SELECT file, reason FROM rejects").to_numpy()
    assert name == "9bad.cif.gz" and "truncated" in reason


def test_a_second_run_changes_and_trains_nothing(lake):
    before = lake.snapshots(), lake.models()
    assert all(
        "up to date" in line for line in lake.run() if "version" in line or "napshot" in line
    )
    assert lake.snapshots().equals(before[0]) and lake.models().equals(before[1])


@pytest.mark.parametrize("seed", [0])
def test_any_sequence_of_changes_equals_a_fresh_build(seed, lake, source, tmp_path):
    random, numbers = np.random.default_rng(seed), {}
    for week in range(3):
        before = data_files(lake.layout.root)
        gone, revised, annotated = random.choice(sorted(source.glob("?x*")), 3, replace=False)
        gone.unlink()
        write_entry(source, *random.integers(14, size=2), name=revised.name[:4])
        write_entry(source, *random.integers(14, size=2), name=f"{week + 1}new")
        numbers[annotated.name[:4]] = "4.2.1.1"
        lake.refresh(source, write_enzymes(tmp_path / "annotations", numbers))
        rewritten = [
            name
            for name, digest in data_files(lake.layout.root).items()
            if name.startswith("shards") and before.get(name) != digest
        ]
        assert 1 <= len(rewritten) <= 3
    fresh = Lake(tmp_path / "fresh")
    fresh.refresh(source, tmp_path / "annotations")
    assert data_files(lake.layout.root) == data_files(fresh.layout.root)

    first, second = lake.snapshots().snapshot.iloc[[-1, -2]]
    assert lake.sql("SELECT count(*) FROM hemes WHERE pdb_id LIKE '%new'", at=first).iloc[0, 0] == 0
    assert "2 of 4" in cli("prune", "--keep", 1, "--lake", lake.layout.root).stdout
    assert len(lake.sql("FROM voxels", at=first)) == 36  # the champions name it
    with pytest.raises(HemelakeError, match="pruned"):
        lake.sql("FROM hemes", at=second)


def test_own_datasets_and_corrections_work_through_dvc(lake):
    root = lake.layout.root
    (root / "params.yaml").write_text(
        "datasets:\n  ruffled: abs(ruffling) > 0.2\n"
        "  met: SELECT heme_id FROM ligands WHERE residue_name = 'MET';\n"
    )
    (root / "label_corrections.csv").write_text(
        "pdb_id;chain;residue_number;function;note\n1X00;;;et;by assay\n7zzz;;;OB;\n"
    )
    assert "label_corrections.csv" in dvc(root, "status")
    assert lake.status()["edits_not_applied"] == "params.yaml, label_corrections.csv"
    dvc(root, "repro")
    assert "tables/labels.parquet" in dvc(root, "diff")
    assert "line 3, matches no heme" in "\n".join(lake.refresh(offline=True))
    assert "up to date" in dvc(root, "status") and "edits_not_applied" not in lake.status()
    assert lake.diff().query("change == 'heme relabelled'").detail.tolist() == [
        "OB to ET (correction)"
    ]
    members = lake.sql("SELECT heme_id FROM dataset_members WHERE dataset = 'ruffled'")
    assert len(members) and members.equals(
        lake.sql("SELECT heme_id FROM hemes WHERE abs(ruffling) > 0.2")
    )
    met = (
        "SELECT axial_ligands FROM hemes JOIN dataset_members USING (heme_id) WHERE dataset = 'met'"
    )
    assert lake.sql(met).axial_ligands.tolist() == ["HIS-MET"] * 12


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("datasets: {x: no_such > 1}", "dataset 'x'"),
        ("datasets: {x: SELECT pdb_id FROM entries}", "gives `heme_id`"),
        ("services: {tracking_uri: 'http://me:secret@127.0.0.1:9'}", "password for 127.0.0.1"),
        ("trainig: {}", "trainig"),
        ("datasets: [", "not valid YAML"),
    ],
)
def test_a_slip_in_the_settings_is_named(settings, message, lake):
    (lake.layout.root / "params.yaml").write_text(settings)
    with pytest.raises(HemelakeError, match=message):
        lake.refresh()


def test_every_setting_is_optional(lake):
    (lake.layout.root / "params.yaml").write_text("")
    assert "no heme or dataset changed" in lake.refresh(offline=True)[0]


def test_an_emptied_source_publishes_nothing(lake, source):
    for path in sorted(source.iterdir())[3:]:
        path.unlink()
    with pytest.raises(HemelakeError, match="--accept-losses"):
        lake.refresh(source)
    shutil.rmtree(source)
    source.mkdir()
    with pytest.raises(HemelakeError, match="gave no mmCIF"):
        lake.refresh(source, accept_losses=True)
    assert len(lake.sql("FROM hemes")) == 36 and lake.status()["source"] != str(source)


def test_a_colleague_gets_every_snapshot(lake, tmp_path):
    (lake.layout.root / "params.yaml").write_text("datasets: {ruffled: abs(ruffling) > 0.2}")
    lake.refresh(offline=True)
    subprocess.run(["git", "clone", "--quiet", lake.layout.root, tmp_path / "clone"], check=True)
    for root, action in ((lake.layout.root, "push"), (tmp_path / "clone", "pull")):
        dvc(root, "remote", "add", "--local", "--default", "team", str(tmp_path / "remote"))
        dvc(root, action, "--all-commits")
    assert Lake(tmp_path / "clone").diff().equals(lake.diff()) and len(lake.diff())
    for table in ("hemes", "voxels", "pocket_atoms"):
        assert Lake(tmp_path / "clone").sql(f"FROM {table}").equals(lake.sql(f"FROM {table}"))


def test_a_folder_of_the_users_is_not_made_a_lake(source):
    with pytest.raises(HemelakeError, match="not a lake"):
        Lake(source).refresh(source)


def test_a_lake_of_a_later_format_is_refused(lake):
    (lake.layout.root / "lake.json").write_text('{"format_version": 99}')
    with pytest.raises(HemelakeError, match="Upgrade hemelake"):
        lake.sql("FROM hemes")
