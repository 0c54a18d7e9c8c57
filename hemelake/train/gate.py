"""The paired comparison that a challenger must pass."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from hemelake.errors import TooLittleDataError
from hemelake.features import FEATURE_VERSION
from hemelake.train.out_of_fold import OutOfFold
from hemelake.train.registry import Registry, recipe_of
from hemelake.train.study import Study
from hemelake.train.uncertainty import family_resamples

# Shares of the resamples of families in which a challenger must win, or must not lose.
CLEARLY_BETTER, CLEARLY_WORSE = 0.8, 0.95
_TIE = 0.01  # a loss within this share of the champion's is not worse


@dataclass(frozen=True)
class Verdict:
    passes: bool
    reason: str
    evidence: dict[str, float] = field(default_factory=dict)


def judge(
    study: Study, registry: Registry, challenger: ModelVersion, champion: ModelVersion
) -> Verdict:
    """Both recipes are refitted and scored on the same folds of `broad` in the study's snapshot."""
    new, old = recipe_of(challenger), recipe_of(champion)
    if champion.tags["feature_version"] != str(FEATURE_VERSION) and new == old:
        return Verdict(
            True,
            f"version {champion.version} has the same recipe, and features that are out of date",
        )
    task = new.load_task()
    # For one recipe, what differs is the data: each side trains on its own hemes and labels.
    pools = [
        _own_hemes(study, registry, each) if new == old else None for each in (challenger, champion)
    ]
    comparisons, fault = {}, "too few classes have three families"
    # Family folds cannot score a class with few families. Cluster folds can, so they may veto.
    for split in ["family", "cluster"] if "cluster" in task.splits else ["family"]:
        try:
            sides = [
                study.cross_validate(recipe, split, "broad", pool, fold_seed=0).scorable()
                for recipe, pool in zip((new, old), pools, strict=True)
            ]
        except TooLittleDataError as error:
            fault = str(error)
            continue
        if len(sides[0].among(sides[1]).hemes):
            comparisons[split] = _compare(*sides)
    if not comparisons:
        return Verdict(new == old, f"no paired comparison is possible: {fault}")
    lost = [split for split, each in comparisons.items() if each["share_worse"] >= CLEARLY_WORSE]
    shown = [*lost, *comparisons][0]
    reason = (
        "loss {challenger_loss:.4f} against {champion_loss:.4f} for version {0} on "
        "{n_hemes:.0f} hemes of {1} folds; "
        "better in {share_better:.0%} and worse in {share_worse:.0%} of resamples"
    ).format(champion.version, shown, **comparisons[shown])
    passes = not lost and (new == old or comparisons[shown]["share_better"] >= CLEARLY_BETTER)
    evidence = {
        f"{split}/{name}": value
        for split, each in comparisons.items()
        for name, value in each.items()
    }
    return Verdict(passes, f"same recipe, {reason}" if new == old else reason, evidence)


def _own_hemes(study: Study, registry: Registry, version: ModelVersion) -> pd.DataFrame:
    """Today's rows, for their families, of the hemes that a version trained on, with the labels of then."""
    with registry.files(version) as folder:
        then = pd.read_parquet(folder / "hemes.parquet").set_index("heme_id")
    now = study.dataset("broad")
    now = now[now.heme_id.isin(then.index)].reset_index(drop=True)
    task = recipe_of(version).load_task()
    kept = ["is_scored", *task.source_columns]
    return now.assign(**{name: then.loc[now.heme_id, name].to_numpy() for name in kept})


def _compare(new: OutOfFold, old: OutOfFold) -> dict[str, float]:
    new, old = new.among(old), old.among(new)
    challenger, champion = (each.task.loss(each.observed, each.predicted) for each in (new, old))
    resamples = family_resamples(new.hemes.family, 2000)
    sums = np.array([(challenger[rows].sum(), champion[rows].sum()) for rows in resamples])
    return {
        "n_hemes": len(new.hemes),
        "challenger_loss": challenger.mean(),
        "champion_loss": champion.mean(),
        "share_better": (sums[:, 0] < sums[:, 1]).mean(),
        "share_worse": (sums[:, 0] > sums[:, 1] * (1 + _TIE)).mean(),
    }
