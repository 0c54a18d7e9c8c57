"""Registered versions and their champions. The alias in MLflow is the only record of who is champion."""

import tempfile
import warnings
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path

from hemelake.errors import HemelakeError
from hemelake.train.recipe import Recipe
from hemelake.train.store import PREFIX, Store
from hemelake.train.tracking import Run
from hemelake.train.trained import Trained

CHAMPION = "champion"
LISTED = [
    "task",
    "version",
    "is_champion",
    "recipe",
    "snapshot",
    "data",
    "decision",
    "scores",
    "run_id",
]
_DATA = "data/hemelake"


def task_of(version: ModelVersion) -> str:
    return version.name.removeprefix(PREFIX)


def recipe_of(version: ModelVersion) -> Recipe:
    return Recipe.model_validate_json(version.tags["recipe"])


class Registry(Store):
    def tasks(self) -> list[str]:
        found = self.client.search_registered_models(f"name LIKE '{PREFIX}%'")
        return sorted(each.name.removeprefix(PREFIX) for each in found)

    def versions(self, task: str) -> list[ModelVersion]:
        """Newest first."""
        found = (
            self.client.search_model_versions(f"name = '{PREFIX}{task}'")
            if task in self.tasks()
            else []
        )
        return sorted(
            (each for each in found if "recipe" in each.tags), key=lambda each: -int(each.version)
        )

    def version(self, task: str, number: int | None) -> ModelVersion:
        """The newest if no number is given."""
        for each in self.versions(task):
            if number in (None, int(each.version)):
                return each
        raise HemelakeError(
            f"{task} has no version {number or 'yet'}. `hemelake models` lists what is registered."
        )

    def champion(self, task: str) -> ModelVersion | None:
        number = (
            self.client.get_registered_model(PREFIX + task).aliases.get(CHAMPION)
            if task in self.tasks()
            else None
        )
        return self.client.get_model_version(PREFIX + task, number) if number else None

    def champions(self) -> list[ModelVersion]:
        return [champion for task in self.tasks() if (champion := self.champion(task))]

    def crown(self, version: ModelVersion) -> None:
        self.client.set_registered_model_alias(version.name, CHAMPION, version.version)

    def tag(self, version: ModelVersion, **tags: object) -> None:
        for key, value in tags.items():
            self.client.set_model_version_tag(version.name, version.version, key, str(value))

    def register(self, run: Run, trained: Trained, tags: dict[str, str]) -> ModelVersion:
        from mlflow import pyfunc
        from mlflow.models import ModelSignature
        from mlflow.types import ColSpec, Schema

        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
            # An example would be a whole structure file, stored twice in every version.
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            data, model = Path(scratch, "hemelake"), Path(scratch, "model")
            trained.save(data)
            pyfunc.save_model(
                model,
                loader_module="hemelake.analysis.serving",
                data_path=data,
                pip_requirements=[f"hemelake=={installed_version('hemelake')}"],
                signature=ModelSignature(
                    Schema(
                        [ColSpec("string", "structure"), ColSpec("string", "file", required=False)]
                    )
                ),
            )
            self.client.log_artifacts(run.id, str(model), "model")
        card, task = trained.card, trained.model.task
        if task.name not in self.tasks():
            self.client.create_registered_model(
                PREFIX + task.name,
                description=f"Predicts {', '.join(task.targets)} from a heme's pocket.",
            )
        tags = tags | {
            "recipe": card.recipe.model_dump_json(exclude_none=True),
            "snapshot": card.snapshot,
            "feature_version": str(card.feature_version),
            "data": "synthetic" if card.is_synthetic else "real",
        }
        source = f"{self.client.get_run(run.id).info.artifact_uri}/model"
        return self.client.create_model_version(
            PREFIX + task.name, source, run.id, tags, description=card.recipe.title
        )

    def folder(self, version: ModelVersion, scratch: str) -> Path:
        if str(version.source).startswith("file:"):
            return Path(local_file_uri_to_path(version.source), _DATA)
        return Path(self.client.download_artifacts(str(version.run_id), f"model/{_DATA}", scratch))

    def load(self, version: ModelVersion) -> Trained:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                return Trained.load(self.folder(version, scratch))
        except (OSError, MlflowException) as error:
            raise HemelakeError(
                f"The files of {version.name} version {version.version} cannot be read: {error}"
            ) from error

    def listing(self) -> list[dict[str, Any]]:
        rows = []
        for task in self.tasks():
            champion = self.champion(task)
            rows += [
                {
                    "task": task,
                    "version": int(each.version),
                    "is_champion": bool(champion and int(champion.version) == int(each.version)),
                    "recipe": recipe_of(each).title,
                    **{
                        name: each.tags.get(name)
                        for name in ("snapshot", "data", "scores", "decision")
                    },
                    "run_id": each.run_id,
                }
                for each in self.versions(task)
            ]
        return rows
