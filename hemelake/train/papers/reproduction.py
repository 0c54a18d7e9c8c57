"""Run experiments, and keep their tables in MLflow and in the lake."""

import json
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hemelake.console import printable, say
from hemelake.errors import HemelakeError, TooLittleDataError
from hemelake.features import FEATURE_VERSION
from hemelake.lake.files import write_text
from hemelake.lake.layout import Layout
from hemelake.train.papers.catalogue import EXPERIMENTS
from hemelake.train.papers.experiment import Arm, Experiment, Results, Tables
from hemelake.train.store import Store
from hemelake.train.study import Study
from hemelake.train.tracking import Run, tracked

QUICK_EPOCHS = 3
_FULL_EPOCHS = 300
_FOLDER = "results/papers"


def chosen(names: Sequence[str]) -> list[Experiment]:
    """A name also stands for every experiment that starts with it: `cavity`, `function`."""

    def matching(name: str) -> list[Experiment]:
        exact = [each for each in EXPERIMENTS if each.name == name]
        if found := exact or [each for each in EXPERIMENTS if each.name.startswith(f"{name}-")]:
            return found
        raise HemelakeError(
            f"There is no experiment {name!r}. `hemelake reproduce --list` names them."
        )

    return (
        list({each.name: each for name in names for each in matching(name)}.values()) or EXPERIMENTS
    )


def reproduce(
    study: Study,
    store: Store,
    experiments: list[Experiment],
    epochs: int | None,
    show: Callable[[str], None],
) -> None:
    arms = {each.name: [_shortened(arm, epochs) for arm in each.arms] for each in experiments}
    _forecast(study, [arm for each in arms.values() for arm in each])
    for experiment in experiments:
        own_epochs = epochs if experiment.arms else None
        text = _run(study, store, replace(experiment, arms=arms[experiment.name]), own_epochs)
        show(printable(text) + "\n")


def _run(study: Study, store: Store, experiment: Experiment, epochs: int | None) -> str:
    length, title = "full length", experiment.name
    if epochs:
        length = f"quick, {epochs} epochs" if epochs == QUICK_EPOCHS else f"{epochs} epochs"
        title += f" ({length})"
    parameters = {
        "length": length,
        "feature_version": FEATURE_VERSION,
        "recipes": "; ".join(arm.recipe.title for arm in experiment.arms) or None,
    }
    with tracked(store, "papers", title, study.snapshot, parameters) as run:
        tables, notes = _tables_and_notes(study, experiment, run)
        parts = [f"== {experiment.name}: {experiment.title} [{length}]", *notes]
        record = {
            "name": experiment.name,
            "title": experiment.title,
            "length": length,
            "snapshot": study.snapshot.id,
            "notes": notes,
            "tables": {
                name: json.loads(table.to_json(orient="split", index=False, double_precision=3))
                for name, table in tables.items()
            },
        }
        for name, table in tables.items():
            parts.append(f"{name}\n{table.round(3).to_string(index=False, na_rep='')}")
        run.client.log_text(run.id, text := "\n\n".join(parts), "results.txt")
        run.client.log_dict(run.id, record, "results.json")
        # A short run never takes the place of a longer one.
        file_name = f"{experiment.name}.{epochs or _FULL_EPOCHS:05d}.json"
        write_text(store.layout.root / _FOLDER / file_name, json.dumps(record))
    return text


def _tables_and_notes(study: Study, experiment: Experiment, run: Run) -> tuple[Tables, list[str]]:
    results: Results = []
    tables, notes = {}, []
    for arm in experiment.arms:
        try:
            result = study.cross_validate(arm.recipe, arm.split)
        except TooLittleDataError as error:
            notes.append(f"Too few samples for {arm.label}: {error}.")
            continue
        results.append((arm, result))
        prefix = re.sub(r"[^\w.]+", "_", f"{arm.recipe.task.rpartition(':')[2]} {arm.label}")
        run.log(result.scorable().headline(), f"{prefix}/")
    try:
        tables = experiment.survey(study) if experiment.survey else {}
    except TooLittleDataError as error:
        notes.append(f"Too few samples: {error}.")
    for analysis in experiment.analyses if results else ():
        tables |= analysis(results)
    return tables, notes


def reproduced(layout: Layout) -> list[dict[str, Any]]:
    """The longest run of each experiment that has been run."""
    paths = (sorted((layout.root / _FOLDER).glob(f"{each.name}.*.json")) for each in EXPERIMENTS)
    return [json.loads(found[-1].read_bytes()) for found in paths if found]


def _shortened(arm: Arm, epochs: int | None) -> Arm:
    if arm.recipe.model != "cnn" or not epochs:
        return arm
    return arm._replace(
        recipe=arm.recipe.model_copy(
            update={"options": arm.recipe.options | {"epochs": str(epochs)}}
        )
    )


def _forecast(study: Study, arms: list[Arm]) -> None:
    pending: dict[str, float] = {}
    for arm in arms:
        if arm.recipe.model != "cnn":
            continue
        model: Any = arm.recipe.new_model()
        with suppress(TooLittleDataError):
            for fold in study.pending(arm.recipe, arm.split):
                pending[fold.key()] = model.work(
                    len(fold.training.targets), len(fold.test_features)
                )
    if work := sum(pending.values()):
        from hemelake.train.cnn.training import seconds_per_voxel

        minutes = math.ceil(work * seconds_per_voxel() / 60)
        say(
            f"{len(pending)} folds to train: up to about {minutes} min here. Finished folds "
            "are kept if you stop."
        )
    else:
        say("No CNN is left to train, so this takes a few minutes at most.")
