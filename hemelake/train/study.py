"""Cross-validation and fitting on one snapshot: the one routine behind training, the gate and the papers."""

from pathlib import Path

import numpy as np
import pandas as pd

from hemelake.console import track
from hemelake.errors import HemelakeError, TooLittleDataError
from hemelake.features.geometry import Array
from hemelake.lake.files import digest
from hemelake.lake.folds import SPLITS, assign_folds
from hemelake.lake.pockets import read_pockets
from hemelake.lake.query import frame
from hemelake.lake.snapshots import Snapshot
from hemelake.train.arrays import load_arrays, save_arrays
from hemelake.train.fold_jobs import Fold, FoldRunner, run_here
from hemelake.train.model import Examples, Model
from hemelake.train.out_of_fold import OutOfFold
from hemelake.train.recipe import Recipe
from hemelake.train.task import Labels, Task

BASELINES = ("neighbour", "trivial")
MIN_HEMES = 20
MIN_PER_LABEL = 5

# A training heme from outside the scored dataset must share none of these with the test fold.
_KEPT_APART = {"random": ["cluster_100", "pdb_id"], "cluster": ["cluster_30"], "family": ["family"]}


class Study:
    def __init__(self, snapshot: Snapshot, run_folds: FoldRunner = run_here) -> None:
        self.snapshot = snapshot
        self._run_folds = run_folds
        self._datasets: dict[str, pd.DataFrame] = {}
        self._features: dict[str, dict[str, Array]] = {}

    def dataset(self, name: str) -> pd.DataFrame:
        """Its rows of `hemes` and `dataset_members`."""
        if name not in self._datasets:
            names = sorted(set(frame(self.snapshot, "SELECT dataset FROM funnels").dataset))
            if name not in names:
                raise HemelakeError(
                    f"Snapshot {self.snapshot.id} has no dataset {name!r}. It has {', '.join(names)}. "
                    "Your own go under `datasets` in the lake's params.yaml."
                )
            text = (
                "FROM hemes JOIN dataset_members USING (heme_id) WHERE dataset = ? ORDER BY heme_id"
            )
            self._datasets[name] = frame(self.snapshot, text, [name])
        return self._datasets[name]

    def pool(self, recipe: Recipe) -> pd.DataFrame:
        """The hemes that a recipe may train on."""
        hemes = pd.concat(
            [self.dataset(name) for name in (recipe.dataset, recipe.extra_dataset) if name]
        )
        hemes = hemes.sort_values(["heme_id", "is_scored"]).drop_duplicates("heme_id", keep="last")
        return applicable(recipe.load_task(), hemes)

    def features(self, recipe: Recipe, hemes: pd.DataFrame) -> Array:
        model = recipe.new_model()
        known = self._features.setdefault(model.encoding_key(), {})
        missing = hemes[~hemes.heme_id.isin(known)]
        for heme_id, pocket in read_pockets(
            self.snapshot, missing.pdb_id.tolist(), missing.heme_id.tolist()
        ):
            known[heme_id] = model.encode(pocket)
        return np.array([known[heme_id] for heme_id in hemes.heme_id])

    def fit(self, recipe: Recipe) -> Model:
        model, pool = recipe.new_model(), self.pool(recipe)
        _require_enough(model.task, pool[pool.is_scored], recipe.dataset)
        training, validation = _set_aside(model, _usable(model, pool), "cluster_100", one_in=10)
        model.fit(self._examples(recipe, training), self._examples(recipe, validation))
        return model

    def folds(
        self,
        recipe: Recipe,
        split: str,
        scored_on: str | None = None,
        pool: pd.DataFrame | None = None,
        fold_seed: int | None = None,
    ) -> list[tuple[pd.DataFrame, ...]]:
        """The training, validation and test hemes of each fold."""
        model, name = recipe.new_model(), scored_on or recipe.dataset
        members = self.dataset(name)
        seed = recipe.seed if fold_seed is None else fold_seed
        folds = assign_folds(members[SPLITS[split]].tolist(), members.is_scored.tolist(), seed)
        members = members.assign(fold=folds)
        scored = applicable(model.task, members[members.is_scored])
        _require_enough(model.task, scored, name)
        pool = _usable(model, self.pool(recipe) if pool is None else pool)
        own_fold = pool.heme_id.map(members.set_index("heme_id").fold)
        parts = []
        for number, test in scored.groupby("fold"):
            held_out = members[members.fold == number]
            shares = np.any(
                [pool[column].isin(held_out[column]) for column in _KEPT_APART[split]], axis=0
            )
            training = pool[(own_fold != number) & (own_fold.notna() | ~shares)]
            if training.is_scored.sum() < MIN_HEMES // 2:
                raise TooLittleDataError(
                    f"{recipe.dataset} has too few {SPLITS[split]} groups for {split} folds"
                )
            if split == "random":  # the papers take a fifth of the held-out fold
                test, validation = _set_aside(model, test, "random_group", one_in=5)
            else:
                training, validation = _set_aside(model, training, "cluster_100", one_in=10)
            parts.append((training, validation, test))
        return parts

    def pending(self, recipe: Recipe, split: str) -> list[Fold]:
        """The folds that have no stored result."""
        jobs = [self._job(recipe, *part) for part in self.folds(recipe, split)]
        return [job for job in jobs if not self._stored(job).exists()]

    def cross_validate(
        self,
        recipe: Recipe,
        split: str,
        scored_on: str | None = None,
        pool: pd.DataFrame | None = None,
        fold_seed: int | None = None,
    ) -> OutOfFold:
        """`scored_on` and `pool` stand in for the recipe's own test and training hemes."""
        parts = self.folds(recipe, split, scored_on, pool, fold_seed)
        jobs = [self._job(recipe, *part) for part in parts]
        paths = [self._stored(job) for job in jobs]
        todo = [i for i, path in enumerate(paths) if not path.exists()]
        if recipe.model in BASELINES:  # over sooner than a task could be scheduled
            outcomes = run_here([jobs[i] for i in todo])
        else:
            label = f"{recipe.target or recipe.load_task().name} {recipe.model}, {split}"
            outcomes = track(self._run_folds([jobs[i] for i in todo]), label, len(todo))
        for outcome, i in zip(outcomes, todo, strict=True):
            save_arrays(paths[i], outcome)
        results = [load_arrays(path) for path in paths]
        pooled = {name: np.concatenate([result[name] for result in results]) for name in results[0]}
        hemes = pd.concat([test for _, _, test in parts], ignore_index=True)
        task = recipe.load_task()
        predicted = pooled.pop("predicted")
        if predicted.shape[1] != len(task.targets) or not np.isfinite(predicted).all():
            raise HemelakeError(
                f"The model {recipe.model} must predict {len(task.targets)} finite numbers for each heme."
            )
        result = OutOfFold(task, split, hemes, task.observed(hemes), predicted, pooled)
        return result[np.argsort(hemes.heme_id.to_numpy())]

    def _stored(self, job: Fold) -> Path:
        return self.snapshot.layout.root / "results/folds" / f"{job.key()}.npz"

    def _job(
        self, recipe: Recipe, training: pd.DataFrame, validation: pd.DataFrame, test: pd.DataFrame
    ) -> Fold:
        return Fold(
            recipe,
            self._examples(recipe, training),
            self._examples(recipe, validation),
            self.features(recipe, test),
        )

    def _examples(self, recipe: Recipe, hemes: pd.DataFrame) -> Examples:
        model = recipe.new_model()
        return Examples(
            self.features(recipe, hemes),
            model.task.observed(hemes),
            hemes[list(model.uses)].reset_index(drop=True),
        )


