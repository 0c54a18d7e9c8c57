"""A lake's MLflow store: SQLite in the lake, or a team's server."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy import URL

from hemelake.errors import HemelakeError
from hemelake.lake.layout import Layout
from hemelake.lake.settings import team_store

PREFIX = "hemelake-"
# MLflow stores absolute paths in these columns.
_PATH_COLUMNS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["source", "storage_location"],
}


class Store:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        team = team_store(layout)
        self.is_local = not team
        self.uri = team or _opened(layout)
        self.client = MlflowClient(self.uri, self.uri)
        if team:
            try:
                self.client.search_experiments(max_results=1)
            except MlflowException as error:
                raise HemelakeError(
                    "The MLflow server at the lake's `tracking_uri` does not answer, or refuses access."
                ) from error

    def experiment(self, name: str) -> str:
        name = PREFIX + name
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return found.experiment_id
        location = (self.layout.artifacts / name).as_uri() if self.is_local else None
        return self.client.create_experiment(
            name, location, {"mlflow.experimentKind": "custom_model_development"}
        )

    def pages(self, server: str) -> dict[str, str]:
        """Each experiment's list of runs in the UI, whose own start page leads to LLM traces."""
        found = self.client.search_experiments(
            filter_string=f"name LIKE '{PREFIX}%'", order_by=["name"]
        )
        return {
            each.name.removeprefix(PREFIX): (
                f"{server}/#/experiments/{each.experiment_id}/runs?workflowType=machine_learning"
            )
            for each in found
        }


def _uri(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def _opened(layout: Layout) -> str:
    """Creates the database whole, and follows a lake that was moved or copied."""
    database, home = layout.tracking_database, layout.artifacts.as_uri()
    if not database.exists():
        database.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=database.parent) as folder:
            scratch = Path(folder, database.name)
            MlflowClient(_uri(scratch), _uri(scratch)).search_experiments()
            with closing(sqlite3.connect(scratch)) as connection, connection:
                connection.execute("UPDATE experiments SET artifact_location = ?", [f"{home}/0"])
            if not database.exists():  # `ui` may have made it meanwhile, and a run written to it
                scratch.rename(database)
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        [(default,)] = connection.execute(
            "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        )
        if (old := default.removesuffix("/0")) != home:
            for table, columns in _PATH_COLUMNS.items():
                for column in columns:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) "
                        f"+ 1) WHERE instr({column}, :old) = 1",
                        {"old": f"{old}/", "new": f"{home}/"},
                    )
    return _uri(database)
