"""Changing a task's champion, with a record of each decision."""

from mlflow.entities.model_registry import ModelVersion

from hemelake.errors import HemelakeError
from hemelake.lake.snapshots import open_snapshot
from hemelake.train.gate import Verdict, judge
from hemelake.train.registry import Registry, task_of
from hemelake.train.study import Study
from hemelake.train.tracking import tracked


def promote(
    study: Study, registry: Registry, challenger: ModelVersion, force: bool = False
) -> Verdict:
    task = task_of(challenger)
    champion = registry.champion(task)
    if champion and int(champion.version) == int(challenger.version):
        return Verdict(True, "it is the champion already")
    registry.load(challenger)  # not even force may crown a model that cannot be applied
    if force:
        verdict, decision = Verdict(True, "forced past the gate"), "forced"
    elif champion:
        verdict = judge(study, registry, challenger, champion)
        decision = "promoted" if verdict.passes else "held"
    else:
        verdict, decision = Verdict(True, "there was no champion"), "promoted"
    parameters = {
        "task": task,
        "challenger": challenger.version,
        "champion": champion and champion.version,
        "decision": decision,
        "reason": verdict.reason,
    }
    title = f"{task} v{challenger.version} {decision}"
    with tracked(registry, "promotions", title, study.snapshot, parameters) as run:
        run.log(verdict.evidence)
        registry.tag(challenger, evidence=verdict.reason, evidence_run=run.id)
        if verdict.passes:
            registry.tag(challenger, previous_champion=champion.version if champion else "none")
            registry.crown(challenger)
        # Last, so that a kill before this point leaves the challenger to be judged again.
        registry.tag(challenger, decision=decision)
    return verdict


def rollback(registry: Registry, task: str) -> ModelVersion:
    champion = registry.champion(task)
    if not champion:
        raise HemelakeError(f"{task} has no champion. `hemelake models` lists what is registered.")
    if not (earlier := registry.predecessor(champion)):
        raise HemelakeError(
            f"Version {champion.version} is the first champion of {task}, so there is none to go back to."
        )
    restored = registry.version(task, earlier)
    registry.load(restored)
    parameters = {
        "task": task,
        "champion": champion.version,
        "restored": earlier,
        "decision": "rolled back",
    }
    title = f"{task} v{champion.version} rolled back"
    with tracked(registry, "promotions", title, open_snapshot(registry.layout), parameters):
        registry.tag(champion, decision="rolled back")
        registry.crown(restored)
    return restored
