"""The papers' analyses of cavity shape."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.decomposition import PCA

from hemelake.errors import TooLittleDataError
from hemelake.features.cavity import tanimoto, unpack_cavities
from hemelake.features.distortion import MODES
from hemelake.features.geometry import Array, squared_distances, superposition
from hemelake.lake.query import frame
from hemelake.train.papers.experiment import Tables
from hemelake.train.papers.tables import named
from hemelake.train.study import MIN_HEMES, Study

_N_PAIRS = 20_000
_MAX_CLUSTERED = 8_000  # memory grows with the square
_MIN_FOR_PCA = 10
_WHOLE = "distortion-paper-whole"


def _with_shapes(study: Study, dataset: str) -> tuple[pd.DataFrame, Array]:
    shapes = frame(study.snapshot, "SELECT heme_id, cavity_bits, skeleton FROM shapes")
    hemes = study.dataset(dataset).merge(shapes)
    if len(hemes) < MIN_HEMES:
        raise TooLittleDataError(f"{dataset} has {len(hemes)} hemes, and {MIN_HEMES} are needed")
    return hemes, unpack_cavities(hemes.cavity_bits.tolist())


def similarity_against_rmsd(study: Study) -> Tables:
    parts = []
    for dataset in (_WHOLE, "distortion-paper"):
        hemes, cavities = _with_shapes(study, dataset)
        skeletons = np.stack(hemes.skeleton.tolist()).reshape(len(hemes), -1, 3)
        n_pairs = len(hemes) * (len(hemes) - 1) // 2
        drawn = np.random.default_rng(0).choice(n_pairs, min(_N_PAIRS, n_pairs), replace=False)
        first = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(int)
        second = drawn - first * (first - 1) // 2
        similarity = [
            tanimoto(cavities[[i]], cavities[[j]])[0, 0] for i, j in zip(first, second, strict=True)
        ]
        pairs = pd.DataFrame(
            {
                "rmsd": list(map(_rmsd, skeletons[first], skeletons[second])),
                "tanimoto": pd.cut(similarity, np.linspace(0, 1, 11), include_lowest=True).astype(
                    str
                ),
            }
        )
        summary = pairs.groupby("tanimoto").rmsd.agg(
            n_pairs="size", mean_rmsd="mean", p95_rmsd=lambda values: values.quantile(0.95)
        )
        parts.append(summary.reset_index().assign(dataset=dataset))
    return {"heme RMSD by cavity Tanimoto": pd.concat(parts)}


def _rmsd(first: Array, second: Array) -> float:
    rotation, shift = superposition(first, second)
    return float(np.sqrt(((first @ rotation + shift - second) ** 2).sum(axis=1).mean()))


def clusters_and_modes(study: Study) -> Tables:
    hemes, cavities = _with_shapes(study, _WHOLE)
    chosen = np.sort(np.random.default_rng(0).permutation(len(hemes))[:_MAX_CLUSTERED])
    modes, cavities = hemes[list(MODES[:3])].to_numpy()[chosen], cavities[chosen]
    # POVME clusters the rows of the matrix of 1 - Tanimoto, as if they were coordinates.
    rows = tanimoto(cavities, cavities)
    rows -= rows.mean(axis=0)
    tree = linkage(
        np.sqrt(np.maximum(squareform(squared_distances(rows, rows), checks=False), 0)), "average"
    )
    found = []
    for count in (1, 15, 25, 35):
        labels = fcluster(tree, count, "maxclust")
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            varying = cavities[members][:, cavities[members].std(axis=0) > 0].astype(np.float32)
            if min(varying.shape) >= _MIN_FOR_PCA:
                components = PCA(3, random_state=0).fit_transform(varying)
                r = np.nan_to_num(np.corrcoef(components.T, modes[members].T)[:3, 3:])
                pc, mode = divmod(int(np.abs(r).argmax()), 3)
                n_sequences = hemes.cluster_100.iloc[chosen[members]].nunique()
                found.append(
                    {
                        "n_clusters": count,
                        "n_hemes": len(members),
                        "n_sequences": n_sequences,
                        "component": f"PC{pc + 1}",
                        "mode": MODES[mode],
                        "abs_correlation": abs(r[pc, mode]),
                    }
                )
    table = pd.DataFrame(found)
    summary = table.groupby("n_clusters").abs_correlation.agg(
        with_ten_hemes="size", over_08=lambda r: (r >= 0.8).sum(), highest="max"
    )
    return {
        "strongest correlation in each cluster": summary.reset_index(),
        "35 clusters": table[table.n_clusters == 35],
    }


def _dispersion(cavities: Array) -> dict[str, float]:
    if not len(cavities):
        return {"n_hemes": 0}
    distances = np.linalg.norm(cavities - cavities.mean(axis=0, dtype=np.float32), axis=1)
    return {"n_hemes": len(cavities), "dispersion": distances.mean(), "deviation": distances.std()}


def dispersion_by_sequence(study: Study) -> Tables:
    hemes, cavities = _with_shapes(study, _WHOLE)
    is_whole = (hemes.coverage >= 0.6).to_numpy()
    hemes, cavities = hemes[is_whole], cavities[is_whole]
    chains = hemes.drop_duplicates(["pdb_id", "host_chain"])
    rows = [
        {
            "protein": hemes.description[hemes.cluster_90 == cluster].fillna("").mode()[0],
            "n_chains": count,
            **_dispersion(cavities[hemes.cluster_90 == cluster]),
        }
        for cluster, count in chains.cluster_90.value_counts().head(10).items()
    ]
    return {
        "dispersion": pd.DataFrame(
            [*rows, {"protein": "whole dataset", "n_chains": len(chains), **_dispersion(cavities)}]
        )
    }


def dispersion_by_function(study: Study) -> Tables:
    rows = []
    for dataset in ("function-paper", "function-paper-25"):
        hemes, cavities = _with_shapes(study, dataset)
        is_dual, is_myoglobin = hemes.function == "OB-OR", named(hemes, "myoglobin")
        groups = {name: hemes.function == name for name in ("OB", "OR", "OB-OR", "ET")} | {
            "combined": hemes.function.notna(),
            "dehaloperoxidase": is_dual & ~is_myoglobin,
            "dual-function myoglobin": is_dual & is_myoglobin,
            "myoglobin (OB)": (hemes.function == "OB") & is_myoglobin,
        }
        rows += [
            {"dataset": dataset, "group": name, **_dispersion(cavities[members])}
            for name, members in groups.items()
        ]
    return {"dispersion": pd.DataFrame(rows)}