def applicable(task: Task, hemes: pd.DataFrame) -> pd.DataFrame:
    return hemes[~np.isnan(task.observed(hemes)).any(axis=1)].reset_index(drop=True)


def _usable(model: Model, pool: pd.DataFrame) -> pd.DataFrame:
    return pool if model.learns_from_repeats else pool[pool.is_scored]


def _set_aside(
    model: Model, hemes: pd.DataFrame, column: str, one_in: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The hemes to keep, and those for validation if the model needs any."""
    if not model.needs_validation:
        return hemes, hemes[:0]
    groups = sorted(set(hemes[column]), key=lambda group: digest("validation", model.seed, group))
    count = min(max(round(len(groups) / one_in), 1), len(groups) - 1)
    is_aside = hemes[column].isin(groups[:count])
    return hemes[~is_aside], hemes[is_aside]


def _require_enough(task: Task, hemes: pd.DataFrame, dataset: str) -> None:
    if len(hemes) < MIN_HEMES:
        raise TooLittleDataError(
            f"{dataset} has {len(hemes)} distinct hemes for {task.name}, and {MIN_HEMES} are needed"
        )
    if isinstance(task, Labels):
        for label, count in zip(task.targets, task.observed(hemes).sum(axis=0), strict=True):
            if count < MIN_PER_LABEL:
                raise TooLittleDataError(
                    f"{dataset} has {count:.0f} distinct {label} hemes, and {MIN_PER_LABEL} are needed"
                )
