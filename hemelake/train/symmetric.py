"""Kernel ridge regression that respects the ring's symmetry.

The model is f(x) = Σ M(g)ᵀ φ(x·g) over the 16 operations g, where M(g) is how g acts on the targets
and φ is a Gaussian process on a window of a field. A window on one pyrrole thus learns one local
rule for all four. A kernel here is an array [relative operation, row, column].
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.csgraph import connected_components

from hemelake.features.fields import permutations
from hemelake.features.geometry import Array, squared_norms
from hemelake.features.pocket import Pocket
from hemelake.features.skeleton import OPERATIONS
from hemelake.train.threads import in_threads

# [i, j]: the operation that takes view i of a pocket to where view j is.
_RELATIVE = np.einsum("jab,icb,kac->ijk", OPERATIONS, OPERATIONS, OPERATIONS).argmax(axis=2)
_FAINT = 0.08


@dataclass(frozen=True)
class Block:
    """One term of the kernel."""

    field: Callable[[Pocket], list[Array]]  # for each channel, a value at each probe
    n_channels: int
    probes: Array
    window: Array  # a weight for each probe
    sharpness: float  # of the RBF, for features of unit mean square
    weight: float = 1.0
    is_standardised: bool = False  # for channels in different units

    @property
    def size(self) -> int:
        return self.n_channels * len(self.probes)

    @cached_property
    def _orders(self) -> Array:
        return permutations(self.probes)

    @cached_property
    def _distinct_views(self) -> list[int]:
        """One operation for each place that the window can be moved to."""
        moved = self.window[np.argsort(self._orders, axis=1)].round(3)
        return sorted(np.unique(moved, axis=0, return_index=True)[1].tolist())

    def view(self, values: Array, operation: int) -> Array:
        seen = self.window > _FAINT
        fields = values.reshape(len(values), self.n_channels, -1)
        return (fields.take(self._orders[operation][seen], axis=2) * self.window[seen]).reshape(
            len(values), -1
        )

    def scale(self, values: Array) -> Array:
        """For each channel, the factor that gives the training set's views a unit mean square."""
        views = np.vstack([self.view(values, operation) for operation in self._distinct_views])
        variance = views.var(axis=0).reshape(self.n_channels, -1).sum(axis=1)
        if self.is_standardised:
            variance *= self.n_channels
        else:
            variance[:] = variance.sum()
        factors = 1 / np.sqrt(np.maximum(variance, 1e-3))
        return np.repeat(factors, len(self.probes)).astype(np.float32)

    def prepared(self, columns: Array) -> Iterator["_View"]:
        for operation in self._distinct_views:
            known = self.view(columns, operation)
            centre = known.mean(axis=0)  # only for precision
            known -= centre
            ones = np.ones(len(known), np.float32)
            factors = np.column_stack([2 * known, -ones, -squared_norms(known)]) * self.sharpness
            factors[:, -1] += np.log(self.weight / len(self._distinct_views))
            yield _View(operation, centre, factors)

    def add_to(self, kernel: Array, rows: Array, views: list["_View"]) -> None:
        turned = np.vstack([self.view(rows, j) for j in range(len(OPERATIONS))])
        ones = np.ones(len(turned), np.float32)
        for operation, centre, factors in views:
            asked = turned - centre
            exponent = np.column_stack([asked, squared_norms(asked), ones]) @ factors.T
            np.exp(np.maximum(exponent, -30, out=exponent), out=exponent)
            for j, values in enumerate(exponent.reshape(kernel.shape)):
                kernel[_RELATIVE[j, operation]] += values


class _View(NamedTuple):
    """Known pockets under one operation. A product with `factors` gives the RBF's exponent."""

    operation: int
    centre: Array
    factors: Array


class KnownPockets:
    """One side of a kernel, prepared once for any number of questions."""

    def __init__(self, blocks: list[Block], features: Array) -> None:
        self._count = len(features)
        self._terms = [
            (block, span, list(block.prepared(features[:, span]))) for block, span in spans(blocks)
        ]

    def kernel(self, rows: Array) -> Array:
        kernel = np.zeros((len(OPERATIONS), len(rows), self._count), np.float32)
        # A few rows at a time, so that the passes over their products stay in the cache.
        step = max(2**15 // self._count, 16)

        def fill(part: slice) -> None:
            for block, span, views in self._terms:
                block.add_to(kernel[:, part], rows[part, span], views)

        in_threads(fill, [slice(start, start + step) for start in range(0, len(rows), step)])
        return kernel


def spans(blocks: list[Block]) -> Iterator[tuple[Block, slice]]:
    """Each block with its columns of the features."""
    ends = np.cumsum([block.size for block in blocks])
    return ((block, slice(end - block.size, end)) for block, end in zip(blocks, ends, strict=True))


def coupled_targets(operations: Array) -> list[Array]:
    """The targets in groups that the operations mix."""
    count, labels = connected_components(np.abs(operations).max(axis=0) > 0.05)
    return [np.flatnonzero(labels == label) for label in range(count)]


def covariance(kernel: Array, operations: Array) -> Array:
    """Between [target, row] and [target, column], for one group of targets."""
    size, (n_rows, n_columns) = operations.shape[1], kernel.shape[1:]
    weights = operations.reshape(len(kernel), -1).T.astype(np.float32)
    parts = (weights @ kernel.reshape(len(kernel), -1)).reshape(size, size, n_rows, n_columns)
    return parts.transpose(0, 2, 1, 3).reshape(size * n_rows, -1)


def solve(matrix: Array, noise: Array, values: Array) -> Array:
    matrix = matrix.astype(float)
    matrix[np.diag_indices_from(matrix)] += noise
    return cho_solve(
        cho_factor(matrix.T, overwrite_a=True, check_finite=False), values, check_finite=False
    )
