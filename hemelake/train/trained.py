"""A fitted model with all that its answers need, and its folder of JSON, Parquet and npz files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.spatial.distance import cdist

from hemelake.errors import HemelakeError
from hemelake.features import FEATURE_VERSION
from hemelake.features.distortion import MODES
from hemelake.features.geometry import Array
from hemelake.features.pocket import Pocket
from hemelake.train.folds import load_arrays, save_arrays
from hemelake.train.model import Model
from hemelake.train.models.neighbour import Neighbour
from hemelake.train.recipe import Recipe
from hemelake.train.uncertainty import margins_at

_N_NEAREST = 3
_SAME_HEME = 0.003  # Å in every mode: what rounding a moved file's coordinates can do
_SAME_POCKET = 0.9999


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
        model, neighbour = card.recipe.new_model(), card.recipe.with_model("neighbour").new_model()
        model.state, neighbour.state = (
            load_arrays(folder / f"{name}.npz") for name in ("model", "neighbour")
        )
        return Trained(
            card, model, cast(Neighbour, neighbour), pd.read_parquet(folder / "hemes.parquet")
        )

    def predict(self, pockets: list[Pocket]) -> Array:
        return self.predict_encoded(np.array([self.model.encode(pocket) for pocket in pockets]))

    def predict_encoded(self, features: Array) -> Array:
        return np.asarray(self.model.predict(features), float).reshape(len(features), -1)

    def assess(self, features: Array, shapes: Array, measured: Array) -> list[dict[str, Any]]:
        """Each heme's predicted columns. `measured` holds its modes, and serves only to recognise it."""
        ranked, similarity, _ = self.neighbour.nearest(shapes, _N_NEAREST)
        margins = margins_at(np.array(self.card.margins), similarity[:, 0])
        functions = dict(
            zip(self.hemes.heme_id.tolist(), self.hemes.function.tolist(), strict=True)
        )
        gaps = cdist(
            np.nan_to_num(measured, nan=99), self.hemes[list(MODES)].to_numpy(), "chebyshev"
        ).min(axis=1)
        return [
            self.model.task.columns(predicted, margins[i])
            | {
                "nearest_pockets": "; ".join(
                    f"{heme_id} ({functions[heme_id]}, {value:.2f})"
                    for heme_id, value in zip(
                        self.neighbour.state["heme_ids"][ranked[i]], similarity[i], strict=True
                    )
                ),
                "similarity": round(float(similarity[i, 0]), 3),
                "is_unfamiliar": bool(
                    similarity[i, 0] < min(self.card.familiar_from, _SAME_POCKET)
                    and gaps[i] > _SAME_HEME
                ),
                "is_trained_on": bool(gaps[i] <= _SAME_HEME or similarity[i, 0] >= _SAME_POCKET),
            }
            for i, predicted in enumerate(self.predict_encoded(features))
        ]
