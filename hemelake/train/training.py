"""Cross-validate a recipe beside its baselines, fit it, and register the result."""

from importlib.metadata import version as installed_version
from typing import cast

import numpy as np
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
from hemelake.train.plots import fit_figure
from hemelake.train.recipe import Recipe
from hemelake.train.registry import Registry, recipe_of
from hemelake.train.results import by_target, write_results
from hemelake.train.study import OutOfFold, Study
from hemelake.train.task import Regression
from hemelake.train.tracking import Run, tracked
from hemelake.train.trained import Card, Trained
from hemelake.train.uncertainty import Errors, score_intervals


def train(
    study: Study, registry: Registry, recipe: Recipe, splits: tuple[str, ...] = ()
) -> tuple[ModelVersion, bool]:
    """The version, and whether it is new. Nothing is trained if the recipe's last version is current."""
    model = recipe.new_model()
    task, snapshot = model.task, study.snapshot
    splits = tuple(split for split in SPLITS if split in (splits or task.splits))
    hemes = study.pool(recipe)
    columns = [
        "heme_id",
        "pdb_id",
        "function",
        "sequence_id",
        "is_scored",
        *SPLITS.values(),
        *MODES,
        *task.source_columns,
        *model.uses,
    ]
    hemes = hemes[list(dict.fromkeys(columns))]
    pockets = [snapshot.files[name] for name in snapshot.names("pocket_atoms")]
    key = digest(
        recipe.model_dump(), splits, model.code_version(), FEATURE_VERSION, pockets, hemes.to_csv()
    )
    last = next((each for each in registry.versions(task.name) if recipe_of(each) == recipe), None)
    if last and last.tags["training_key"] == key:
        return last, False

    splits = _possible_splits(study, recipe, splits)
    code_version = f"{installed_version('hemelake')}+{model.code_version()}"
    parameters = recipe.model_dump(exclude={"options"}) | recipe.options
    parameters |= {
        "splits": " ".join(splits),
        "feature_version": FEATURE_VERSION,
        "code_version": code_version,
        "n_training_hemes": len(hemes),
    }
    with tracked(registry, task.name, recipe.title, snapshot, parameters) as run:
        results, neighbours, trivial = (
            [study.cross_validate(each, split) for split in splits]
            for each in (recipe, recipe.with_model("neighbour"), recipe.with_model("trivial"))
        )
        for result, neighbour, floor in zip(results, neighbours, trivial, strict=True):
            _log_split(run, result.scorable(), {"neighbour": neighbour, "trivial": floor})
        errors = Errors.of(results, neighbours)
        if isinstance(task, Regression):
            run.log(
                {
                    f"coverage_{t}": share
                    for t, share in zip(task.targets, errors.coverage(), strict=True)
                    if np.isfinite(share)
                },
                f"{splits[-1]}/",
            )
        card = Card(
            recipe=recipe,
            snapshot=snapshot.id,
            feature_version=FEATURE_VERSION,
            code_version=code_version,
            is_synthetic=snapshot.layout.origin().is_synthetic,
            margins=errors.margins().tolist(),
            familiar_from=errors.familiar_from(),
            entries=[row["pdb_id"] for row in rows(snapshot, "SELECT pdb_id FROM entries")],
        )
        trained = Trained(
            card,
            study.fit(recipe),
            cast(Neighbour, study.fit(recipe.with_model("neighbour"))),
            hemes,
        )
        predictions = pd.concat(
            by_target(task, each.hemes[["heme_id", "fold"]], each.observed, each.predicted).assign(
                split=each.split
            )
            for each in results
        )
        write_results(
            snapshot.layout.root,
            "predictions",
            key,
            predictions.assign(run_id=run.id, model=recipe.model, dataset=recipe.dataset),
        )
        summary = "; ".join(filter(None, (_headline(each.scorable()) for each in results)))
        return registry.register(run, trained, {"training_key": key, "scores": summary}), True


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
