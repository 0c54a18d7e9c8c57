"""A lake's `params.yaml`."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from ruamel.yaml import YAML, YAMLError

from hemelake.errors import HemelakeError
from hemelake.lake.layout import Layout


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Training(_Section):
    model: str = "kernel"
    dataset: str = "broad"
    seed: int = Field(default=0, ge=0)


class Downloads(_Section):
    connections: int = Field(default=4, ge=1, le=16)
    attempts: int = Field(default=4, ge=1)
    timeout_seconds: float = Field(default=120, gt=0)
    mirrors: list[str] | None = None


class Services(_Section):
    tracking_uri: str | None = None
    prefect_api_url: str | None = None
    dask_scheduler: str | None = None

    def address(self, name: str) -> str | None:
        return os.environ.get(f"HEMELAKE_{name.upper()}") or getattr(self, name)


class Settings(_Section):
    datasets: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")], str] | None = None
    training: Training = Training()
    downloads: Downloads = Downloads()
    services: Services = Services()


def load_settings(root: Path) -> Settings:
    path = root / "params.yaml"
    try:
        return Settings.model_validate((path.exists() and YAML(typ="safe").load(path)) or {})
    except YAMLError as error:
        raise HemelakeError(f"{path} is not valid YAML: {error}") from error
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
        raise HemelakeError(f"{path}: {'; '.join(faults)}") from error


def team_store(layout: Layout) -> str | None:
    """The shared MLflow server, if there is one. Synthetic models never go there."""
    if layout.origin().is_synthetic:
        return None
    return load_settings(layout.root).services.address("tracking_uri")


def has_store(layout: Layout) -> bool:
    """Whether anything can have been logged to MLflow."""
    return layout.tracking_database.exists() or bool(team_store(layout))
