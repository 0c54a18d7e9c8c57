"""Groups of similar sequences: CD-HIT's clusters, PISCES's culling, and single linkage."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from hemelake.etl.alignment import Aligner, chance

Node = TypeVar("Node", bound=Hashable)

_WORD = 5
# A local identity means nothing without these floors: short chance matches score 60%.
_MIN_OVERLAP = 0.5
_MAX_CHANCE = 1e-5


def components(nodes: Sequence[Node], links: Iterable[tuple[Node, Node]]) -> dict[Node, Node]:
    """For each node, the first node that it is connected to."""
    index = {node: i for i, node in enumerate(nodes)}
    ends = np.array([(index[first], index[second]) for first, second in links], int).reshape(-1, 2)
    graph = sparse.coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(nodes), len(nodes)))
    labels = connected_components(graph, directed=False)[1] if nodes else []
    first: dict[int, Node] = {}
    return {node: first.setdefault(label, node) for node, label in zip(nodes, labels, strict=True)}


def cluster_greedily(
    sequences: Iterable[str], aligner: Aligner, threshold: float = 0.9
) -> dict[str, str]:
    """Longest first, each joins the first representative that it matches over its own length."""
    representatives: list[str] = []
    holders: dict[str, list[int]] = defaultdict(list)
    found = {}
    for sequence in sorted(set(sequences), key=lambda each: (-len(each), each)):
        words = [sequence[i : i + _WORD] for i in range(len(sequence) - _WORD + 1)]
        shared = np.bincount([holder for word in words for holder in holders.get(word, ())])
        # One mismatch spoils at most five words, so most pairs need no alignment.
        needed = max(len(words) - _WORD * (1 - threshold) * len(sequence), 1)
        for candidate in np.flatnonzero(shared >= needed):
            alignment = aligner.align(sequence, representatives[candidate])
            if alignment.identical >= threshold * len(sequence):
                found[sequence] = representatives[candidate]
                break
        else:
            for word in set(words):
                holders[word].append(len(representatives))
            representatives.append(sequence)
            found[sequence] = sequence
    return found


def identical_groups(cluster_90: dict[str, str]) -> dict[str, str]:
    """Sequences that match exactly but for trimmed ends: what culling at 99.99% removes."""
    members = defaultdict(list)
    for sequence in sorted(cluster_90, key=lambda each: (-len(each), each)):
        members[cluster_90[sequence]].append(sequence)
    links = [
        (longer, shorter)
        for cluster in members.values()
        for longer, shorter in combinations(cluster, 2)
        if len(shorter) < len(longer) and shorter in longer
    ]
    return components(sorted(cluster_90), links)


def is_similar(first: str, second: str, threshold: float, aligner: Aligner) -> bool:
    alignment = aligner.align(first, second)
    return (
        alignment.identity >= threshold
        and alignment.length >= _MIN_OVERLAP * min(len(first), len(second))
        and chance(alignment.score, first, second) < _MAX_CHANCE
    )


def single_linkage(
    sequences: Sequence[str],
    candidates: Iterable[tuple[str, str]],
    threshold: float,
    aligner: Aligner,
) -> dict[str, str]:
    """Pairs that are already connected are not aligned, so the likeliest should come first."""
    joined, links = DisjointSet(sequences), []
    for first, second in candidates:
        if not joined.connected(first, second) and is_similar(first, second, threshold, aligner):
            joined.merge(first, second)
            links.append((first, second))
    return components(sequences, links)


def cull(
    ranked: Sequence[str],
    threshold: float,
    cluster_90: dict[str, str],
    pairs: list[tuple[str, str, int]],
    aligner: Aligner,
) -> set[str]:
    """Keep each sequence, best first, unless it is as similar as `threshold` to one already kept."""
    related = defaultdict(list)
    for first, second, score in pairs:
        related[first].append((-score, second))
        related[second].append((-score, first))
    kept: dict[str, list[str]] = defaultdict(list)
    for sequence in dict.fromkeys(ranked):
        own = cluster_90[sequence]
        clusters = [own, *(other for _, other in sorted(related[own]))]
        if not any(
            is_similar(sequence, other, threshold, aligner)
            for each in clusters
            for other in kept[each]
        ):
            kept[own].append(sequence)
    return {sequence for members in kept.values() for sequence in members}
