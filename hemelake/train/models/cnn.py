"""The papers' network, with their optimisers and protocol."""

import zlib
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from hemelake.features.geometry import Array
from hemelake.features.pocket import LIGAND, PROTEIN, Pocket
from hemelake.features.voxels import voxelize
from hemelake.train.cnn import training
from hemelake.train.cnn.network import PocketCNN
from hemelake.train.model import Examples, Model
from hemelake.train.task import Labels

_NOISY_COPIES = 16


@dataclass
class Cnn(Model):
    epochs: Annotated[int, Field(ge=1)] = 300
    edge: Annotated[int, Field(ge=2, le=24)] = 24
    channels: Annotated[Literal[1, 4], BeforeValidator(int)] = 4
    noise: Annotated[float, Field(ge=0)] = 0.0  # Å, added to each training coordinate
    ligands: bool = False  # small molecules as input, beside the protein

    needs_validation = True

    @classmethod
    def code_version(cls) -> str:
        """Raised by hand when the mathematics change: folds take hours, and outlive other edits."""
        return "1"

    def encode(self, pocket: Pocket) -> Array:
        """Packed grids: the true one, then any noisy copies."""
        atoms = pocket[(pocket.kind == PROTEIN) | (pocket.kind == LIGAND) & self.ligands]
        random = np.random.default_rng(zlib.crc32(atoms.xyz.tobytes()))
        noisy = [
            random.normal(atoms.xyz, self.noise) for _ in range(_NOISY_COPIES if self.noise else 0)
        ]
        grids = [voxelize(xyz, atoms.element, self.edge) for xyz in (atoms.xyz, *noisy)]
        return np.array(
            [np.packbits(grid if self.channels == 4 else grid.any(axis=0)) for grid in grids]
        )

    def fit(self, examples: Examples, validation: Examples) -> None:
        with training.seeded(self.seed):
            self._network = self._new_network()
            training.train(
                self._network, examples, validation, self.epochs, isinstance(self.task, Labels)
            )
        self.state = {
            name: values.cpu().numpy() for name, values in self._network.state_dict().items()
        }

    def predict(self, features: Array) -> Array:
        if not hasattr(self, "_network"):
            self._network = training.loaded(self._new_network(), self.state)
        outputs = training.infer(self._network, features[:, 0])
        return (outputs.sigmoid() if isinstance(self.task, Labels) else outputs).cpu().numpy()

    def test_results(self, features: Array) -> dict[str, Array]:
        """Adds the papers' discarding: predictions by [heme, r, target] with the rim or the core emptied."""
        results = super().test_results(features)
        if (self.edge, self.channels, self.noise, self.ligands) != (24, 4, 0, False):
            return results
        depth = np.abs(np.indices((4, 24, 24, 24))[1:] - 11.5).max(axis=0)
        kept = {
            "outside": [depth < 12 - r for r in range(12)],
            "inside": [depth > r for r in range(12)],
        }
        return results | {
            side: np.stack([self.predict(features & np.packbits(mask)) for mask in masks], axis=1)
            for side, masks in kept.items()
        }

    def work(self, n_training: int, n_test: int) -> float:
        """Of one fold, in voxels trained on. Inference costs about a third as much."""
        return self.edge**3 * (
            n_training * (self.epochs + 1) + n_test * (25 if self.edge == 24 else 1) / 3
        )

    def _new_network(self) -> PocketCNN:
        device = training.device()
        return PocketCNN(self.edge, self.channels, len(self.task.targets)).to(device)


MODEL = Cnn
