"""Intervals: for scores by resampling families, and for predictions from held-out errors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hemelake.features.geometry import Array
from hemelake.train.out_of_fold import OutOfFold

COVERAGE = 0.9


def family_resamples(families: pd.Series, count: int) -> Iterator[Array]:
    """Rows of bootstrap samples that draw whole families."""
    members = list(families.groupby(families.to_numpy()).indices.values())
    for drawn in np.random.default_rng(0).integers(len(members), size=(count, len(members))):
        yield np.concatenate([members[i] for i in drawn])


def score_intervals(result: OutOfFold) -> pd.DataFrame:
    """The columns `low` and `high`: a 90% interval for each score."""
    samples = [
        result.task.scores(result.observed[rows], result.predicted[rows])
        for rows in family_resamples(result.hemes.family, 200)
    ]
    return pd.DataFrame(samples).quantile([0.05, 0.95]).set_axis(["low", "high"]).T


@dataclass(frozen=True)
class Errors:
    """Absolute out-of-fold errors, with each heme's similarity to its nearest training pocket."""

    size: Array
    similarity: Array
    is_hardest: Array  # from the strictest split that was run
    family: Array

    @staticmethod
    def of(results: list[OutOfFold], neighbours: list[OutOfFold]) -> "Errors":
        """Both lists run from the easiest split to the strictest."""
        return Errors(
            np.vstack([np.abs(each.observed - each.predicted) for each in results]),
            np.concatenate(
                [
                    near.among(each).extras["similarity"]
                    for each, near in zip(results, neighbours, strict=True)
                ]
            ),
            np.concatenate([np.full(len(each.hemes), each is results[-1]) for each in results]),
            np.concatenate([each.hemes.family for each in results]),
        )

    def margins(self, rows: Array | slice = slice(None)) -> Array:
        """Half-widths by target, at similarity 0 and at 1. Conformal, on the strictest split."""
        size, weights = self.size[rows], _weights(self.similarity[rows])
        ends = np.linalg.lstsq(weights, size)[0]
        # An interval never narrows as a pocket grows stranger.
        ends = np.where(ends[0] >= ends[1], ends, size.mean(axis=0))
        ends = np.maximum(ends, size.mean(axis=0) / 3 + 1e-9)
        ratios = (size / (weights @ ends))[self.is_hardest[rows]]
        return ends * np.quantile(ratios, min(COVERAGE * (1 + 1 / len(ratios)), 1), axis=0)

    def coverage(self) -> Array:
        """By target, on the strictest split, each family's intervals being set without it."""
        inside = []
        for family in np.unique(self.family[self.is_hardest]):
            own, others = (self.family == family) & self.is_hardest, self.family != family
            if (others & self.is_hardest).any():
                inside.append(
                    self.size[own] <= margins_at(self.margins(others), self.similarity[own])
                )
        return np.vstack(inside).mean(axis=0) if inside else np.full(self.size.shape[1], np.nan)

    def familiar_from(self) -> float:
        """Nine in ten held-out pockets of the strictest split fall under this similarity."""
        return float(np.quantile(self.similarity[self.is_hardest], 0.9))


def margins_at(margins: Array, similarity: Array) -> Array:
    return _weights(similarity) @ margins


def _weights(similarity: Array) -> Array:
    return np.column_stack([1 - similarity, similarity])
