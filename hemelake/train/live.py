"""The live benchmark: champions are scored on new entries before anything trains on them."""

import pandas as pd

from hemelake.console import say
from hemelake.errors import HemelakeError
from hemelake.lake.query import frame
from hemelake.train.registry import Registry, task_of
from hemelake.train.results import by_target, write_results
from hemelake.train.study import Study, applicable
from hemelake.train.tracking import tracked
from hemelake.train.trained import Trained


def score_arrivals(study: Study, registry: Registry) -> list[str]:
    """Scores what a champion's lake lacked and no champion has scored, so a killed run loses nothing."""
    summary = []
    for version in registry.champions():
        if version.tags["snapshot"] == study.snapshot.id:
            continue
        try:
            trained = registry.load(version)
        except HemelakeError as error:
            say(f"No live scores for {task_of(version)}: {error}")
            continue
        if len(hemes := _arrivals(study, trained)):
            _score(study, registry, trained, int(version.version), hemes)
            summary.append(
                f"{task_of(version)} v{version.version} was scored on {len(hemes)} new hemes."
            )
    return summary


def _arrivals(study: Study, trained: Trained) -> pd.DataFrame:
    task, everything = trained.model.task, study.dataset("broad")
    scored = frame(study.snapshot, "SELECT heme_id FROM live_scores WHERE task = ?", [task.name])
    hemes = applicable(task, everything)
    hemes = hemes[~hemes.pdb_id.isin(trained.card.entries) & ~hemes.heme_id.isin(scored.heme_id)]
    known = everything.cluster_100[everything.sequence_id.isin(trained.hemes.sequence_id)]
    return hemes.assign(is_new_sequence=~hemes.cluster_100.isin(known))


def _score(
    study: Study, registry: Registry, trained: Trained, version: int, hemes: pd.DataFrame
) -> None:
    task, snapshot = trained.model.task, study.snapshot
    observed = task.observed(hemes)
    predicted = trained.model.answers(study.features(trained.card.recipe, hemes))
    parameters = {"task": task.name, "model_version": version}
    with tracked(registry, "live", f"{task.name} v{version}", snapshot, parameters) as run:
        run.log(task.scores(observed, predicted) | {"n_hemes": len(hemes)}, "all/")
        if (new := (hemes.is_new_sequence & hemes.is_scored).to_numpy()).any():
            scores = task.scores(observed[new], predicted[new])
            run.log(scores | {"n_hemes": new.sum()}, "new_sequences/")
        table = by_target(task, hemes[["heme_id", "is_new_sequence"]], observed, predicted)
        table = table.assign(snapshot=snapshot.id, model_version=version)
        write_results(snapshot.layout.root, "live_scores", run.id, table)
