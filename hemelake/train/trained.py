"""A fitted model with all that its answers need, and its folder of JSON, Parquet and npz files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hemelake.errors import HemelakeError
from hemelake.features import FEATURE_VERSION
from hemelake.features.distortion import MODES
from hemelake.features.geometry import Array
from hemelake.features.pocket import Pocket
from hemelake.train.arrays import load_arrays, save_arrays
from hemelake.train.model import Model
from hemelake.train.models.neighbour import Neighbour
from hemelake.train.recipe import Recipe
from hemelake.train.uncertainty import margins_at

_N_NEAREST = 3
_SAME_HEME = 0.003  # Å in every mode: what rounding a moved file's coordinates can do
_SAME_POCKET = 0.9999
_SAME_PROTEIN = 0.6  # another crystal's pocket is more similar than this, and a stranger's less


class Card(BaseModel):
    format_version: int = 1
    recipe: Recipe
    snapshot: str
    feature_version: int
    code_version: str
    is_synthetic: bool
    margins: list[list[float]]
    familiar_from: float
    entries: list[str]  # all that the lake held, so later arrivals can be told apart


@dataclass(frozen=True)
class Trained:
    card: Card
    model: Model
    neighbour: Neighbour
    hemes: pd.DataFrame  # those that it could train on

    def save(self, folder: Path) -> None:
        save_arrays(folder / "model.npz", self.model.state)
        save_arrays(folder / "neighbour.npz", self.neighbour.state)
        self.hemes.to_parquet(folder / "hemes.parquet", index=False, compression="zstd")
        (folder / "card.json").write_text(self.card.model_dump_json(indent=1), "utf-8")

    @staticmethod
    def load(folder: Path) -> "Trained":
        card = Card.model_validate_json((folder / "card.json").read_bytes())
        if card.feature_version != FEATURE_VERSION:
            raise HemelakeError(
                f"This {card.recipe.task} model was trained on version {card.feature_version} "
                "of the features, "
                f"and this hemelake makes version {FEATURE_VERSION}. `hemelake run` retrains it."
            )
        model = card.recipe.new_model()
        neighbour = cast(Neighbour, card.recipe.with_model("neighbour").new_model())
        model.state = load_arrays(folder / "model.npz")
        neighbour.state = load_arrays(folder / "neighbour.npz")
        return Trained(card, model, neighbour, pd.read_parquet(folder / "hemes.parquet"))

    def predict(self, pockets: list[Pocket]) -> Array:
        return self.model.answers(np.array([self.model.encode(pocket) for pocket in pockets]))

    def assess(self, features: Array, shapes: Array, measured: Array) -> list[dict[str, Any]]:
        """Each heme's predicted columns. `measured` holds its modes, and serves only to recognise it."""
        ranked, similarity, _ = self.neighbour.nearest(shapes, _N_NEAREST)
        margins = margins_at(np.array(self.card.margins), similarity[:, 0])
        rows = []
        for i, predicted in enumerate(self.model.answers(features)):
            closest = float(similarity[i, 0])
            is_known = self._recognises(measured[i], closest)
            nearest = zip(self.neighbour.state["heme_ids"][ranked[i]], similarity[i], strict=True)
            rows.append(
                {
                    **self.model.task.columns(predicted, margins[i]),
                    "nearest_pockets": "; ".join(
                        f"{heme_id} ({self._functions[heme_id]}, {value:.2f})"
                        for heme_id, value in nearest
                    ),
                    "similarity": round(closest, 3),
                    "is_unfamiliar": closest < self.card.familiar_from and not is_known,
                    "is_trained_on": is_known,
                }
            )
        return rows

    def _recognises(self, modes: Array, similarity: float) -> bool:
        """A known ring alone is not enough: designs copy their heme from a crystal structure."""
        is_same_ring = (np.abs(self._modes - modes[:, None]) <= _SAME_HEME).all(axis=0).any()
        return similarity >= (_SAME_PROTEIN if is_same_ring else _SAME_POCKET)

    @cached_property
    def _modes(self) -> Array:
        return self.hemes[list(MODES)].to_numpy().T.copy()

    @cached_property
    def _functions(self) -> dict[str, str]:
        return dict(zip(self.hemes.heme_id, self.hemes.function, strict=True))
