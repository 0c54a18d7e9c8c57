import json
import shutil

import pytest

import hemelake
from hemelake import HemelakeError, Lake
from hemelake.lake.layout import SYNTHETIC, Layout, Origin
from hemelake.train.registry import Registry
from tests.support import cli, write_entry


def champion(lake, task="distortion"):
    return lake.models().query("is_champion and task == @task").version.item()


def test_each_task_has_a_champion_that_names_its_data(built):
    registry = Registry(built.layout)
    assert [each.name for each in registry.champions()] == [
        "hemelake-distortion",
        "hemelake-function-2",
        "hemelake-function-3",
    ]
    run = registry.client.get_run(registry.champion("distortion").run_id)
    assert run.info.run_name.startswith("v1 kernel on broad")
    assert [each.dataset.name for each in run.inputs.dataset_inputs] == ["broad"]
    assert f"/experiments/{run.info.experiment_id}/runs" in registry.pages("")["distortion"]
    assert run.data.params["snapshot"] == built.status()["snapshot"]
    assert {
        "dataset",
        "splits",
        "feature_version",
        "code_version",
        "seed",
    } <= run.data.params.keys()
    assert (
        len(registry.client.get_metric_history(run.info.run_id, "family_by_fold/r2_ruffling")) == 5
    )
    text = (
        "SELECT 1 - avg((observed - predicted) ^ 2) / var_pop(observed) FROM predictions WHERE "
        "split = 'family' AND target = 'ruffling'"
    )
    assert built.sql(text).iloc[0, 0] == pytest.approx(
        run.data.metrics["family/r2_ruffling"], abs=1e-3
    )
    assert not [
        path
        for path in (built.layout.root / "mlflow").rglob("*")
        if path.suffix in (".pkl", ".pickle", ".pth")
    ]


def test_the_gate_force_and_rollback(lake):
    assert lake.train("distortion", model="neighbour")["version"] == 2
    assert (
        "held it back"
        in cli("promote", "distortion", "--lake", lake.layout.root, check=False).stderr
    )
    assert champion(lake) == 1
    assert lake.promote("distortion", 2, force=True).passes and champion(lake) == 2
    verdict = lake.promote("distortion", 1)
    assert (
        verdict.passes
        and verdict.evidence["family/challenger_loss"] < verdict.evidence["family/champion_loss"]
    )
    assert lake.rollback("distortion") == champion(lake) == 2
    tags = Registry(lake.layout).version("distortion", 2).tags
    assert (tags["decision"], tags["previous_champion"]) == ("forced", "1")
    lake.run()
    assert champion(lake) == 2  # a rollback stands


def test_an_alias_moved_in_mlflow_is_honoured(lake, archive):
    lake.train("function-2", model="trivial")
    assert "function-2 v1" in hemelake.predict(archive / "1x00.cif.gz", lake=lake).models[0]
    Registry(lake.layout).client.set_registered_model_alias("hemelake-function-2", "champion", "2")
    assert "function-2 v2" in hemelake.predict(archive / "1x00.cif.gz", lake=lake).models[0]
    assert lake.rollback("function-2") == 1


def test_new_entries_are_scored_before_the_refit_which_then_passes(lake, source):
    for family in range(20, 26):
        write_entry(source, family, 0)
    expected = hemelake.predict(source / "1x20.cif.gz", lake=lake).predicted_ruffling[0]
    lake.run(source)
    lake.refresh()
    live = lake.sql("FROM live_scores WHERE target = 'ruffling' ORDER BY heme_id")
    assert live.model_version.tolist() == [1] * 6 and live.is_new_sequence.all()
    assert live.predicted[0] == pytest.approx(expected, abs=1e-3)
    assert champion(lake) == 2


def test_a_refit_that_got_worse_is_held(lake):
    registry = Registry(lake.layout)
    root = lake.layout.root
    header = (root / "label_corrections.csv").read_text()
    swapped = lake.sql(
        "SELECT pdb_id, if(function = 'ET', 'OR', 'ET') FROM hemes WHERE function != 'OB'"
    ).to_numpy()
    (root / "label_corrections.csv").write_text(
        header + "".join(f"{entry},,,{function},\n" for entry, function in swapped)
    )
    lake.train("function-3")  # which applies the edits by itself
    assert (
        lake.sql("SELECT count(*) FROM labels WHERE function_rule = 'correction'").iloc[0, 0] == 24
    )
    (root / "label_corrections.csv").write_text(header)
    verdict = lake.promote("function-3", 2)
    assert not verdict.passes and "same recipe" in verdict.reason
    assert registry.version("function-3", 2).tags["decision"] == "held"

    # The first snapshot's data again: version 1 keeps its own predictions.
    lake.train("function-3")
    runs = lake.sql("SELECT DISTINCT run_id FROM predictions").run_id
    assert set(runs) == set(lake.models().run_id) and len(runs) == 5


def test_pruning_keeps_what_a_rollback_needs(lake):
    for seed in range(3):
        lake.train("function-2", model="trivial", seed=seed, splits=["random"])
    lake.promote("function-2", 3, force=True)
    done = cli("prune", "--keep", 1, "--keep-models", 1, "--lake", lake.layout.root)
    assert "Deleted 1 model" in done.stdout
    assert lake.models().query("task == 'function-2'").version.tolist() == [4, 3, 1]
    assert len(list(lake.layout.artifacts.rglob("card.json"))) == 5
    assert lake.rollback("function-2") == 1


def test_other_features_are_never_applied(lake, archive):
    card = next((lake.layout.root / "mlflow").rglob("card.json"))
    card.write_text(json.dumps(json.loads(card.read_text()) | {"feature_version": 0}))
    with pytest.raises(HemelakeError, match="version 0 of the features"):
        hemelake.predict(archive / "1x00.cif.gz", lake=lake)


def test_a_champions_lost_file_is_named(lake, archive):
    next(lake.layout.artifacts.rglob("model.npz")).unlink()
    with pytest.raises(HemelakeError, match="version 1 cannot be read"):
        hemelake.predict(archive / "1x00.cif.gz", lake=lake)


def test_one_lake_cannot_take_over_anothers_champions(lake, built, tmp_path, monkeypatch):
    monkeypatch.setenv("HEMELAKE_TRACKING_URI", lake.tracking_uri)
    assert Registry.to_write(built.layout).tasks()  # it shares that lake's history
    other = Layout(tmp_path / "other")
    other.remember(Origin())
    with pytest.raises(HemelakeError, match="another lake"):
        Lake(other.root).rollback("distortion")
    other.remember(Origin(SYNTHETIC))
    assert Lake(other.root).models().empty


def test_a_copy_works_alone_and_never_writes_to_the_original(lake, archive, tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in lake.layout.root.rglob("*")}

    expected = hemelake.predict(archive / "1x00.cif.gz", lake=lake)
    copy, before = Lake(shutil.copytree(lake.layout.root, tmp_path / "copy")), state()
    copy.train("function-2", model="trivial")
    assert state() == before
    shutil.rmtree(lake.layout.root)
    assert hemelake.predict(archive / "1x00.cif.gz", lake=copy).equals(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "forest"}, "no model 'forest'"),
        ({"dataset": "mine"}, "no dataset 'mine'"),
        ({"options": {"edge": 3}}, "no option 'edge'"),
    ],
)
def test_slips_are_named(arguments, message, built):
    with pytest.raises(HemelakeError, match=message):
        built.train("distortion", **arguments)
