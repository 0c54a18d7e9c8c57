"""The table `sequences`: each host sequence with its clusters and family."""

from collections import defaultdict
from pathlib import Path

from hemelake.etl.alignment import Aligner, without_tags
from hemelake.etl.annotations import by_chain
from hemelake.etl.clustering import cluster_greedily, identical_groups, single_linkage
from hemelake.etl.families import families
from hemelake.lake.files import digest
from hemelake.lake.parquet import as_table, read_table, write_table


def sequence_id(sequence: str) -> str:
    return digest(sequence)[:12]


def build_sequences(root: Path) -> None:
    hosts = [row for row in read_table(root, "chains").to_pylist() if row["binding_segment"]]
    bare = {
        sequence: without_tags(sequence) for sequence in sorted({row["sequence"] for row in hosts})
    }
    pfam = by_chain(read_table(root, "annotations"), "pfam")

    with Aligner(root / "work") as aligner:
        cluster_90 = cluster_greedily(bare.values(), aligner)
        representatives = sorted(set(cluster_90.values()))
        related = aligner.related_pairs(representatives)
        segments = defaultdict(set)
        pfams = set()
        for row in hosts:
            representative = cluster_90[bare[row["sequence"]]]
            segments[representative].add(row["binding_segment"])
            pfams.add((representative, frozenset(pfam.get((row["pdb_id"], row["chain"]), ()))))
        longest = {
            key: without_tags(max(sorted(found), key=len)) for key, found in segments.items()
        }
        family = families(longest, pfams, related, aligner)
        # Clusters nest inside families, so holding a family out holds its clusters out.
        within = [
            (a, b)
            for a, b, _ in sorted(related, key=lambda pair: -pair[2])
            if family[a] == family[b]
        ]
        cluster_30 = single_linkage(representatives, within, 0.3, aligner)

    cluster_100 = identical_groups(cluster_90)
    names = {stripped: sequence_id(sequence) for sequence, stripped in reversed(bare.items())}
    rows = [
        {
            "sequence_id": sequence_id(sequence),
            "cluster_100": names[cluster_100[stripped]],
            "cluster_90": names[cluster_90[stripped]],
            "cluster_30": names[cluster_30[cluster_90[stripped]]],
            "family": names[family[cluster_90[stripped]]],
            "sequence": sequence,
        }
        for sequence, stripped in bare.items()
    ]
    write_table(root, "sequences", as_table("sequences", rows))
