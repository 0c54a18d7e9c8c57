"""Registered versions and their champions. The alias in MLflow is the only record of who is champion."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version as installed_version
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.file_utils import local_file_uri_to_path

from hemelake.errors import HemelakeError
from hemelake.lake.layout import Layout
from hemelake.lake.snapshots import history
from hemelake.train.recipe import Recipe
from hemelake.train.store import PREFIX, Store
from hemelake.train.tracking import Run
from hemelake.train.trained import Trained

CHAMPION = "champion"
_DATA = "data/hemelake"


def task_of(version: ModelVersion) -> str:
    return version.name.removeprefix(PREFIX)


def recipe_of(version: ModelVersion) -> Recipe:
    return Recipe.model_validate_json(version.tags["recipe"])


def local_folder(version: ModelVersion) -> str | None:
    is_local = str(version.source).startswith("file:")
    return f"{local_file_uri_to_path(version.source)}/{_DATA}" if is_local else None


class Registry(Store):
    @staticmethod
    def to_write(layout: Layout) -> "Registry":
        """Models are named after their task, so a second lake would take over the first's champions."""
        registry = Registry(layout)
        if not registry.is_local:
            named = {each.tags["snapshot"] for each in registry.all_versions()}
            if named and named.isdisjoint(commit.snapshot for commit in history(layout)):
                raise HemelakeError(
                    f"The MLflow server at `tracking_uri` holds the models of another lake than "
                    f"{layout.root}. Work in a clone of that lake, or give this one its own server."
                )
        return registry

    def tasks(self) -> list[str]:
        found = self.client.search_registered_models(f"name LIKE '{PREFIX}%'")
        return sorted(each.name.removeprefix(PREFIX) for each in found)

    def versions(self, task: str) -> list[ModelVersion]:
        """Newest first."""
        if not self._model(task):
            return []
        found = self.client.search_model_versions(f"name = '{PREFIX}{task}'")
        return sorted(
            (each for each in found if "recipe" in each.tags), key=lambda each: -int(each.version)
        )

    def all_versions(self) -> list[ModelVersion]:
        return [each for task in self.tasks() for each in self.versions(task)]

    def version(self, task: str, number: int | None) -> ModelVersion:
        """The newest if no number is given."""
        for each in self.versions(task):
            if number in (None, int(each.version)):
                return each
        raise HemelakeError(
            f"{task} has no version {number or 'yet'}. `hemelake models` lists what is registered."
        )

    def champion(self, task: str) -> ModelVersion | None:
        model = self._model(task)
        number = model and model.aliases.get(CHAMPION)
        return self.client.get_model_version(PREFIX + task, number) if number else None

    def champions(self) -> list[ModelVersion]:
        return [champion for task in self.tasks() if (champion := self.champion(task))]

    def crown(self, version: ModelVersion) -> None:
        self.client.set_registered_model_alias(version.name, CHAMPION, version.version)
        self.client.set_registered_model_tag(version.name, "last_promoted", str(version.version))

    def predecessor(self, champion: ModelVersion) -> int | None:
        """The version that was champion before."""
        last = self.client.get_registered_model(champion.name).tags.get("last_promoted")
        if last and last != str(champion.version):  # the alias was moved in MLflow's UI
            return int(last)
        earlier = champion.tags.get("previous_champion", "none")
        return None if earlier == "none" else int(earlier)

    def tag(self, version: ModelVersion, **tags: object) -> None:
        for key, value in tags.items():
            self.client.set_model_version_tag(version.name, version.version, key, str(value))

    def register(self, run: Run, trained: Trained, tags: dict[str, str]) -> ModelVersion:
        from mlflow import pyfunc
        from mlflow.models import ModelSignature
        from mlflow.types import ColSpec, Schema

        inputs = Schema([ColSpec("string", "structure"), ColSpec("string", "file", required=False)])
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
                signature=ModelSignature(inputs),
            )
            self.client.log_artifacts(run.id, str(model), "model")
        card, task = trained.card, trained.model.task
        if not self._model(task.name):
            self.client.create_registered_model(
                PREFIX + task.name,
                description=f"Predicts {', '.join(task.targets)} from a heme's pocket.",
            )
        tags = tags | {
            "recipe": card.recipe.model_dump_json(exclude_none=True),
            "snapshot": card.snapshot,
            "feature_version": str(card.feature_version),
            "data": self.layout.origin().data,
        }
        info = self.client.get_run(run.id).info
        version = self.client.create_model_version(
            PREFIX + task.name,
            f"{info.artifact_uri}/model",
            run.id,
            tags,
            description=card.recipe.title,
        )
        self.client.update_run(run.id, name=f"v{version.version} {info.run_name}")
        return version

    def delete(self, version: ModelVersion) -> None:
        """With its files. Its run stays, as the record of its scores."""
        self.client.delete_model_version(version.name, version.version)
        artifacts = self.client.get_run(str(version.run_id)).info.artifact_uri
        get_artifact_repository(artifacts, self.uri).delete_artifacts("model")

    @contextmanager
    def files(self, version: ModelVersion) -> Iterator[Path]:
        """The folder that `Trained` saved."""
        run_id = str(version.run_id)
        try:
            with tempfile.TemporaryDirectory() as scratch:
                yield Path(
                    local_folder(version)
                    or self.client.download_artifacts(run_id, f"model/{_DATA}", scratch)
                )
        except (OSError, MlflowException) as error:
            raise HemelakeError(
                f"The files of {version.name} version {version.version} cannot be read: {error}"
            ) from error

    def load(self, version: ModelVersion) -> Trained:
        with self.files(version) as folder:
            return Trained.load(folder)

    def _model(self, task: str) -> RegisteredModel | None:
        try:
            return self.client.get_registered_model(PREFIX + task)
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                return None
            raise
