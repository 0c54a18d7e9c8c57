"""Run experiments, and keep their tables in MLflow and in the lake."""

import json
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from hemelake.console import printable, say
from hemelake.errors import HemelakeError, TooLittleDataError
from hemelake.features import FEATURE_VERSION
from hemelake.lake.files import write_text
from hemelake.lake.layout import Layout
from hemelake.train.papers.catalogue import EXPERIMENTS
from hemelake.train.papers.experiment import Arm, Experiment, Results
from hemelake.train.store import Store
from hemelake.train.study import Study
from hemelake.train.tracking import tracked

QUICK_EPOCHS = 3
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
        is_short = bool(epochs and experiment.arms)
        length = (
            f"{'quick, ' * (epochs == QUICK_EPOCHS)}{epochs} epochs" if is_short else "full length"
        )
        parameters = {
            "length": length,
            "feature_version": FEATURE_VERSION,
            "recipes": "; ".join(arm.recipe.title for arm in arms[experiment.name]) or None,
        }
        with tracked(
            store, "papers", experiment.name + f" ({length})" * is_short, study.snapshot, parameters
        ) as run:
            results: Results = []
            tables, notes = {}, []
            for arm in arms[experiment.name]:
                try:
                    results.append((arm, study.cross_validate(arm.recipe, arm.split)))
                    run.log(
                        results[-1][1].scorable().headline(),
                        re.sub(r"[^\w.]+", "_", f"{arm.recipe.task.rpartition(':')[2]} {arm.label}")
                        + "/",
                    )
                except TooLittleDataError as error:
                    notes.append(f"Too few samples for {arm.label}: {error}.")
            try:
                tables = experiment.survey(study) if experiment.survey else {}
            except TooLittleDataError as error:
                notes.append(f"Too few samples: {error}.")
            for analysis in experiment.analyses if results else ():
                tables |= analysis(results)
            record = {
                "name": experiment.name,
                "title": experiment.title,
                "length": length,
                "snapshot": study.snapshot.id,
                "notes": notes,
            }
            text = "\n\n".join(
                [
                    f"== {experiment.name}: {experiment.title} [{length}]",
                    *notes,
                    *(
                        f"{name}\n{table.round(3).to_string(index=False, na_rep='')}"
                        for name, table in tables.items()
                    ),
                ]
            )
            stored = record | {
                "tables": {
                    name: json.loads(table.to_json(orient="split", index=False, double_precision=3))
                    for name, table in tables.items()
                }
            }
            run.client.log_text(run.id, text, "results.txt")
            run.client.log_dict(run.id, stored, "results.json")
            # A short run never takes the place of a longer one.
            write_text(
                study.snapshot.layout.root
                / _FOLDER
                / f"{experiment.name}.{epochs if is_short else 300:05d}.json",
                json.dumps(stored),
            )
        show(printable(text) + "\n")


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
    pending: dict[str, tuple[Any, int, int]] = {}
    for arm in arms:
        with suppress(TooLittleDataError):
            pending |= {
                fold.key(): (
                    fold.recipe.new_model(),
                    len(fold.training.targets),
                    len(fold.test_features),
                )
                for fold in study.pending(arm.recipe, arm.split)
            }
    work = sum(
        model.work(n_training, n_test)
        for model, n_training, n_test in pending.values()
        if hasattr(model, "work")
    )
    if work:
        from hemelake.train.cnn.training import seconds_per_voxel

        minutes = math.ceil(work * seconds_per_voxel() / 60)
        say(
            f"{len(pending)} folds to train: up to about {minutes} min here. Finished folds "
            "are kept if you stop."
        )
    else:
        say("No CNN is left to train, so this takes a few minutes at most.")
