"""The live benchmark: champions are scored on new entries before anything trains on them."""

import numpy as np

from hemelake.console import say
from hemelake.errors import HemelakeError
from hemelake.lake.query import rows
from hemelake.train.registry import Registry, task_of
from hemelake.train.results import by_target, write_results
from hemelake.train.study import Study, applicable
from hemelake.train.tracking import tracked


def score_arrivals(study: Study, registry: Registry) -> list[str]:
    """Scores what a champion's lake lacked and no champion has scored, so a killed run loses nothing."""
    snapshot, summary = study.snapshot, []
    for version in registry.champions():
        if version.tags["snapshot"] == snapshot.id:
            continue
        try:
            trained = registry.load(version)
        except HemelakeError as error:
            say(f"No live scores for {task_of(version)}: {error}")
            continue
        task = trained.model.task
        everything = study.dataset("broad")
        hemes = applicable(task, everything)
        scored = [
            row["heme_id"]
            for row in rows(
                snapshot, "SELECT DISTINCT heme_id FROM live_scores WHERE task = ?", [task.name]
            )
        ]
        hemes = hemes[~hemes.pdb_id.isin(trained.card.entries) & ~hemes.heme_id.isin(scored)]
        if not len(hemes):
            continue
        observed, predicted = (
            task.observed(hemes),
            trained.predict_encoded(study.features(trained.card.recipe, hemes)),
        )
        known = everything.cluster_100[everything.sequence_id.isin(trained.hemes.sequence_id)]
        is_new = ~hemes.cluster_100.isin(known).to_numpy()
        parameters = {"task": task.name, "model_version": version.version}
        with tracked(
            registry, "live", f"{task.name} v{version.version}", snapshot, parameters
        ) as run:
            for prefix, chosen in (
                ("all/", np.ones(len(hemes), bool)),
                ("new_sequences/", is_new & hemes.is_scored.to_numpy()),
            ):
                if chosen.any():
                    run.log(
                        task.scores(observed[chosen], predicted[chosen])
                        | {"n_hemes": chosen.sum()},
                        prefix,
                    )
            table = by_target(
                task, hemes[["heme_id"]].assign(is_new_sequence=is_new), observed, predicted
            )
            write_results(
                snapshot.layout.root,
                "live_scores",
                run.id,
                table.assign(snapshot=snapshot.id, model_version=int(version.version)),
            )
        summary.append(f"{task.name} v{version.version} was scored on {len(hemes)} new hemes")
    return summary
