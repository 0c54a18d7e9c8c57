"""The voxel shards as a torch Dataset, with the published folds."""

import os
from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from hemelake.errors import HemelakeError
from hemelake.features.voxels import EDGES, unpack
from hemelake.lake.folds import N_FOLDS, SPLITS
from hemelake.lake.layout import Layout
from hemelake.lake.query import query
from hemelake.lake.snapshots import snapshot_to_read
from hemelake.train.recipe import Recipe
from hemelake.train.study import Study


class VoxelDataset(Dataset[tuple[Tensor, Tensor]]):
    """Pairs of a float32 grid (4, edge, edge, edge) and its targets. `hemes` holds their rows."""

    def __init__(
        self,
        lake: str | os.PathLike[str] | None = None,
        task: str = "distortion",
        *,
        dataset: str = "broad",
        edge: int = 24,
        split: str = "family",
        folds: Collection[int] = range(N_FOLDS),
        with_repeats: bool = False,
        at: str | None = None,
    ) -> None:
        if edge not in EDGES or split not in SPLITS or not set(folds) <= set(range(N_FOLDS)):
            raise HemelakeError(
                f"The edges are {EDGES}, the splits {tuple(SPLITS)}, and the folds 0 to {N_FOLDS - 1}."
            )
        recipe = Recipe(task=task, dataset=dataset)
        study = Study(snapshot_to_read(Layout.at(lake), at))
        hemes = study.pool(recipe)
        is_chosen = hemes[f"{split}_fold"].isin(folds) & (hemes.is_scored | with_repeats)
        self.hemes = hemes[is_chosen].reset_index(drop=True)
        self.snapshot = study.snapshot.id
        self._task, self._edge = recipe.load_task(), edge
        self.target_names: Sequence[str] = self._task.targets
        self.targets = torch.tensor(self._task.observed(self.hemes), dtype=torch.float32)
        text = f"SELECT heme_id, edge_{edge} FROM voxels WHERE heme_id IN (SELECT unnest(?::VARCHAR[]))"
        with query(study.snapshot, text, [self.hemes.heme_id.tolist()]) as result:
            packed = dict(result.fetchall())
        self._packed = [packed[heme_id] for heme_id in self.hemes.heme_id]

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        grid = unpack(self._packed[index], self._edge).astype(np.float32)
        return torch.from_numpy(grid), self.targets[index]

    def scores(self, predicted: Tensor) -> dict[str, float]:
        """hemelake's scores for a row of values, or probabilities, for each heme in order."""
        values = torch.as_tensor(predicted).detach().cpu().double()
        if values.shape != self.targets.shape:
            raise HemelakeError(
                f"Expected predictions of shape {tuple(self.targets.shape)}, not {tuple(values.shape)}."
            )
        return self._task.scores(self._task.observed(self.hemes), values.numpy())
