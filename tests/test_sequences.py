import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hemelake.etl.alignment import Aligner, without_tags
from hemelake.etl.clustering import cluster_greedily, cull, identical_groups
from hemelake.lake.folds import assign_folds

LETTERS = list("ACDEFGHIKLNPQRSTVWY")


def relative(sequence, identity, seed):
    random = np.random.default_rng(seed)
    letters = np.array(list(sequence))
    for place in random.permutation(len(letters))[: round((1 - identity) * len(letters))]:
        letters[place] = random.choice([each for each in LETTERS if each != letters[place]])
    return "".join(letters)


BASE = relative("A" * 200, 0, 0)


def test_tags_are_dropped():
    assert without_tags(f"MGSSHHHHHHSSGLVPRGSHM{BASE}") == without_tags(f"M{BASE}LEHHHHHH") == BASE


def test_clusters_and_culling_follow_identity(tmp_path):
    ranked = [
        BASE,
        BASE[5:],
        *(relative(BASE, identity, seed) for seed, identity in enumerate([0.95, 0.7, 0.45, 0], 1)),
    ]
    with Aligner(tmp_path) as aligner:
        clusters = cluster_greedily(ranked, aligner)
        kept = {
            percent: cull(
                ranked, percent / 100, clusters, aligner.related_pairs(clusters.values()), aligner
            )
            for percent in (80, 60, 25)
        }
    assert [clusters[each] == clusters[BASE] for each in ranked] == [True] * 3 + [False] * 3
    assert len(set(identical_groups(clusters).values())) == 5
    assert kept == {80: {BASE, *ranked[3:]}, 60: {BASE, *ranked[4:]}, 25: {BASE, ranked[5]}}


@given(st.lists(st.integers(0, 30).map(str), min_size=1, max_size=200), st.integers(0, 9))
def test_folds_keep_groups_whole_and_are_as_even_as_groups_allow(groups, seed):
    folds = assign_folds(groups, [True] * len(groups), seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert np.ptp(np.bincount(folds, minlength=5)) <= max(map(groups.count, groups))
