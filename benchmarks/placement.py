"""What `--heme-from` costs: hemes of one fold, placed from a relative, beside their true frames."""

from pathlib import Path

import numpy as np
import pandas as pd

from hemelake.analysis.inputs import read_extraction
from hemelake.analysis.placement import read_placed_sites
from hemelake.errors import StructureError
from hemelake.etl.ids import entry_id, structure_files
from hemelake.lake.layout import Layout
from hemelake.lake.pockets import read_pockets
from hemelake.lake.snapshots import open_snapshot
from hemelake.train.model import Examples
from hemelake.train.recipe import Recipe
from hemelake.train.study import Study


def main(corpus: Path, lake: Path) -> None:
    """Single-heme entries; the template is the best-resolved other protein of the 90% or 30% cluster."""
    study = Study(open_snapshot(Layout.at(lake)))
    paths = {entry_id(path): path for path in structure_files(corpus / "archive")}
    hemes = study.dataset("broad")
    single = (
        hemes[hemes.groupby(["pdb_id", "host_chain"]).heme_id.transform("size") == 1]
        .query("is_scored")
        .sort_values("resolution")
    )
    pockets = {}
    for heme in single.itertuples():
        for level, finer in (("cluster_90", "cluster_100"), ("cluster_30", "cluster_90")):
            relatives = single.pdb_id[
                (single[level] == getattr(heme, level))
                & (single[finer] != getattr(heme, finer))
                & (single.pdb_id != heme.pdb_id)
            ]
            if len(relatives):
                template = read_extraction(paths[relatives.iloc[0]], "template")
                try:
                    sites = read_placed_sites(template, paths[heme.pdb_id], "model")
                except StructureError:
                    sites = []
                pockets[level, heme.heme_id] = next(
                    (site.pocket for site in sites if site.row["chain"] == heme.host_chain), None
                )
    true = dict(read_pockets(study.snapshot, single.pdb_id.tolist(), single.heme_id.tolist()))
    for recipe in (Recipe(task="distortion"), Recipe(task="function-3")):
        rows = []
        for training, _, test in study.folds(recipe, "random"):
            model = recipe.new_model()
            examples = Examples(
                study.features(recipe, training),
                model.task.observed(training),
                training.reset_index(drop=True),
            )
            model.fit(examples, examples)
            observed = dict(zip(test.heme_id, model.task.observed(test), strict=True))
            keys = [
                key for key, pocket in pockets.items() if key[1] in observed and pocket is not None
            ]
            for frame, chosen in (
                ("placed", [pockets[key] for key in keys]),
                ("true", [true[key[1]] for key in keys]),
            ):
                predicted = model.predict(np.array([model.encode(pocket) for pocket in chosen]))
                rows += [
                    (key[0], frame, observed[key[1]], each)
                    for key, each in zip(keys, predicted, strict=True)
                ]
        for (level, frame), part in pd.DataFrame(rows).groupby([0, 1]):
            observed, predicted = np.stack(part[2]), np.stack(part[3])
            # A relative's heme may lie the other way up, which turns signs over, so sizes are compared too.
            scores = [
                model.task.scores(*pair)
                for pair in ((observed, predicted), (np.abs(observed), np.abs(predicted)))
            ]
            print(
                recipe.task,
                level,
                frame,
                len(part),
                {name: [round(each[name], 2) for each in scores] for name in model.task.headline},
            )
    print(f"refused: {sum(pocket is None for pocket in pockets.values())} of {len(pockets)}")
