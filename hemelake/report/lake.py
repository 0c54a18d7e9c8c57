"""The page that `hemelake report` writes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from hemelake.features.geometry import Array
from hemelake.lake import overview
from hemelake.lake.changes import differences, tally
from hemelake.lake.layout import Layout
from hemelake.lake.query import frame, rows
from hemelake.lake.settings import has_store
from hemelake.lake.snapshots import Snapshot, history, open_snapshot
from hemelake.report.figures import distortion_by
from hemelake.report.page import write_page
from hemelake.train.papers.reproduction import reproduced
from hemelake.train.plots import fit_figure
from hemelake.train.registry import Registry, recipe_of
from hemelake.train.study import BASELINES
from hemelake.train.task import Task

_N_CHANGES = 30


def write_lake_report(layout: Layout, path: Path) -> None:
    snapshot = open_snapshot(layout)
    hemes = frame(
        snapshot,
        "FROM hemes JOIN dataset_members USING (heme_id) WHERE dataset = 'broad' AND is_scored",
    )
    changes = None
    if len(history(layout)) > 1 and (previous := open_snapshot(layout, "previous")).is_present:
        changes = differences(previous, snapshot)
    champions = list(_champions(snapshot)) if has_store(layout) else []
    write_page(
        path,
        "lake.html",
        status=overview.status(layout),
        functions=rows(
            snapshot,
            "SELECT function, count(*) AS hemes, count(DISTINCT cluster_100) AS sequences, "
            "count(DISTINCT family) AS families FROM hemes GROUP BY 1 ORDER BY 2 DESC, 1",
        ),
        funnels=rows(
            snapshot,
            "SELECT dataset, description AS step, n_hemes, n_entries FROM funnels ORDER BY "
            "dataset, funnels.step",
        ),
        changes=changes and changes[:_N_CHANGES],
        change_tally=None if changes is None else tally(changes),
        distortions={
            title: distortion_by(hemes, column)
            for title, column in (("heme type", "heme_type"), ("function", "function"))
            if len(hemes)
        },
        champions=champions,
        live=[row for champion in champions for row in _live_rows(snapshot, champion["task"])],
        experiments=reproduced(layout),
    )


def _arrays(task: Task, long: pd.DataFrame) -> tuple[Array, Array]:
    wide = long.pivot_table(["observed", "predicted"], "heme_id", "target")
    targets = list(task.targets)
    return wide.observed[targets].to_numpy(), wide.predicted[targets].to_numpy()


def _score_row(metrics: dict[str, float], split: str, name: str) -> dict[str, Any]:
    return {
        "folds": split,
        "n_hemes": metrics[f"{split}/n_hemes"],
        "score": name,
        "champion": metrics.get(f"{split}/{name}"),
        **{end: metrics.get(f"{split}_interval/{name}_{end}") for end in ("low", "high")},
        **{baseline: metrics.get(f"{split}_{baseline}/{name}") for baseline in BASELINES},
    }


def _champions(snapshot: Snapshot) -> Iterator[dict[str, Any]]:
    registry = Registry(snapshot.layout)
    for version in registry.champions():
        recipe = recipe_of(version)
        metrics = registry.client.get_run(str(version.run_id)).data.metrics
        task = recipe.load_task()
        predictions = frame(snapshot, "FROM predictions WHERE run_id = ?", [version.run_id])
        splits = [split for split in task.splits if f"{split}/n_hemes" in metrics]
        yield {
            "task": task,
            "version": version.version,
            "recipe": recipe.title,
            "tags": version.tags,
            "scores": [
                _score_row(metrics, split, name) for split in splits for name in task.headline
            ],
            "figures": [
                fit_figure(task, *_arrays(task, part), f"{split} folds")
                for split in splits
                if len(part := predictions[predictions.split == split])
            ],
        }


def _live_rows(snapshot: Snapshot, task: Task) -> Iterator[dict[str, Any]]:
    scores = frame(snapshot, "FROM live_scores WHERE task = ?", [task.name])
    for which, part in (("all", scores), ("new sequences", scores[scores.is_new_sequence])):
        if len(part):
            found = task.scores(*_arrays(task, part))
            yield from (
                {
                    "task": task.name,
                    "hemes": which,
                    "n_hemes": part.heme_id.nunique(),
                    "score": name,
                    "value": found.get(name),
                }
                for name in task.headline
            )
