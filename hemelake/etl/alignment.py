"""Local alignment of protein sequences, remembered between refreshes."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import pyopal

from hemelake.lake.files import code_digest, digest, replacing

# Karlin-Altschul constants for BLOSUM62 with gaps 11/1.
_LAMBDA, _K = 0.267, 0.041
# Chance that two unrelated sequences score as well, under which a pair is worth aligning in full.
RELATED = 1e-3

_LINKER = r"(?:SSG|[GS]{0,3})(?:LVPRGSH?|ENLYFQ[GS]?|LEVLFQGP|DDDDK)?"
_LEADING_TAG = re.compile(rf"^.{{0,25}}?(?:H{{5,}}|WSHPQFEK){_LINKER}")
_TRAILING_TAG = re.compile(
    r"(?:ENLYFQ[GS]?|LVPRGS)?(?:AAA)?(?:LE|GS|RS)?(?:H{4,}|WSHPQFEK).{0,15}$"
)


class Alignment(NamedTuple):
    score: int
    identical: int
    length: int  # columns, gaps included

    @property
    def identity(self) -> float:
        return self.identical / max(self.length, 1)


def without_tags(sequence: str) -> str:
    """Expression tags make unrelated proteins look alike, and one protein look like two."""
    bare = _TRAILING_TAG.sub("", _LEADING_TAG.sub("", sequence)).strip("X").removeprefix("M")
    return re.sub("[^ACDEFGHIKLMNPQRSTVWY]", "X", bare or sequence)


def chance(score: float, first: str, second: str) -> float:
    return _K * len(first) * len(second) * math.exp(-_LAMBDA * score)


class Aligner:
    """Results depend on the two sequences alone, so the memory changes only the time taken."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"alignments-{code_digest('etl/alignment.py')}"
        self._aligner = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)
        self._known = {key: Alignment(*rest) for key, *rest in self._load("pairs")}
        self._n_loaded = len(self._known)
        self._ids: dict[str, str] = {}

    def __enter__(self) -> "Aligner":
        return self

    def __exit__(self, *_: object) -> None:
        if len(self._known) > self._n_loaded:
            self._save("pairs", [(key, *alignment) for key, alignment in self._known.items()])

    def align(self, first: str, second: str) -> Alignment:
        first, second = sorted([first, second])
        key = self._id(first) + self._id(second)
        if key not in self._known:
            [hit] = self._aligner.align(
                first, pyopal.Database([second]), mode="full", algorithm="sw"
            )
            self._known[key] = Alignment(hit.score, hit.alignment.count("M"), len(hit.alignment))
        return self._known[key]

    def related_pairs(self, sequences: Iterable[str]) -> list[tuple[str, str, int]]:
        """Every pair with a significant score. Only sequences new since the last call are searched."""
        by_id = {self._id(sequence): sequence for sequence in sequences}
        # Each searched sequence is also listed as a pair with itself.
        pairs = [pair for pair in self._load("related") if pair[0] in by_id and pair[1] in by_id]
        searched = {first for first, second, _ in pairs if first == second}
        order = sorted(by_id, key=lambda key: key not in searched)
        database = pyopal.Database([by_id[key] for key in order])

        def search(index: int) -> list[tuple[str, str, int]]:
            key, sequence = order[index], by_id[order[index]]
            hits = (
                self._aligner.align(sequence, database, algorithm="sw", end=index) if index else []
            )
            scored = zip(order, (hit.score for hit in hits), strict=False)
            found = [
                (key, other, s)
                for other, s in scored
                if chance(s, sequence, by_id[other]) < RELATED
            ]
            return [*found, (key, key, 0)]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            pairs += [
                pair
                for found in pool.map(search, range(len(searched), len(order)))
                for pair in found
            ]
        if len(order) > len(searched):
            self._save("related", pairs)
        return [
            (by_id[first], by_id[second], score)
            for first, second, score in pairs
            if first != second
        ]

    def _id(self, sequence: str) -> str:
        if sequence not in self._ids:
            self._ids[sequence] = digest(sequence)
        return self._ids[sequence]

    def _load(self, name: str) -> list[tuple]:
        if not (path := self._folder / f"{name}.parquet").exists():
            return []
        return list(zip(*pq.ParquetFile(path).read().to_pydict().values(), strict=True))

    def _save(self, name: str, rows: Sequence[tuple]) -> None:
        with replacing(self._folder / f"{name}.parquet") as scratch:
            pq.write_table(
                pa.table({str(i): column for i, column in enumerate(zip(*rows, strict=True))}),
                scratch,
            )
