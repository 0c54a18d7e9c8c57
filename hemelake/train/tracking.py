"""Writing runs to MLflow. Everything goes through a client and a run's id, so no global state is used."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param

from hemelake.lake.snapshots import Snapshot
from hemelake.train.store import Store


@dataclass(frozen=True)
class Run:
    client: MlflowClient
    id: str

    def log(self, scores: Mapping[str, float], prefix: str = "", step: int = 0) -> None:
        now = int(time.time() * 1000)
        self.client.log_batch(
            self.id,
            [Metric(prefix + name, float(value), now, step) for name, value in scores.items()],
        )

    def log_dataset(self, name: str, snapshot: Snapshot) -> None:
        source = json.dumps({"uri": f"snapshot {snapshot.id}"})
        self.client.log_inputs(self.id, [DatasetInput(Dataset(name, snapshot.id, "local", source))])


@contextmanager
def tracked(
    store: Store, experiment: str, name: str, snapshot: Snapshot, parameters: Mapping[str, Any]
) -> Iterator[Run]:
    """The caller holds the lake, so a local run that is still open was killed."""
    client, experiment_id = store.client, store.experiment(experiment)
    if store.is_local:
        for dead in client.search_runs([experiment_id], "attributes.status = 'RUNNING'"):
            client.set_terminated(dead.info.run_id, "KILLED")
    origin = snapshot.layout.origin()
    name = f"{name} @ {snapshot.id}" + (" (synthetic)" if origin.is_synthetic else "")
    created = client.create_run(experiment_id, tags={"data": origin.data}, run_name=name)
    run, status = Run(client, created.info.run_id), "FAILED"
    try:
        given = {"snapshot": snapshot.id, **parameters}
        params = [Param(key, str(value)) for key, value in given.items() if value is not None]
        client.log_batch(run.id, params=params)
        yield run
        status = "FINISHED"
    finally:
        client.set_terminated(run.id, status)
