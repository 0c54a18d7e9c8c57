"""The floor: the training set's mean, or its commonest class."""

from dataclasses import dataclass

import numpy as np

from hemelake.features.geometry import Array
from hemelake.features.pocket import Pocket
from hemelake.train.model import Examples, Model
from hemelake.train.task import Labels


@dataclass
class Trivial(Model):
    def encode(self, pocket: Pocket) -> Array:
        return np.zeros(1)

    def fit(self, training: Examples, validation: Examples) -> None:
        classes, counts = np.unique(training.targets, axis=0, return_counts=True)
        is_labels = isinstance(self.task, Labels)
        self.state = {
            "answer": classes[counts.argmax()] if is_labels else training.targets.mean(axis=0)
        }

    def predict(self, features: Array) -> Array:
        return np.tile(self.state["answer"], (len(features), 1))


MODEL = Trivial
