"""The named datasets, as steps of selection."""

from typing import NamedTuple

from hemelake.errors import HemelakeError
from hemelake.etl.ids import PAPER_COMPONENTS


class Keep(NamedTuple):
    description: str
    sql: str  # a condition on `hemes`, or a query that gives `heme_id`


class Cull(NamedTuple):
    percent: float

    @property
    def description(self) -> str:
        return f"chains culled at {self.percent:g}% identity"


class Selection(NamedTuple):
    steps: tuple[Keep | Cull, ...]
    is_from_paper: bool = False  # the papers shuffle hemes one by one


_IN_A_PROTEIN = Keep("in contact with a protein chain", "sequence_id IS NOT NULL")
_PAPERS = (
    _IN_A_PROTEIN,
    Keep(f"coded {', '.join(PAPER_COMPONENTS)}", f"comp_id IN {PAPER_COMPONENTS}"),
    Keep("resolution 2.0 Å or better", "resolution <= 2.0"),
)
_DISTORTION = (
    *_PAPERS,
    Keep("no axial ligand but amino acids", "axial_kind IN ('protein', 'none')"),
)


def _function_paper(percent: float) -> Selection:
    steps = (
        *_PAPERS,
        Keep("amino acids or water as axial ligands", "axial_kind IN ('protein', 'water')"),
        Cull(percent),
        Keep("coverage 0.6 or more", "coverage >= 0.6"),
        Keep("labelled OB, OR, OB-OR or ET", "function IN ('OB', 'OR', 'OB-OR', 'ET')"),
    )
    return Selection(steps, is_from_paper=True)


BUILT_IN = {
    "broad": Selection((_IN_A_PROTEIN,)),
    "distortion-paper": Selection((*_DISTORTION, Cull(99.99)), is_from_paper=True),
    "distortion-paper-whole": Selection(_DISTORTION),
    "function-paper": _function_paper(99.99),
    **{f"function-paper-{percent}": _function_paper(percent) for percent in (80, 60, 25)},
}


def selections(own: dict[str, str] | None) -> dict[str, Selection]:
    own = own or {}
    if taken := sorted(own.keys() & BUILT_IN.keys()):
        raise HemelakeError(
            f"params.yaml: the dataset name {taken[0]!r} is built in. Choose another."
        )
    return BUILT_IN | {
        name: Selection((_IN_A_PROTEIN, Keep(sql, sql))) for name, sql in own.items()
    }
