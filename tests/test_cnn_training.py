from dataclasses import replace

import pandas as pd
import pytest
import torch

import hemelake
from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.features.voxels import voxelize
from hemelake.lake.snapshots import open_snapshot
from hemelake.train import VoxelDataset
from hemelake.train.fold_jobs import run_here
from hemelake.train.model import Examples
from hemelake.train.recipe import Recipe
from hemelake.train.study import Study
from tests.support import cli, measured
from tests.test_models import SMALL_CNN


def test_interrupted_training_keeps_its_finished_folds(lake):
    asked = []

    def interrupted(folds):
        asked.append(len(folds))
        yield from run_here(folds[:3])
        if len(folds) > 3:
            raise KeyboardInterrupt

    study = Study(open_snapshot(lake.layout), interrupted)
    with pytest.raises(KeyboardInterrupt):
        study.cross_validate(SMALL_CNN, "random")
    study.cross_validate(SMALL_CNN, "random")
    assert asked == [5, 2]


def test_the_cnn_learns_with_a_last_batch_of_one(study):
    recipe = Recipe(task="function-3", model="cnn", options={"epochs": 150, "edge": 6})
    hemes, model = study.pool(recipe)[:33], recipe.new_model()
    examples = Examples(study.features(recipe, hemes), model.task.observed(hemes), hemes)
    model.fit(examples, examples)
    restored = replace(recipe.new_model(), state=model.state)
    assert (
        model.task.loss(examples.targets, restored.predict(examples.features)).mean() < 0.55
    )  # chance is 0.67


def test_the_torch_dataset_serves_the_shards_by_fold(built):
    training, test = (VoxelDataset(built, edge=17, folds=folds) for folds in ([1, 2, 3, 4], [0]))
    assert len(training) + len(test) == 36 and not set(training.hemes.family) & set(
        test.hemes.family
    )
    name = test.hemes.pdb_id[0]
    entry = synthetic_entry(int(name[2:]), int(name[0]) - 1)
    pocket = measured(entry.mmcif()).pockets[0].protein()
    grid, targets = test[0]
    assert torch.equal(grid, torch.tensor(voxelize(pocket.xyz, pocket.element, 17)).float())
    assert targets.tolist() == pytest.approx(entry.amplitudes, abs=0.003)
    assert test.scores(test.targets + 0.1)["rmse_ruffling"] == pytest.approx(0.1, abs=1e-4)


def test_discarding_empties_the_rim_or_the_core(built):
    recipe, study = Recipe(task="function-2", model="cnn"), Study(open_snapshot(built.layout))
    model, features = recipe.new_model(), study.features(recipe, study.pool(recipe)[:1])
    model.predict = lambda packed: pd.DataFrame(
        [[sum(int(byte).bit_count() for byte in packed.ravel())]]
    ).to_numpy()
    results = model.test_results(features)
    outside, inside = (results[side][0, :, 0] for side in ("outside", "inside"))
    assert outside[0] == inside[0] > 0 and outside[11] == 0
    assert (outside[1:] + inside[:0:-1]).tolist() == pytest.approx([inside[0]] * 11)


def test_the_cnn_is_trained_registered_and_applied(lake, archive):
    cli(
        "train",
        "function-2",
        "--model",
        "cnn",
        "--epochs",
        1,
        "--option",
        "edge=6",
        "--split",
        "random",
        "--device",
        "cpu",
        "--lake",
        lake.layout.root,
    )
    lake.promote("function-2", force=True)
    assert 0 < hemelake.predict(archive / "1x00.cif.gz", lake=lake).probability_ob_2[0] < 1
