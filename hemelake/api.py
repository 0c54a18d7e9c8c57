"""The Python interface. Tables come back as pandas DataFrames."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import pandas as pd

from hemelake.analysis.inputs import Inputs, Name, read_rows
from hemelake.errors import HemelakeError
from hemelake.lake import changes, overview
from hemelake.lake.layout import Layout
from hemelake.lake.query import query
from hemelake.lake.snapshots import history, open_snapshot

if TYPE_CHECKING:
    from hemelake.train.promotion import Verdict
    from hemelake.train.registry import Registry
    from hemelake.train.study import Study


class Lake:
    """The lake at `path`; by default HEMELAKE_LAKE, or ./lake. Each call sees the latest snapshot."""

    def __init__(self, path: Name | None = None) -> None:
        self.layout = Layout.at(path)

    def sql(
        self, text: str, parameters: Sequence[Any] = (), *, at: str | None = None
    ) -> pd.DataFrame:
        """Read-only DuckDB SQL. `parameters` fill its question marks."""
        with query(open_snapshot(self.layout, at), text, parameters) as result:
            return result.df()

    def status(self) -> dict[str, Any]:
        return overview.status(self.layout)

    def snapshots(self) -> pd.DataFrame:
        return pd.DataFrame(history(self.layout), columns=["snapshot", "published", "summary"])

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
    ) -> list[str]:
        """Returns the lines of the closing summary."""
        from hemelake.flows.launch import launch

        return launch(self.layout, "refresh", source, annotations, accept_losses)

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
        from hemelake.train.registry import LISTED, Registry

        return pd.DataFrame(Registry(self.layout).listing(), columns=LISTED)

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
        from hemelake.flows.launch import with_study
        from hemelake.train.promotion import rollback

        return int(
            with_study(
                self.layout, "rollback", lambda study, registry: rollback(study, registry, task)
            ).version
        )


def measure(
    *structures: Name | Iterable[Name], source: str | None = None, lake: Name | Lake | None = None
) -> pd.DataFrame:
    """A row for each heme in these files, folders or PDB entries. Needs no lake.

    A file that fails gives a warning and a line in `attrs["failures"]`; if all fail, that is an error.
    """
    inputs = _inputs(lake, source)
    return _frame(chain.from_iterable(inputs.each(_flattened(structures), read_rows)), inputs)


def predict(
    *structures: Name | Iterable[Name],
    lake: Name | Lake | None = None,
    heme_from: Name | None = None,
    explain: bool = False,
    source: str | None = None,
) -> pd.DataFrame:
    """The champions' predictions for each heme; with `explain`, each pocket residue's effect."""
    from hemelake.analysis.explanation import explained_rows
    from hemelake.analysis.prediction import find_sites, predicted_rows, require_champions

    inputs = _inputs(lake, source)
    champions = require_champions(inputs.layout)
    sites = find_sites(inputs, _flattened(structures), heme_from)
    return _frame((explained_rows if explain else predicted_rows)(sites, champions), inputs)


def compare(
    a: Name,
    b: Name,
    *,
    heme_a: str | None = None,
    heme_b: str | None = None,
    lake: Name | Lake | None = None,
    source: str | None = None,
) -> pd.DataFrame:
    """Two pockets side by side, with predictions if the lake has champions."""
    from hemelake.analysis.comparison import compared_rows

    return pd.DataFrame(compared_rows(_inputs(lake, source), (a, b), (heme_a, heme_b)))


def _inputs(lake: Name | Lake | None, source: str | None) -> Inputs:
    return Inputs(lake.layout if isinstance(lake, Lake) else Layout.at(lake), source)


def _flattened(structures: Iterable[Any]) -> list[Name]:
    return [
        name
        for each in structures
        for name in ([each] if isinstance(each, str) or not isinstance(each, Iterable) else each)
    ]


def _frame(rows: Iterable[dict[str, Any]], inputs: Inputs) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    if frame.empty and inputs.failures:
        raise HemelakeError("\n".join(inputs.failures))
    for failure in inputs.failures:
        warnings.warn(failure, stacklevel=3)
    frame.attrs["failures"] = inputs.failures
    return frame
