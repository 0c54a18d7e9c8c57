"""Models learn what is there, and nothing leaks."""

from dataclasses import replace

import gemmi
import numpy as np
import pytest

from hemelake.analysis.prediction import load_champions
from hemelake.errors import TooLittleDataError
from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.features import FEATURE_VERSION
from hemelake.features.distortion import mode_operations
from hemelake.features.skeleton import OPERATIONS
from hemelake.train.recipe import Recipe
from hemelake.train.task import Labels
from hemelake.train.uncertainty import Errors
from tests.support import heme_of, measured, needs_torch

DISTORTION = Recipe(task="distortion")
SMALL_CNN = Recipe(task="function-3", model="cnn", options={"epochs": 2, "edge": 8})


@pytest.fixture(scope="module")
def champion(built):
    return load_champions(built.layout)["distortion v1"]


def test_the_kernel_beats_its_baselines_on_unseen_families(study):
    kernel, neighbour, trivial = (
        study.cross_validate(DISTORTION.with_model(name), "family").scores()["r2_ruffling"]
        for name in ("kernel", "neighbour", "trivial")
    )
    assert kernel > 0.8 and kernel > neighbour and trivial < 0


@pytest.mark.parametrize(
    ("task", "score", "ceiling"),
    [("distortion", "r2_ruffling", 0.2), ("function-3", "accuracy", 0.55)],
)
def test_shuffled_labels_score_at_chance(task, score, ceiling, study):
    recipe, hemes = Recipe(task=task), study.dataset("broad")
    assert study.cross_validate(recipe, "random").scores()[score] > 0.8
    columns = list(recipe.load_task().source_columns)
    hemes[columns] = hemes[columns].sample(frac=1, random_state=0).set_axis(hemes.index)
    assert study.cross_validate(recipe, "random").scores()[score] < ceiling


@needs_torch
@pytest.mark.parametrize(
    ("split", "column"),
    [("random", "cluster_100"), ("cluster", "cluster_30"), ("family", "family")],
)
def test_folds_are_the_stored_ones_and_keep_groups_apart(split, column, study):
    for training, validation, test in study.folds(SMALL_CNN, split):
        assert (test.fold == test[f"{split}_fold"]).all()
        assert len(validation) and not set(test[column]) & {*training[column], *validation[column]}


def test_extra_hemes_never_share_a_family_with_the_test_fold(study):
    broad = study.dataset("broad")
    study._datasets["part"] = broad[broad.pdb_id < "3"]
    for training, _, test in study.folds(
        Recipe(task="distortion", dataset="part", extra_dataset="broad"), "family"
    ):
        assert (training.pdb_id > "3").any() and not set(training.family) & set(test.family)


@pytest.mark.parametrize("move", ["pucker", "iron", "all others"])
def test_moving_heme_atoms_within_a_fixed_frame_changes_no_prediction(move, champion):
    structure = synthetic_entry(2, 7).structure
    before = measured(structure)
    normal, random = before.frames[0].axes[2], np.random.default_rng(0)
    for atom in heme_of(structure):
        is_meso = atom.name in ("CHA", "CHB", "CHC", "CHD")
        shift = {
            "pucker": normal * 0.2 * is_meso * (1 if atom.name in ("CHA", "CHC") else -1),
            "iron": normal * 1.2 * (atom.name == "FE"),  # far enough to lose a ligand
            "all others": random.normal(0, 0.12, 3) * (not is_meso),
        }[move]
        atom.pos += gemmi.Position(*shift)
    after = measured(structure)
    assert (
        max(
            abs(after.hemes[0][mode] - before.hemes[0][mode])
            for mode in ("saddling", "ruffling", "doming")
        )
        > 0.05
    )
    assert move != "iron" or after.hemes[0]["axial_ligands"] != before.hemes[0]["axial_ligands"]
    np.testing.assert_allclose(
        champion.predict(after.pockets), champion.predict(before.pockets), atol=2e-3
    )


def test_a_neighbouring_heme_is_not_seen_either(champion):
    pocket = measured(synthetic_entry(2, 7).mmcif()).pockets[0]
    other = replace(pocket[:9], kind=np.full(9, 3, np.uint8), xyz=pocket.xyz[:9] / 2)
    np.testing.assert_array_equal(
        champion.predict([pocket.joined([pocket, other])]), champion.predict([pocket])
    )


def test_predictions_turn_with_the_pocket(champion):
    pocket = measured(synthetic_entry(30).mmcif()).pockets[0]
    predicted = champion.predict(
        [replace(pocket, xyz=(pocket.xyz @ each).astype(np.float32)) for each in OPERATIONS]
    )
    np.testing.assert_allclose(predicted, mode_operations() @ predicted[0], atol=2e-3)


@needs_torch
def test_features_change_only_with_their_version():
    """If this fails, registered models would get other inputs: raise FEATURE_VERSION."""
    pocket = measured(synthetic_entry(2).mmcif()).pockets[0]
    recipes = [
        DISTORTION,
        Recipe(task="function-3"),
        DISTORTION.with_model("neighbour"),
        DISTORTION.with_model("cnn"),
    ]
    encoded = [recipe.new_model().encode(pocket).ravel().astype(float) for recipe in recipes]
    fingerprints = [float(each @ np.linspace(0, 1, len(each))) for each in encoded]
    assert fingerprints == pytest.approx(
        {1: [157.07, 168.06, 220.77, 1802.02]}[FEATURE_VERSION], rel=1e-3
    )


def test_intervals_cover_nine_in_ten_and_widen_for_strangers():
    random = np.random.default_rng(0)
    similarity = random.random(3000)
    errors = Errors(
        np.abs(random.normal(0, 1.2 - similarity))[:, None],
        similarity,
        similarity < 0.6,
        random.integers(30, size=3000),
    )
    assert errors.coverage() == pytest.approx([0.9], abs=0.01)
    assert errors.margins()[0] > 2 * errors.margins()[1]


def test_scores_of_labels():
    task = Labels("test", ("OB", "OR"))
    scores = task.scores(
        np.array([[1, 0], [1, 1], [0, 1], [0, 1]]),
        np.array([[0.9, 0.1], [0.8, 0.2], [0.1, 0.7], [0.1, 0.2]]),
    )
    assert [
        scores[name] for name in ("accuracy", "recall_OR", "precision_OB", "balanced_accuracy")
    ] == [0.5] * 4


def test_too_little_data_says_why(study):
    with pytest.raises(TooLittleDataError, match="0 distinct hemes"):
        study.cross_validate(Recipe(task="distortion", dataset="distortion-paper"), "random")
