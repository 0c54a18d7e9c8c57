"""What is to be predicted, and how a prediction is scored. A task is one file in `tasks/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hemelake.features.geometry import Array
from hemelake.features.skeleton import OPERATIONS

# With fewer, holding one family out leaves next to nothing of the class to learn from.
MIN_FAMILIES = 3
OTHERS = "Others"


@dataclass(frozen=True)
class Task(ABC):
    name: str
    targets: tuple[str, ...]
    splits: tuple[str, ...] = ("random", "family")

    @property
    @abstractmethod
    def headline(self) -> list[str]:
        """The scores that summaries show."""

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The columns of `hemes` that the targets come from."""
        return self.targets

    @abstractmethod
    def observed(self, hemes: pd.DataFrame) -> Array:
        """A row of targets for each heme; NaN where the task does not apply."""

    @abstractmethod
    def scores(self, observed: Array, predicted: Array) -> dict[str, float]: ...

    @abstractmethod
    def columns(self, predicted: Array, margin: Array) -> dict[str, Any]:
        """One heme's columns in the output of `predict`."""

    def scorable(self, observed: Array, families: Array) -> Array:
        """Which hemes can be scored with families held out."""
        return np.ones(len(observed), bool)

    def loss(self, observed: Array, predicted: Array) -> Array:
        """For each heme. The gate compares its sum."""
        return ((observed - predicted) ** 2).sum(axis=1)

    def operations(self) -> Array:
        """For each symmetry operation of the ring, the matrix that acts on the targets; 0 if unknown."""
        return np.array([np.eye(len(self.targets))] * len(OPERATIONS))


@dataclass(frozen=True)
class Regression(Task):
    """The targets are numeric columns of `hemes`."""

    symmetry: Callable[[], Array] | None = None  # None: nothing is assumed

    @property
    def headline(self) -> list[str]:
        return [f"r2_{target}" for target in self.targets[:3]]

    def only(self, target: str) -> Self:
        i = self.targets.index(target)
        return replace(
            self, targets=(target,), symmetry=lambda: self.operations()[:, i : i + 1, i : i + 1]
        )

    def operations(self) -> Array:
        if self.symmetry:
            return self.symmetry()
        only_identity = super().operations()
        only_identity[1:] = 0
        return only_identity

    def observed(self, hemes: pd.DataFrame) -> Array:
        return hemes[list(self.targets)].to_numpy(float, na_value=np.nan)

    def scores(self, observed: Array, predicted: Array) -> dict[str, float]:
        error = ((observed - predicted) ** 2).mean(axis=0)
        covariance = ((observed - observed.mean(axis=0)) * predicted).mean(axis=0)
        spread = observed.std(axis=0)
        found = {
            "r2": 1 - _ratio(error, spread**2),
            "rmse": np.sqrt(error),
            "correlation": _ratio(covariance, spread * predicted.std(axis=0)),
        }
        return _finite(
            {
                f"{kind}_{target}": value
                for kind, values in found.items()
                for target, value in zip(self.targets, values, strict=True)
            }
        )

    def columns(self, predicted: Array, margin: Array) -> dict[str, Any]:
        return {
            f"predicted_{target}{end}": round(float(value + side * width), 3) + 0.0
            for target, value, width in zip(self.targets, predicted, margin, strict=True)
            for end, side in (("", 0), ("_low", -1), ("_high", 1))
        }


@dataclass(frozen=True)
class Labels(Task):
    """The targets are labels that a text column of `hemes` may join with hyphens: `OB-OR`."""

    column: str = "function"
    is_multi_label: bool = True  # else hemes with several labels are left out
    suffix: str = ""  # tells its columns from those of another task on the same column

    @property
    def headline(self) -> list[str]:
        return ["accuracy", "balanced_accuracy"]

    @property
    def source_columns(self) -> tuple[str, ...]:
        return (self.column,)

    def observed(self, hemes: pd.DataFrame) -> Array:
        parts = [
            set(text.split("-")) if self.is_multi_label else {text}
            for text in hemes[self.column].fillna("")
        ]
        rows = [
            [target in each if each <= set(self.targets) else np.nan for target in self.targets]
            for each in parts
        ]
        return np.array(rows, float).reshape(len(hemes), len(self.targets))

    def classes(self, probabilities: Array) -> Array:
        patterns, index = np.unique(
            (probabilities >= 0.5) @ 2 ** np.arange(len(self.targets)), return_inverse=True
        )
        names = [
            "-".join(t for i, t in enumerate(self.targets) if pattern >> i & 1) or OTHERS
            for pattern in patterns
        ]
        return np.array(names, str)[index]

    def scores(self, observed: Array, predicted: Array) -> dict[str, float]:
        truth, guess = self.classes(observed), self.classes(predicted)
        found = {"accuracy": (truth == guess).mean()}
        for name in (names := np.unique(truth)):
            is_true, is_guessed = truth == name, guess == name
            found |= {
                f"accuracy_{name}": (is_true == is_guessed).mean(),
                f"recall_{name}": is_guessed[is_true].mean(),
                f"precision_{name}": _ratio((is_true & is_guessed).sum(), is_guessed.sum()),
                f"specificity_{name}": _ratio((~is_true & ~is_guessed).sum(), (~is_true).sum()),
            }
        found["balanced_accuracy"] = np.mean([found[f"recall_{name}"] for name in names])
        found["brier"] = ((observed - predicted) ** 2).mean()
        return _finite(found)

    def scorable(self, observed: Array, families: Array) -> Array:
        classes = self.classes(observed)
        is_spread = (
            pd.Series(families).groupby(classes).transform("nunique").to_numpy() >= MIN_FAMILIES
        )
        # One class alone says nothing: always naming it would score 1.
        return is_spread & (len(set(classes[is_spread])) > 1)

    def loss(self, observed: Array, predicted: Array) -> Array:
        """The Brier score, with each class weighing the same."""
        _, index, counts = np.unique(
            self.classes(observed), return_inverse=True, return_counts=True
        )
        # The floor keeps a class of one or two hemes from deciding alone.
        weights = 1 / np.maximum(counts, 10)[index]
        return super().loss(observed, predicted) * weights / weights.mean()

    def columns(self, predicted: Array, margin: Array) -> dict[str, Any]:
        return {
            f"predicted_{self.column}{self.suffix}": str(self.classes(predicted[None])[0]),
            **{
                f"probability_{t.lower()}{self.suffix}": round(float(p), 3)
                for t, p in zip(self.targets, predicted, strict=True)
            },
        }


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 1e-12, bottom, np.nan)


def _finite(scores: dict[str, Any]) -> dict[str, float]:
    return {name: float(value) for name, value in scores.items() if np.isfinite(value)}
