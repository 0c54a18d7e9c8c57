"""What a cross-validation predicted for each heme that it held out."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hemelake.features.geometry import Array
from hemelake.train.task import Task


@dataclass(frozen=True)
class OutOfFold:
    task: Task
    split: str
    hemes: pd.DataFrame  # the scored ones, with their `fold`
    observed: Array
    predicted: Array
    extras: dict[str, Array] = field(default_factory=dict)

    def __getitem__(self, rows: Array) -> "OutOfFold":
        extras = {name: values[rows] for name, values in self.extras.items()}
        return OutOfFold(
            self.task,
            self.split,
            self.hemes.iloc[rows],
            self.observed[rows],
            self.predicted[rows],
            extras,
        )

    def among(self, other: "OutOfFold") -> "OutOfFold":
        return self[self.hemes.heme_id.isin(other.hemes.heme_id).to_numpy()]

    def scorable(self) -> "OutOfFold":
        if self.split != "family":
            return self
        return self[self.task.scorable(self.observed, self.hemes.family.to_numpy())]

    def by_fold(self) -> dict[int, "OutOfFold"]:
        return {
            int(fold): self[(self.hemes.fold == fold).to_numpy()]
            for fold in np.unique(self.hemes.fold)
        }

    def scores(self) -> dict[str, float]:
        return self.task.scores(self.observed, self.predicted) if len(self.hemes) else {}

    def headline(self) -> dict[str, float]:
        return {name: value for name, value in self.scores().items() if name in self.task.headline}
