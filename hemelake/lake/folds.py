"""Folds that keep groups whole. The lake stores those of seed 0; training may ask for others."""

from collections import Counter
from collections.abc import Sequence

from hemelake.lake.files import digest

N_FOLDS = 5

# For each kind of split, the column whose equal values stay in one fold.
SPLITS = {"random": "random_group", "cluster": "cluster_30", "family": "family"}


def assign_folds(groups: Sequence[str], is_scored: Sequence[bool], seed: int) -> list[int]:
    """Large groups go first, each into the emptiest fold; the small ones follow in shuffled order."""
    sizes = Counter(dict.fromkeys(groups, 0))
    sizes.update(group for group, scored in zip(groups, is_scored, strict=True) if scored)
    large = sizes.total() / N_FOLDS / 3
    filled = [0] * N_FOLDS
    fold_of = {}
    for group in sorted(
        sizes, key=lambda each: (-sizes[each] * (sizes[each] > large), digest(seed, each))
    ):
        fold_of[group] = filled.index(min(filled))
        filled[fold_of[group]] += sizes[group]
    return [fold_of[group] for group in groups]
