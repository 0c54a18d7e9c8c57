"""The tables `hemes`, `dataset_members` and `funnels`."""

import math
from pathlib import Path
from typing import Any

import duckdb

from hemelake.errors import HemelakeError
from hemelake.etl.alignment import Aligner, without_tags
from hemelake.etl.clustering import components, cull
from hemelake.etl.hemes import hemes_table
from hemelake.etl.selections import Cull, Keep, Selection, selections
from hemelake.lake.folds import SPLITS, assign_folds
from hemelake.lake.parquet import as_table, read_table, write_table
from hemelake.lake.query import open_duckdb, read_only
from hemelake.lake.schema import TABLES
from hemelake.lake.settings import load_settings

Rows = list[dict[str, Any]]

_COLUMNS = [
    "heme_id",
    "pdb_id",
    "host_chain",
    "resolution",
    "sequence_id",
    "cluster_100",
    "cluster_30",
    "family",
]


def check_own_datasets(own: dict[str, str] | None) -> None:
    """On an empty table, so that a typing slip shows before any work is done."""
    with open_duckdb({"hemes": []}) as database:
        for name, selection in selections(own).items():
            for step in selection.steps:
                if isinstance(step, Keep):
                    _matching(database, name, step)


def build_datasets(root: Path) -> None:
    hemes = hemes_table(root)
    write_table(root, "hemes", hemes)
    everything = hemes.select(_COLUMNS).to_pylist()
    sequences = read_table(root, "sequences").to_pylist()
    bare = {row["sequence_id"]: without_tags(row["sequence"]) for row in sequences}
    cluster_90 = {bare[row["sequence_id"]]: bare[row["cluster_90"]] for row in sequences}

    members: Rows = []
    funnels: Rows = []
    with (
        open_duckdb({"hemes": [root / TABLES["hemes"].path]}) as database,
        Aligner(root / "work") as aligner,
    ):
        for name, selection in selections(load_settings(root).datasets).items():
            stages = [("all complete hemes", everything)]
            for step in selection.steps:
                left = stages[-1][1]
                if isinstance(step, Cull):
                    left = _one_chain_per_sequence(left)
                    if step.percent < 99:
                        ranked = [bare[row["sequence_id"]] for row in left]
                        kept = cull(ranked, step.percent / 100, cluster_90, aligner)
                        left = [row for row in left if bare[row["sequence_id"]] in kept]
                    stages.append((f"chains culled at {step.percent:g}% identity", left))
                else:
                    matching = _matching(database, name, step)
                    stages.append(
                        (step.description, [row for row in left if row["heme_id"] in matching])
                    )
            chosen = _with_folds(name, selection, stages[-1][1])
            if not selection.is_from_paper:
                stages.append(
                    (
                        "scored: one chain for each sequence",
                        [row for row in chosen if row["is_scored"]],
                    )
                )
            members += chosen
            funnels += [
                {
                    "dataset": name,
                    "step": step,
                    "description": description,
                    "n_hemes": len(left),
                    "n_entries": len({row["pdb_id"] for row in left}),
                }
                for step, (description, left) in enumerate(stages)
            ]
    write_table(root, "dataset_members", as_table("dataset_members", members))
    write_table(root, "funnels", as_table("funnels", funnels))


def _matching(database: duckdb.DuckDBPyConnection, name: str, step: Keep) -> set[str]:
    text = f"SELECT heme_id FROM hemes WHERE (\n{step.condition}\n)"
    try:
        return {heme_id for (heme_id,) in database.execute(read_only(text)).fetchall()}
    except (duckdb.Error, HemelakeError) as error:
        raise HemelakeError(
            f"params.yaml: the dataset {name!r} needs one SQL condition on `hemes`. {error}"
        ) from error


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
    rows: Rows = [
        row
        | {
            "dataset": name,
            "is_scored": row["heme_id"] in scored,
            "random_group": row["heme_id"]
            if selection.is_from_paper
            else linked[row["cluster_100"]],
        }
        for row in hemes
    ]
    for split, column in SPLITS.items():
        folds = assign_folds(
            [row[column] for row in rows], [row["is_scored"] for row in rows], seed=0
        )
        for row, fold in zip(rows, folds, strict=True):
            row[f"{split}_fold"] = fold
    return rows
