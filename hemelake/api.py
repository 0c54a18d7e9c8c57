"""The Python interface. Tables come back as pandas DataFrames."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from hemelake import answers
from hemelake.analysis.inputs import Inputs, Name
from hemelake.errors import HemelakeError
from hemelake.lake import changes, overview
from hemelake.lake.layout import Layout
from hemelake.lake.query import frame
from hemelake.lake.snapshots import Commit, history, open_snapshot, snapshot_to_read

if TYPE_CHECKING:
    from hemelake.train.gate import Verdict
    from hemelake.train.registry import Registry
    from hemelake.train.study import Study


class Lake:
    """The lake at `path`; by default HEMELAKE_LAKE, or ./lake. Each call sees the latest snapshot."""

    def __init__(self, path: Name | None = None) -> None:
        self.layout = Layout.at(path)

    def __fspath__(self) -> str:
        return str(self.layout.root)

    def __repr__(self) -> str:
        return f"Lake({str(self.layout.root)!r})"

    def sql(
        self, text: str, parameters: Sequence[Any] = (), *, at: str | None = None
    ) -> pd.DataFrame:
        """Read-only DuckDB SQL. `parameters` fill its question marks."""
        return frame(snapshot_to_read(self.layout, at), text, parameters)

    def status(self) -> dict[str, Any]:
        return overview.status(self.layout)

    def snapshots(self) -> pd.DataFrame:
        return pd.DataFrame(history(self.layout), columns=Commit._fields)

    def diff(self, old: str = "previous", new: str = "latest") -> pd.DataFrame:
        found = changes.differences(
            open_snapshot(self.layout, old), open_snapshot(self.layout, new)
        )
        return pd.DataFrame(found, columns=changes.COLUMNS)

    def refresh(
        self,
        source: Name | None = None,
        annotations: Name | None = None,
        *,
        accept_losses: bool = False,
        offline: bool = False,
    ) -> list[str]:
        """Returns the lines of the closing summary. `offline` only applies the user's edits."""
        from hemelake.flows.launch import refresh

        return refresh(self.layout, source, annotations, accept_losses, offline)

    def run(
        self,
        source: Name | None = None,
        annotations: Name | None = None,
        *,
        accept_losses: bool = False,
    ) -> list[str]:
        """Refresh, train what is stale, promote what is better."""
        from hemelake.flows.launch import launch

        return launch(self.layout, "run", source, annotations, accept_losses)

    @property
    def tracking_uri(self) -> str:
        """For `mlflow.set_tracking_uri`."""
        from hemelake.train.store import Store

        return Store(self.layout).uri

    def models(self) -> pd.DataFrame:
        from hemelake.train.listing import LISTED, registered

        return pd.DataFrame(map(dict, registered(self.layout)), columns=LISTED)

    def train(
        self,
        task: str,
        *,
        model: str = "kernel",
        dataset: str = "broad",
        extra_dataset: str | None = None,
        options: dict[str, Any] | None = None,
        splits: Sequence[str] = (),
        seed: int = 0,
        at: str | None = None,
    ) -> dict[str, Any]:
        """Cross-validates and registers a version. Returns its task, version, run_id and scores."""
        from hemelake.flows.launch import with_study
        from hemelake.train.recipe import Recipe
        from hemelake.train.registry import task_of
        from hemelake.train.training import train

        recipe = Recipe(
            task=task,
            model=model,
            dataset=dataset,
            extra_dataset=extra_dataset,
            options=options or {},
            seed=seed,
        )
        recipe.new_model()  # a slip shows before anything starts
        version, is_new = with_study(
            self.layout,
            "train",
            lambda study, registry: train(study, registry, recipe, tuple(splits)),
            at,
        )
        return {
            "task": task_of(version),
            "version": int(version.version),
            "is_new": is_new,
            "run_id": version.run_id,
            "scores": version.tags["scores"],
        }

    def promote(self, task: str, version: int | None = None, *, force: bool = False) -> "Verdict":
        """Applies the gate to a version, by default the newest."""
        from hemelake.flows.launch import with_study
        from hemelake.train.promotion import promote

        def work(study: "Study", registry: "Registry") -> "Verdict":
            return promote(study, registry, registry.version(task, version), force)

        return with_study(self.layout, "promote", work)

    def rollback(self, task: str) -> int:
        """Returns the version that is champion again."""
        from hemelake.flows.launch import writing_registry
        from hemelake.train.promotion import rollback

        with writing_registry(self.layout, "rollback") as registry:
            return int(rollback(registry, task).version)


def measure(
    *structures: Name | Iterable[Name],
    source: str | None = None,
    lake: Name | None = None,
    report: Name | None = None,
) -> pd.DataFrame:
    """A row for each heme in these files, folders or PDB entries. Needs no lake.

    A file that fails gives a warning and a line in `attrs["failures"]`; if all fail, that is an error.
    """
    inputs = Inputs(Layout.at(lake), source)
    return _with_failures(answers.measured(inputs, _flattened(structures), report), inputs)


def predict(
    *structures: Name | Iterable[Name],
    lake: Name | None = None,
    heme_from: Name | None = None,
    explain: bool = False,
    source: str | None = None,
    report: Name | None = None,
) -> pd.DataFrame:
    """What `measure` gives and the champions' predictions; with `explain`, each residue's effect."""
    inputs = Inputs(Layout.at(lake), source)
    rows = answers.predicted(inputs, _flattened(structures), heme_from, explain, report)
    return _with_failures(rows, inputs)


def compare(
    a: Name,
    b: Name,
    *,
    heme_a: str | None = None,
    heme_b: str | None = None,
    lake: Name | None = None,
    source: str | None = None,
) -> pd.DataFrame:
    """Two pockets side by side, with predictions if the lake has champions."""
    from hemelake.analysis.comparison import compared_rows

    inputs = Inputs(Layout.at(lake), source)
    return pd.DataFrame(compared_rows(inputs, (a, b), (heme_a, heme_b)))


def _flattened(structures: Iterable[Any]) -> list[Name]:
    return [
        name
        for each in structures
        for name in ([each] if isinstance(each, str) or not isinstance(each, Iterable) else each)
    ]


def _with_failures(rows: answers.Rows, inputs: Inputs) -> pd.DataFrame:
    if not rows and inputs.failures:
        raise HemelakeError("\n".join(inputs.failures))
    for failure in inputs.failures:
        warnings.warn(failure, stacklevel=3)
    table = pd.DataFrame(rows)
    table.attrs["failures"] = inputs.failures
    return table
