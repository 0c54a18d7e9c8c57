"""Families of heme-binding domains, from sequences and Pfam. Labels and scores play no part."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from hemelake.etl.alignment import Aligner, chance
from hemelake.etl.clustering import components

_HOMOLOGY = 1e-6

# Pfam families that share a fold and an ancestor, though pairwise alignment cannot show it.
_SUPERFAMILIES = {
    "globin": "PF00042 PF01152 PF11563",
    "cytochrome c": "PF00034 PF13442 PF02167 PF03150 PF14495 PF09086 PF02433",
    "multiheme cytochrome": "PF02085 PF02335 PF13435 PF14537 PF13447 PF03892 PF14522",
    "four-helix cytochrome": "PF01322 PF07361",
    "dimeric barrel": "PF06778 PF04261 PF13816 PF03992",
}
_SUPERFAMILY_OF = {
    pfam: name for name, members in _SUPERFAMILIES.items() for pfam in members.split()
}


def families(
    segments: dict[str, str],
    pfams: Iterable[tuple[str, frozenset[str]]],
    related: list[tuple[str, str, int]],
    aligner: Aligner,
) -> dict[str, str]:
    """For each sequence, the one that names its family.

    `segments` maps each sequence to its heme-binding part. Only that part can make a link, because a
    shared reductase domain would chain flavohemoglobins to P450s.
    """
    pfams = list(pfams)
    # A Pfam family that is all there is to some host chain must be what binds the heme.
    binding = {pfam for _, found in pfams if len(found) == 1 for pfam in found} | set(
        _SUPERFAMILY_OF
    )
    marked = defaultdict(list)
    for sequence, found in pfams:
        for pfam in found & binding:
            marked[_SUPERFAMILY_OF.get(pfam, pfam)].append(sequence)
    for sequence in segments:
        if mark := _cytochrome_class(sequence):
            marked[mark].append(sequence)

    def segment_chance(first: str, second: str) -> float:
        parts = segments[first], segments[second]
        return chance(aligner.align(*parts).score, *parts)

    links = [(members[0], other) for members in marked.values() for other in members]
    nodes = sorted(segments)
    family = components(nodes, links)
    apart = [(a, b) for a, b, _ in related if family[a] != family[b]]
    links += [(a, b) for a, b in apart if segment_chance(a, b) < _HOMOLOGY]
    family = components(nodes, links)

    # An unplaced family joins its best hit. One link each cannot bridge two placed families.
    placed = {family[members[0]] for members in marked.values()}
    hits = sorted(
        (chance(score, a, b), a, b) for x, y, score in related for a, b in ((x, y), (y, x))
    )
    for _, sequence, other in hits:
        if family[sequence] not in placed and family[sequence] != family[other]:
            placed.add(family[sequence])
            links.append((sequence, other))
    return components(nodes, links)


def _cytochrome_class(sequence: str) -> str | None:
    """From the CXXCH motifs that attach heme c."""
    motifs = [match.start() for match in re.finditer("C..CH", sequence)]
    # A class I domain takes about 70 residues for each heme.
    if any(second - first < 60 for first, second in pairwise(motifs)):
        return "multiheme cytochrome"
    if len(motifs) == 1 and len(sequence) < 140 and motifs[0] < len(sequence) / 2:
        return "cytochrome c"
    return None
