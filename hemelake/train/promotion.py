"""The gate that a challenger must pass, and the way back."""

import tempfile
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from hemelake.errors import HemelakeError, TooLittleDataError
from hemelake.features import FEATURE_VERSION
from hemelake.train.registry import Registry, recipe_of, task_of
from hemelake.train.study import OutOfFold, Study
from hemelake.train.tracking import tracked
from hemelake.train.uncertainty import family_resamples

# Shares of the resamples of families in which a challenger must win, or must not lose.
CLEARLY_BETTER, CLEARLY_WORSE = 0.8, 0.95
_TIE = 0.01  # a loss within this share of the champion's is not worse


@dataclass(frozen=True)
class Verdict:
    passes: bool
    reason: str
    evidence: dict[str, float] = field(default_factory=dict)


def promote(
    study: Study, registry: Registry, challenger: ModelVersion, force: bool = False
) -> Verdict:
    task = task_of(challenger)
    champion = registry.champion(task)
    if champion and int(champion.version) == int(challenger.version):
        return Verdict(True, "it is the champion already")
    registry.load(challenger)  # not even force may crown a model that cannot be applied
    if force:
        verdict = Verdict(True, "forced past the gate")
    else:
        verdict = (
            _judge(study, registry, challenger, champion)
            if champion
            else Verdict(True, "there was no champion")
        )
    decision = "forced" if force else "promoted" if verdict.passes else "held"
    parameters = {
        "task": task,
        "challenger": challenger.version,
        "champion": champion and champion.version,
        "decision": decision,
        "reason": verdict.reason,
    }
    with tracked(
        registry,
        "promotions",
        f"{task} v{challenger.version} {decision}",
        study.snapshot,
        parameters,
    ) as run:
        run.log(verdict.evidence)
        registry.tag(challenger, evidence=verdict.reason, evidence_run=run.id)
        if verdict.passes:
            registry.tag(challenger, previous_champion=champion.version if champion else "none")
            registry.crown(challenger)
            registry.client.set_registered_model_tag(
                challenger.name, "last_promoted", str(challenger.version)
            )
        # Last, so that a kill before this point leaves the challenger to be judged again.
        registry.tag(challenger, decision=decision)
    return verdict


def rollback(study: Study, registry: Registry, task: str) -> ModelVersion:
    champion = registry.champion(task)
    if not champion:
        raise HemelakeError(f"{task} has no champion. `hemelake models` lists what is registered.")
    last = registry.client.get_registered_model(champion.name).tags.get(
        "last_promoted", str(champion.version)
    )
    # They differ if the alias was moved in MLflow's UI; then that move is what is undone.
    earlier = (
        champion.tags.get("previous_champion", "none") if last == str(champion.version) else last
    )
    if earlier == "none":
        raise HemelakeError(
            f"Version {champion.version} is the first champion of {task}, so there is none to go back to."
        )
    restored = registry.version(task, int(earlier))
    registry.load(restored)
    parameters = {
        "task": task,
        "champion": champion.version,
        "restored": earlier,
        "decision": "rolled back",
    }
    with tracked(
        registry,
        "promotions",
        f"{task} v{champion.version} rolled back",
        study.snapshot,
        parameters,
    ):
        registry.tag(champion, decision="rolled back")
        registry.crown(restored)
        registry.client.set_registered_model_tag(champion.name, "last_promoted", earlier)
    return restored


def _judge(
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
    for split in ["family", *["cluster"] * ("cluster" in task.splits)]:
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
    return Verdict(passes, "same recipe, " * (new == old) + reason, evidence)


def _own_hemes(study: Study, registry: Registry, version: ModelVersion) -> pd.DataFrame:
    """Today's rows, for their families, of the hemes that a version trained on, with the labels of then."""
    with tempfile.TemporaryDirectory() as scratch:
        then = pd.read_parquet(registry.folder(version, scratch) / "hemes.parquet").set_index(
            "heme_id"
        )
    now = study.dataset("broad")
    now = now[now.heme_id.isin(then.index)].reset_index(drop=True)
    task = recipe_of(version).load_task()
    kept = ["is_scored", *task.source_columns]
    return now.assign(**{name: then.loc[now.heme_id, name].to_numpy() for name in kept})


def _compare(new: OutOfFold, old: OutOfFold) -> dict[str, float]:
    new, old = new.among(old), old.among(new)
    challenger, champion = (each.task.loss(each.observed, each.predicted) for each in (new, old))
    sums = np.array(
        [
            (challenger[rows].sum(), champion[rows].sum())
            for rows in family_resamples(new.hemes.family, 2000)
        ]
    )
    return {
        "n_hemes": len(new.hemes),
        "challenger_loss": challenger.mean(),
        "champion_loss": champion.mean(),
        "share_better": (sums[:, 0] < sums[:, 1]).mean(),
        "share_worse": (sums[:, 0] > sums[:, 1] * (1 + _TIE)).mean(),
    }
