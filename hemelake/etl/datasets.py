"""The tables `hemes`, `dataset_members` and `funnels`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hemelake.etl.alignment import Aligner, without_tags
from hemelake.etl.clustering import components, cull
from hemelake.etl.conditions import matching_hemes
from hemelake.etl.hemes import hemes_table
from hemelake.etl.selections import Cull, Keep, Selection, selections
from hemelake.lake.folds import SPLITS, assign_folds
from hemelake.lake.parquet import as_table, read_table, write_table
from hemelake.lake.settings import load_settings

Rows = list[dict[str, Any]]

_COLUMNS = "heme_id pdb_id host_chain resolution sequence_id cluster_100 cluster_30 family".split()


def build_datasets(root: Path) -> None:
    hemes = hemes_table(root)
    write_table(root, "hemes", hemes)
    everything = hemes.select(_COLUMNS).to_pylist()
    members: Rows = []
    funnels: Rows = []
    with Aligner(root / "work") as aligner:
        culled = _culler(root, aligner)
        matching: dict[Keep, set[str]] = {}  # the papers' datasets share most of their steps
        for name, selection in selections(load_settings(root).datasets).items():
            left = everything
            funnel = [_counted("all complete hemes", left)]
            for step in selection.steps:
                if isinstance(step, Cull):
                    left = culled(left, step.percent)
                else:
                    if step not in matching:
                        matching[step] = matching_hemes(root, name, step)
                    left = [row for row in left if row["heme_id"] in matching[step]]
                funnel.append(_counted(step.description, left))
            left = _with_folds(name, selection, left)
            if not selection.is_from_paper:
                scored = [row for row in left if row["is_scored"]]
                funnel.append(_counted("scored: one chain for each sequence", scored))
            members += left
            funnels += [{"dataset": name, "step": i, **row} for i, row in enumerate(funnel)]
    write_table(root, "dataset_members", as_table("dataset_members", members))
    write_table(root, "funnels", as_table("funnels", funnels))


def _counted(description: str, hemes: Rows) -> dict[str, Any]:
    n_entries = len({row["pdb_id"] for row in hemes})
    return {"description": description, "n_hemes": len(hemes), "n_entries": n_entries}


def _culler(root: Path, aligner: Aligner) -> Callable[[Rows, float], Rows]:
    sequences = read_table(root, "sequences").to_pylist()
    bare = {row["sequence_id"]: without_tags(row["sequence"]) for row in sequences}
    cluster_90 = {bare[row["sequence_id"]]: bare[row["cluster_90"]] for row in sequences}
    related = aligner.related_pairs(cluster_90.values())

    def culled(hemes: Rows, percent: float) -> Rows:
        hemes = _one_chain_per_sequence(hemes)
        if percent >= 99:
            return hemes
        ranked = [bare[row["sequence_id"]] for row in hemes]
        kept = cull(ranked, percent / 100, cluster_90, related, aligner)
        return [row for row in hemes if bare[row["sequence_id"]] in kept]

    return culled


def _one_chain_per_sequence(hemes: Rows) -> Rows:
    """The hemes of each sequence's best-resolved chain, best first."""
    ranked = sorted(
        hemes, key=lambda row: (row["resolution"] or math.inf, row["pdb_id"], row["host_chain"])
    )
    best: dict[str, tuple[str, str]] = {}
    return [
        row
        for row in ranked
        if best.setdefault(row["cluster_100"], chain := (row["pdb_id"], row["host_chain"])) == chain
    ]


def _with_folds(name: str, selection: Selection, hemes: Rows) -> Rows:
    scored = {row["heme_id"] for row in _one_chain_per_sequence(hemes)}
    in_entry: dict[str, str] = {}
    links = [
        (row["cluster_100"], in_entry.setdefault(row["pdb_id"], row["cluster_100"]))
        for row in hemes
    ]
    linked = components(sorted({row["cluster_100"] for row in hemes}), links)
    rows: Rows = [row | {"dataset": name, "is_scored": row["heme_id"] in scored} for row in hemes]
    for row in rows:
        row["random_group"] = (
            row["heme_id"] if selection.is_from_paper else linked[row["cluster_100"]]
        )
    for split, column in SPLITS.items():
        folds = assign_folds(
            [row[column] for row in rows], [row["is_scored"] for row in rows], seed=0
        )
        for row, fold in zip(rows, folds, strict=True):
            row[f"{split}_fold"] = fold
    return rows
