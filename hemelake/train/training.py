"""Cross-validate a recipe beside its baselines, fit it, and register the result."""

from importlib.metadata import version as installed_version
from typing import cast

import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from hemelake.console import say
from hemelake.errors import TooLittleDataError
from hemelake.features import FEATURE_VERSION
from hemelake.features.distortion import MODES
from hemelake.lake.files import digest
from hemelake.lake.folds import SPLITS
from hemelake.lake.query import rows
from hemelake.train.models.neighbour import Neighbour
from hemelake.train.out_of_fold import OutOfFold
from hemelake.train.plots import fit_figure
from hemelake.train.recipe import Recipe
from hemelake.train.registry import Registry, recipe_of
from hemelake.train.results import by_target, write_results
from hemelake.train.study import BASELINES, Study
from hemelake.train.task import Regression
from hemelake.train.tracking import Run, tracked
from hemelake.train.trained import Card, Trained
from hemelake.train.uncertainty import Errors, score_intervals

_KEPT_WITH_A_MODEL = ["heme_id", "pdb_id", "function", "sequence_id", "is_scored", *SPLITS.values()]


def train(
    study: Study, registry: Registry, recipe: Recipe, splits: tuple[str, ...] = ()
) -> tuple[ModelVersion, bool]:
    """The version, and whether it is new. Nothing is trained if the recipe's last version is current."""
    model = recipe.new_model()
    task, snapshot = model.task, study.snapshot
    splits = tuple(split for split in SPLITS if split in (splits or task.splits))
    columns = [*_KEPT_WITH_A_MODEL, *MODES, *task.source_columns, *model.uses]
    hemes = study.pool(recipe)[list(dict.fromkeys(columns))]
    pockets = [snapshot.files[name] for name in snapshot.names("pocket_atoms")]
    key = digest(
        recipe.model_dump(), splits, model.code_version(), FEATURE_VERSION, pockets, hemes.to_csv()
    )
    last = next((each for each in registry.versions(task.name) if recipe_of(each) == recipe), None)
    if last and last.tags["training_key"] == key:
        return last, False

    splits = _possible_splits(study, recipe, splits)
    parameters = {
        **recipe.model_dump(exclude={"options"}),
        **recipe.options,
        "splits": " ".join(splits),
        "feature_version": FEATURE_VERSION,
        "code_version": _code_version(recipe),
        "n_training_hemes": len(hemes),
    }
    with tracked(registry, task.name, recipe.title, snapshot, parameters) as run:
        run.log_dataset(recipe.dataset, snapshot)
        results, errors = _cross_validated(study, recipe, splits, run)
        trained = _fitted(study, recipe, hemes, errors)
        # Named so that a killed run's file is replaced, and no registered version's is.
        name = digest(key, last and last.run_id)
        predictions = pd.concat(map(_predictions, results))
        predictions = predictions.assign(run_id=run.id, model=recipe.model, dataset=recipe.dataset)
        write_results(snapshot.layout.root, "predictions", name, predictions)
        summary = "; ".join(filter(None, (_headline(each.scorable()) for each in results)))
        return registry.register(run, trained, {"training_key": key, "scores": summary}), True


def _code_version(recipe: Recipe) -> str:
    return f"{installed_version('hemelake')}+{recipe.new_model().code_version()}"


def _cross_validated(
    study: Study, recipe: Recipe, splits: tuple[str, ...], run: Run
) -> tuple[list[OutOfFold], Errors]:
    results, neighbours = [], []
    for split in splits:
        results.append(study.cross_validate(recipe, split))
        baselines = {
            name: study.cross_validate(recipe.with_model(name), split) for name in BASELINES
        }
        neighbours.append(baselines["neighbour"])
        _log_split(run, results[-1].scorable(), baselines)
    errors, task = Errors.of(results, neighbours), recipe.load_task()
    if isinstance(task, Regression):
        coverage = pd.Series(errors.coverage(), task.targets).dropna()
        run.log(coverage.to_dict(), f"{splits[-1]}/coverage_")
    return results, errors


def _fitted(study: Study, recipe: Recipe, hemes: pd.DataFrame, errors: Errors) -> Trained:
    snapshot = study.snapshot
    card = Card(
        recipe=recipe,
        snapshot=snapshot.id,
        feature_version=FEATURE_VERSION,
        code_version=_code_version(recipe),
        is_synthetic=snapshot.layout.origin().is_synthetic,
        margins=errors.margins().tolist(),
        familiar_from=errors.familiar_from(),
        entries=[row["pdb_id"] for row in rows(snapshot, "SELECT pdb_id FROM entries")],
    )
    neighbour = cast(Neighbour, study.fit(recipe.with_model("neighbour")))
    return Trained(card, study.fit(recipe), neighbour, hemes)


def _predictions(result: OutOfFold) -> pd.DataFrame:
    hemes = result.hemes[["heme_id", "fold"]].assign(split=result.split)
    return by_target(result.task, hemes, result.observed, result.predicted)


def _possible_splits(study: Study, recipe: Recipe, splits: tuple[str, ...]) -> tuple[str, ...]:
    faults = {}
    for split in splits:
        try:
            study.folds(recipe, split)
        except TooLittleDataError as error:
            faults[split] = error
    if len(faults) == len(splits):
        raise faults[splits[0]]
    for split, fault in faults.items():
        say(f"{recipe.task}: no {split} folds: {fault}.")
    return tuple(split for split in splits if split not in faults)


def _log_split(run: Run, result: OutOfFold, baselines: dict[str, OutOfFold]) -> None:
    if not len(result.hemes):
        return
    task, split = result.task, result.split
    run.log(result.scores() | {"n_hemes": len(result.hemes)}, f"{split}/")
    intervals = score_intervals(result).filter(task.headline, axis=0)
    run.log(
        {f"{name}_{end}": value for end in intervals for name, value in intervals[end].items()},
        f"{split}_interval/",
    )
    for fold, part in result.by_fold().items():
        run.log(part.headline(), f"{split}_by_fold/", step=fold)
    for name, baseline in baselines.items():
        run.log(baseline.among(result).headline(), f"{split}_{name}/")
    figure = fit_figure(task, result.observed, result.predicted, f"{task.name}, {split} folds")
    run.client.log_figure(run.id, figure, f"plots/{split}.png")


def _headline(result: OutOfFold) -> str:
    task, scores = result.task, result.headline()
    if isinstance(task, Regression):
        return f"{result.split} R² " + "/".join(f"{value:.2f}" for value in scores.values())
    return f"{result.split} {task.headline[0]} {scores[task.headline[0]]:.3f}" if scores else ""
