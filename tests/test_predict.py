import json
import os
import sys
from pathlib import Path

import gemmi
import httpx
import mlflow
import pandas as pd
import pytest

import hemelake
from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.flows.servers import free_port, serving
from tests.support import cli, saved, write_entry


def test_predictions_intervals_and_flags(built, archive, tmp_path):
    renamed = saved(synthetic_entry(2, 0).structure, tmp_path / "mine.pdb")
    stranger = synthetic_entry(40).structure
    del stranger[0][0][2:20]
    known, relative, strange = hemelake.predict(
        renamed, write_entry(tmp_path, 2, 9), saved(stranger, tmp_path / "odd.pdb"), lake=built
    ).itertuples()
    assert [(row.is_trained_on, row.is_unfamiliar) for row in (known, relative, strange)] == [
        (True, False),
        (False, False),
        (False, True),
    ]
    assert (
        relative.predicted_ruffling_low
        < relative.predicted_ruffling
        < relative.predicted_ruffling_high
    )
    assert relative.predicted_ruffling == pytest.approx(
        synthetic_entry(2, 9).amplitudes[1], abs=0.1
    )
    assert relative.predicted_function == "ET" and relative.probability_et > 0.5
    assert known.nearest_pockets.startswith("1x02_A_201 (ET, 1.00)")


def test_python_the_command_line_and_the_served_model_agree(built, tmp_path):
    path = saved(synthetic_entry(4, 8).structure, tmp_path / "model.pdb")
    (tmp_path / "broken.pdb").touch()
    done = cli("predict", tmp_path, "--format", "json", "--lake", built.layout.root, check=False)
    assert "broken.pdb: the file is empty" in done.stderr
    [expected] = json.loads(done.stdout)
    columns = [
        name for name in expected if name.startswith("predicted_") and "function" not in name
    ]

    mlflow.set_tracking_uri(built.tracking_uri)
    name, port = "models:/hemelake-distortion@champion", free_port()
    loaded = mlflow.pyfunc.load_model(name).predict(pd.DataFrame({"structure": [path.read_text()]}))
    environment = {
        "MLFLOW_TRACKING_URI": built.tracking_uri,
        "MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    command = [
        "mlflow",
        "models",
        "serve",
        "-m",
        name,
        "--env-manager",
        "local",
        "-h",
        "127.0.0.1",
        "-p",
        str(port),
    ]
    with serving(
        command, environment, tmp_path / "log/serve.log", f"http://127.0.0.1:{port}/ping"
    ) as wait:
        wait()
        good, bad = (
            httpx.post(
                f"http://127.0.0.1:{port}/invocations",
                json={"dataframe_records": [{"structure": text}]},
                timeout=60,
                trust_env=False,
            )
            for text in (path.read_text(), str(path))
        )
    assert bad.status_code == 400 and "no atoms" in bad.text
    for frame in (
        hemelake.predict(path, lake=built),
        loaded,
        pd.DataFrame(good.json()["predictions"]),
    ):
        assert frame[columns].iloc[0].tolist() == pytest.approx(
            [expected[name] for name in columns], abs=1.1e-3
        )


def test_a_heme_is_placed_from_a_template(built, tmp_path):
    holo = write_entry(tmp_path, 4, 8)
    apo = synthetic_entry(4, 8).structure
    apo.remove_ligands_and_waters()
    apo[0].transform_pos_and_adp(
        gemmi.Transform(gemmi.Mat33([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), gemmi.Vec3(9, 9, 9))
    )
    path = saved(apo, tmp_path / "apo.pdb")
    with pytest.raises(hemelake.HemelakeError, match="--heme-from"):
        hemelake.predict(path, lake=built)
    placed = hemelake.predict(path, heme_from=holo, lake=built).iloc[0]
    assert (
        placed.heme_from == "9x04_A_201"
        and pd.isna([placed.ruffling, placed.predicted_ruffling_low]).all()
    )
    assert placed.predicted_ruffling == pytest.approx(
        hemelake.predict(holo, lake=built).predicted_ruffling[0], abs=0.005
    )
    assert (
        "9x04_A_201"
        in cli("predict", path, path, "--heme-from", holo, "--lake", built.layout.root).stdout
    )
    del apo[0][0][5:]
    with pytest.raises(hemelake.HemelakeError, match="closer homologue"):
        hemelake.predict(saved(apo, path), heme_from=holo, lake=built)


def test_the_sixth_ligand_explains_electron_transfer(built, archive):
    ranked = hemelake.predict(archive / "1x02.cif.gz", explain=True, lake=built).query(
        "task == 'function-3'"
    )
    assert ranked.effect.is_monotonic_decreasing
    assert ranked.residue.iloc[0] in ("A:HIS1", "A:MET3")


def test_a_known_heme_in_a_new_pocket_is_unfamiliar(built, tmp_path):
    design = synthetic_entry(2, 0).structure
    del design[0][0][2:24]
    [row] = hemelake.predict(saved(design, tmp_path / "design.pdb"), lake=built).itertuples()
    assert row.is_unfamiliar and not row.is_trained_on


def test_predict_holds_all_that_measure_does(built, archive):
    measured = hemelake.measure(archive / "1x00.cif.gz")
    assert hemelake.predict(archive / "1x00.cif.gz", lake=built)[measured.columns].equals(measured)
    shown = cli("predict", archive / "1x00.cif.gz", "--lake", built.layout.root).stdout
    assert f"measured {measured.ruffling[0]:6.3f}   predicted" in shown
