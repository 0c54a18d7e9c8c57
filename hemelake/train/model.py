"""What every model offers. A model is one file in `models/`."""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, final

import numpy as np
import pandas as pd

from hemelake.features.geometry import Array
from hemelake.features.pocket import Pocket
from hemelake.lake.files import digest, file_digest
from hemelake.train.task import Task


@dataclass(frozen=True)
class Examples:
    features: Array
    targets: Array
    hemes: pd.DataFrame  # the columns that the model `uses`


@dataclass
class Model(ABC):
    """Subclasses are dataclasses, and their own fields are the model's options."""

    task: Task
    seed: int = 0
    state: dict[str, Array] = field(default_factory=dict)  # all that `fit` learns

    uses: ClassVar[tuple[str, ...]] = ()  # columns of `hemes` that `fit` needs; `predict` gets none
    learns_from_repeats: ClassVar[bool] = False  # else it gets one chain for each sequence
    needs_validation: ClassVar[bool] = False

    @abstractmethod
    def encode(self, pocket: Pocket) -> Array:
        """Features of one shape for every pocket. Nothing here may be learned."""

    @abstractmethod
    def fit(self, training: Examples, validation: Examples) -> None:
        """Fills `state`. `validation` is empty unless the model needs it."""

    @abstractmethod
    def predict(self, features: Array) -> Array:
        """Values or probabilities, as (hemes, targets)."""

    def test_results(self, features: Array) -> dict[str, Array]:
        """What is kept of a test fold: `predicted`, and whatever else has a row for each heme."""
        return {"predicted": self.answers(features)}

    @final
    def answers(self, features: Array) -> Array:
        """What `predict` gives, be it a tensor or a flat list, as a row for each heme."""
        return np.asarray(self.predict(features), float).reshape(len(features), -1)

    @property
    def options(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[len(fields(Model)) :]}

    def encoding_key(self) -> str:
        """Models with one key give a pocket the same features."""
        return digest(type(self), self.options, type(self.task))

    @classmethod
    def code_version(cls) -> str:
        """Stored folds and registered models count as stale when this changes."""
        own = [each for each in cls.__mro__ if issubclass(each, Model) and each is not Model]
        return digest([file_digest(Path(inspect.getfile(each))) for each in own])
