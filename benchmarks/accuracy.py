"""The default model's scores over three seeds, and what each of its terms adds. Every run goes to MLflow."""

from pathlib import Path

import pandas as pd
from mlflow import MlflowClient

from hemelake import Lake
from hemelake.train.blocks import CHEMISTRY, MECHANICS

_SCORED_ON = [
    ("distortion", "distortion-paper"),
    ("function-3", "broad"),
    ("function-3", "function-paper"),
    ("function-2", "broad"),
]


def main(corpus: Path, path: Path) -> None:
    lake = Lake(path)
    client = MlflowClient(lake.tracking_uri)

    def metrics(task: str, dataset: str, **settings: object) -> pd.Series:
        run = lake.train(
            task, dataset=dataset, extra_dataset=None if dataset == "broad" else "broad", **settings
        )
        found = pd.Series(client.get_run(run["run_id"]).data.metrics).sort_index()
        return found.filter(
            regex=r"/(r2_|accuracy($|_low|_high)|balanced|recall|coverage|n_hemes)"
        ).filter(regex="^(?!.*by_fold)")

    for task, dataset in _SCORED_ON:
        seeds = pd.DataFrame([metrics(task, dataset, seed=seed) for seed in range(3)])
        print(
            f"\n{task} on {dataset}\n{seeds.agg(['mean', 'min', 'max']).T.round(3).to_string()}",
            flush=True,
        )
    for (task, dataset), terms in zip(_SCORED_ON, (MECHANICS, CHEMISTRY), strict=False):
        table = {
            f"without {term}": metrics(task, dataset, splits=["family"], options={"without": term})
            for term in terms
        }
        table = pd.DataFrame({"all": metrics(task, dataset), **table}).filter(
            regex="^family/(r2_(sad|ruf|dom)|balanced)", axis=0
        )
        print(f"\n{task}, seed 0\n{table.round(3).to_string()}", flush=True)
