"""The baseline to beat: copy the most similar known pocket, in its best orientation."""

from dataclasses import dataclass

import numpy as np

from hemelake.features.geometry import Array, squared_norms
from hemelake.features.pocket import Pocket
from hemelake.lake.files import digest
from hemelake.train.blocks import CHEMISTRY, terms_digest
from hemelake.train.model import Examples, Model

_SHAPE = CHEMISTRY["fold"]


@dataclass
class Neighbour(Model):
    uses = ("heme_id",)

    def __post_init__(self) -> None:
        self._known: Array | None = None

    @classmethod
    def code_version(cls) -> str:
        return digest(super().code_version(), terms_digest())

    def encoding_key(self) -> str:
        return "shape"

    def encode(self, pocket: Pocket) -> Array:
        return np.concatenate(_SHAPE.field(pocket)).astype(np.float16)

    def fit(self, training: Examples, validation: Examples) -> None:
        self._known = None
        self.state = {
            "features": training.features,
            "targets": training.targets,
            "heme_ids": training.hemes.heme_id.to_numpy(str),
        }

    def nearest(self, features: Array, count: int) -> tuple[Array, Array, Array]:
        """As [heme, rank]: the known pocket, its Tanimoto similarity, and the operation that fits."""
        if self._known is None:
            self._known = _SHAPE.view(self.state["features"].astype(np.float32), 0)
        known, asked = self._known, features.astype(np.float32)
        best = np.full((len(asked), len(known)), -np.inf, np.float32)
        fitting = np.zeros(best.shape, np.uint8)
        for operation in np.flatnonzero(self.task.operations().any(axis=(1, 2))).tolist():
            shared = _SHAPE.view(asked, operation) @ known.T
            fitting[shared > best] = operation
            np.maximum(best, shared, out=best)
        total = squared_norms(_SHAPE.view(asked, 0))[:, None] + squared_norms(known)
        similarity = best / np.maximum(total - best, 1e-6)
        ranked = np.argsort(-similarity, axis=1, kind="stable")[:, :count]
        return (
            ranked,
            np.take_along_axis(similarity, ranked, 1),
            np.take_along_axis(fitting, ranked, 1),
        )

    def predict(self, features: Array) -> Array:
        return self.test_results(features)["predicted"]

    def test_results(self, features: Array) -> dict[str, Array]:
        known, similarity, operation = (each[:, 0] for each in self.nearest(features, 1))
        acting, targets = self.task.operations()[operation], self.state["targets"][known]
        return {"predicted": np.einsum("nij,ni->nj", acting, targets), "similarity": similarity}


MODEL = Neighbour
