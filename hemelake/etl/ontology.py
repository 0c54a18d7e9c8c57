"""Which Gene Ontology terms count towards each function."""

import re
from collections import defaultdict
from pathlib import Path

from hemelake.errors import SourceError

_OXIDOREDUCTASE, _ELECTRON_TRANSFER = "GO:0016491", "GO:0009055"

# In the order in which the function paper tests them.
GO_ROOTS = {
    "OB": ("GO:0019825", "GO:0005344", "GO:0015671"),
    "OR": (_OXIDOREDUCTASE,),
    "ET": (_ELECTRON_TRANSFER,),
    "transcription": ("GO:0006351", "GO:0006355", "GO:0140110"),
    "heme transport": ("GO:0015886", "GO:0015232"),
}


def go_term_rows(path: Path | None) -> list[dict[str, str | None]]:
    """The roots and their `is_a` descendants. With no ontology, the roots alone."""
    children: dict[str, set[str]] = defaultdict(set)
    release = None
    if path:
        text = path.read_text("utf-8-sig", errors="replace")
        term = ""
        for tag, value in re.findall(r"^(id|alt_id|is_a|data-version): (\S+)", text, re.MULTILINE):
            if tag == "id":
                term = value
            elif tag == "is_a":
                children[value].add(term)
            elif tag == "alt_id":
                children[term].add(value)
            else:
                release = value
        if not children:
            raise SourceError(f"{path} holds no Gene Ontology terms.")
    # From 2019 to 2023 GO filed electron transfer here, which would make every cytochrome an enzyme.
    children[_OXIDOREDUCTASE].discard(_ELECTRON_TRANSFER)
    rows = []
    for function, roots in GO_ROOTS.items():
        reached, frontier = set(roots), set(roots)
        while frontier := {child for term in frontier for child in children[term]} - reached:
            reached |= frontier
        rows += [{"go_id": term, "function": function, "release": release} for term in reached]
    return rows
