"""The default model: symmetric kernel ridge, with its ridge chosen inside the training set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from hemelake.errors import HemelakeError
from hemelake.features.geometry import Array
from hemelake.features.pocket import HEME, Pocket
from hemelake.lake.files import digest
from hemelake.lake.folds import assign_folds
from hemelake.train import symmetric
from hemelake.train.blocks import CHEMISTRY, MECHANICS, terms_digest
from hemelake.train.model import Examples, Model
from hemelake.train.task import Labels
from hemelake.train.threads import in_threads, one_blas_thread

MAX_HEMES = 2500  # time grows with the cube of this
_MAX_FOR_TUNING = 600
_AT_ONCE = 512
_HELD_OUT = ("cluster_100", "cluster_30")  # users bring both mutants and strangers
_RIDGES = np.array([0.03, 0.1, 0.3, 1.0, 3.0])


@dataclass
class Kernel(Model):
    without: str = ""  # terms to leave out, joined by commas

    uses = ("cluster_100", "cluster_30", "is_scored", "pdb_id", "host_chain", "resolution")
    learns_from_repeats = True

    def __post_init__(self) -> None:
        self._is_labels = isinstance(self.task, Labels)
        terms = CHEMISTRY if self._is_labels else MECHANICS
        left_out = set(filter(None, self.without.split(",")))
        if not left_out < terms.keys():
            raise HemelakeError(f"`without` takes some, but not all, of: {', '.join(terms)}.")
        self._blocks = [block for name, block in terms.items() if name not in left_out]
        self._known: symmetric.KnownPockets | None = None

    @classmethod
    def code_version(cls) -> str:
        return digest(super().code_version(), terms_digest())

    def encode(self, pocket: Pocket) -> Array:
        atoms = pocket[pocket.kind != HEME]
        return np.concatenate(
            [part for block in self._blocks for part in block.field(atoms)]
        ).astype(np.float16)

    def fit(self, training: Examples, validation: Examples) -> None:
        order = _most_informative(training.hemes, with_repeats=not self._is_labels)
        hemes, targets = training.hemes.iloc[order], training.targets[order]
        values = training.features[order].astype(np.float32)
        scale = np.concatenate(
            [block.scale(values[:, span]) for block, span in symmetric.spans(self._blocks)]
        )
        values *= scale
        self._known = symmetric.KnownPockets(self._blocks, values)
        kernel = self._known.kernel(values)
        self.state = {"features": training.features[order], "scale": scale}
        if self._is_labels:
            self._fit_classes(kernel.sum(axis=0), targets, hemes)
        else:
            self._fit_values(kernel, targets, hemes)

    def predict(self, features: Array) -> Array:
        state = self.state
        if not self._known:
            self._known = symmetric.KnownPockets(self._blocks, state["features"] * state["scale"])
        batches = np.split(features * state["scale"], range(_AT_ONCE, len(features), _AT_ONCE))
        sums = [(self._known.kernel(batch) @ state["weights"]).sum(axis=0) for batch in batches]
        outputs = state["mean"] + np.vstack(sums)
        if self._is_labels:
            return softmax(outputs * state["confidence"], axis=1) @ state["classes"]
        return outputs

    def _fit_values(self, kernel: Array, targets: Array, hemes: pd.DataFrame) -> None:
        operations = self.task.operations()
        mean = operations[operations.any(axis=(1, 2))].mean(axis=0) @ targets.mean(axis=0)
        # Poorly resolved hemes are noisy, and crystals of one protein repeat each other.
        chains = (
            (hemes.pdb_id + hemes.host_chain)
            .groupby(hemes.cluster_100)
            .transform("nunique")
            .to_numpy()
        )
        noise = (hemes.resolution.fillna(3).clip(0.9, 4).to_numpy() / 1.8) ** 3 * np.sqrt(chains)
        weights = np.zeros((len(operations), *targets.shape), np.float32)

        def fit_group(group: Array) -> None:
            acting = operations[:, group[:, None], group]
            values = (targets - mean)[:, group].T.reshape(-1, 1)
            solution, _, _ = self._tuned_fit(
                symmetric.covariance(kernel, acting),
                np.tile(noise, len(group)),
                values,
                pd.concat([hemes] * len(group)),
            )
            weights[:, :, group] = (acting @ solution.reshape(len(group), -1)).mT

        in_threads(fit_group, sorted(symmetric.coupled_targets(operations), key=len, reverse=True))
        self.state |= {"mean": mean, "weights": weights}

    def _fit_classes(self, matrix: Array, targets: Array, hemes: pd.DataFrame) -> None:
        from scipy.optimize import minimize_scalar  # slow to import, and `predict` needs none

        classes, index = np.unique(targets, axis=0, return_inverse=True)
        one_hot = np.eye(len(classes))[index]
        mean = one_hot.mean(axis=0)
        with one_blas_thread():
            solution, rows, held_out = self._tuned_fit(
                matrix, np.ones(len(index)), one_hot - mean, hemes
            )

        def log_loss(confidence: float) -> float:
            return -(log_softmax((held_out + mean) * confidence, axis=-1) * one_hot[rows]).sum()

        confidence = minimize_scalar(log_loss, bounds=(2, 12), method="bounded").x
        self.state |= {
            "mean": mean,
            "weights": solution.astype(np.float32),
            "classes": classes,
            "confidence": np.array(confidence),
        }

    def _tuned_fit(
        self, matrix: Array, noise: Array, values: Array, hemes: pd.DataFrame
    ) -> tuple[Array, Array, Array]:
        """The solution, then the rows used for tuning and their predictions with relatives held out."""
        rows = np.flatnonzero(hemes.is_scored)[:_MAX_FOR_TUNING]
        ridges = _RIDGES * max(matrix.diagonal().mean(), 1e-3)
        held_out = np.zeros((len(ridges), len(_HELD_OUT), len(rows), values.shape[1]))
        for j, column in enumerate(_HELD_OUT):
            folds = np.array(
                assign_folds(hemes[column].iloc[rows].tolist(), [True] * len(rows), self.seed)
            )
            for fold in np.unique(folds) if folds.any() else ():
                kept, asked = rows[folds != fold], rows[folds == fold]
                within, across = matrix[np.ix_(kept, kept)], matrix[np.ix_(asked, kept)]
                for i, ridge in enumerate(ridges):
                    held_out[i, j, folds == fold] = across @ symmetric.solve(
                        within, ridge * noise[kept], values[kept]
                    )
        errors = ((held_out - values[rows]) ** 2 / noise[rows, None]).sum(axis=(2, 3))
        best = errors.prod(axis=1).argmin()
        return symmetric.solve(matrix, ridges[best] * noise, values), rows, held_out[best]


def _most_informative(hemes: pd.DataFrame, with_repeats: bool) -> Array:
    """At most MAX_HEMES rows: distinct sequences before repeats, and each cluster's best resolved first."""
    hemes = hemes if with_repeats else hemes[hemes.is_scored]
    turn = (
        hemes.sort_values("resolution", kind="stable")
        .groupby(["is_scored", "cluster_30"])
        .cumcount()
    )
    return (
        hemes.assign(turn=turn)
        .sort_values(["is_scored", "turn"], ascending=[False, True])
        .index[:MAX_HEMES]
        .to_numpy()
    )


MODEL = Kernel
