"""A recipe names all that decides a model, apart from the snapshot."""

import importlib
import pkgutil
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, field_validator

from hemelake.errors import HemelakeError
from hemelake.train.model import Model
from hemelake.train.task import Regression, Task


def built_in(kind: str) -> list[str]:
    """The names of the files in `tasks/` or `models/`."""
    return [
        each.name.replace("_", "-")
        for each in pkgutil.iter_modules([str(Path(__file__).parent / f"{kind}s")])
    ]


def _plug_in(kind: str, name: str) -> Any:
    if name in built_in(kind):
        return getattr(
            importlib.import_module(f"hemelake.train.{kind}s.{name.replace('-', '_')}"),
            kind.upper(),
        )
    if ":" not in name:
        raise HemelakeError(
            f"There is no {kind} {name!r}. Choose from {', '.join(built_in(kind))}, or give `module:NAME`."
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise HemelakeError(
            f"The {kind} {name} cannot be imported: {error}. Run from its folder, or install it."
        ) from error


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: str
    model: str = "kernel"
    dataset: str = "broad"
    extra_dataset: str | None = None  # also trained on, never scored
    options: dict[str, Any] = {}
    seed: int = 0
    target: str | None = None  # one mode alone, as in the distortion paper

    @field_validator("options", mode="before")
    @classmethod
    def _as_typed(cls, options: dict[str, Any]) -> dict[str, str]:
        """So that `edge=20` from Python and from the command line are one recipe."""
        return {name: str(value) for name, value in sorted(options.items())}

    def load_task(self) -> Task:
        task = _plug_in("task", self.task)
        return task.only(self.target) if self.target and isinstance(task, Regression) else task

    def new_model(self) -> Model:
        model_class = _plug_in("model", self.model)
        allowed: dict[str, Any] = {
            each.name: each.type for each in fields(model_class)[len(fields(Model)) :]
        }
        options = {}
        for name, value in self.options.items():
            if name not in allowed:
                raise HemelakeError(
                    f"The model {self.model} has no option {name!r}. It has: {', '.join(allowed) or 'none'}."
                )
            try:
                options[name] = TypeAdapter(allowed[name]).validate_python(value)
            except ValidationError as error:
                raise HemelakeError(
                    f"Option {name}={value}: {error.errors()[0]['msg']}."
                ) from error
        return model_class(self.load_task(), self.seed, **options)

    def with_model(self, name: str) -> "Recipe":
        return self.model_copy(update={"model": name, "options": {}})

    @property
    def title(self) -> str:
        settings = self.options | ({"seed": self.seed} if self.seed else {})
        options = [f"{name}={value}" for name, value in settings.items()]
        datasets = "+".join(filter(None, [self.dataset, self.extra_dataset]))
        return " ".join([self.model, *filter(None, [self.target]), *options, "on", datasets])
