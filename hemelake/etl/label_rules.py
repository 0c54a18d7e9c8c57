"""The function paper's five ordered rules, and the override for dual-function proteins."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hemelake.etl.ontology import GO_ROOTS

EC_CLASSES = {
    "1": "OR",
    "2": "transferase",
    "3": "hydrolase",
    "4": "lyase",
    "5": "isomerase",
    "6": "ligase",
    "7": "translocase",
}
# Oxidoreductases that pump ions, such as cytochrome c oxidase, moved to these in 2018.
_REDOX_TRANSLOCASE = re.compile(r"7\.\d+\.1\.")

# In the paper's order. A space also matches a hyphen.
KEYWORDS = {
    "hemophore": ("hemophore", "haemophore"),
    "ET": ("electron transfer", "electron transport"),
    "OB": ("oxygen binding", "oxygen transport", "oxygen storage", "oxygen carrier"),
    "OR": ("oxidoreductase",),
    "heme extraction": ("heme extraction",),
    "signaling": ("signaling protein", "signalling protein"),
    "NO transport": ("nitrophorin", "nitric oxide transport"),
    "heme transport": ("heme transport", "haem transport"),
}
FUNCTIONS = tuple(
    dict.fromkeys(
        ["OB", "OR", "OB-OR", "ET", *EC_CLASSES.values(), *GO_ROOTS, *KEYWORDS, "unclassified"]
    )
)

_POINT_MUTATION = re.compile(r"\b[a-z]\d{1,3}[a-z]\b|mutant|variant|engineer|design")
_REDOX_ACTIVITY = re.compile(
    r"\w*(?:oxidase|reductase|oxygenase|hydroxylase)|\b(?:fe|cu) ?\(?b\)? ?mb\b"
)


class Label(NamedTuple):
    function: str
    function_rule: str
    evidence: str | None


@dataclass
class Evidence:
    """What is known of a heme's ligating chains and entry. Each dict maps a value to its source."""

    has_axial_ligand: bool = True
    ec: dict[str, str] = field(default_factory=dict)
    go: dict[str, str] = field(default_factory=dict)
    keywords: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    host_name: str = ""
    host_mutation: str = ""
    title_and_keywords: str = ""


def assign(evidence: Evidence, go_terms: dict[str, set[str]]) -> Label:
    if not evidence.has_axial_ligand:
        return Label("unclassified", "none", "no axial ligand")
    return (
        _dual_function(evidence)
        or _by_ec(evidence)
        or _by_go(evidence, go_terms)
        or _by_words(evidence.keywords, KEYWORDS, "keyword")
        or _by_words(
            evidence.descriptions, {"OR": ("cytochrome p460", "cytochrome p 460")}, "description"
        )
        or Label("unclassified", "none", None)
    )


def _plain(text: str) -> str:
    return text.lower().replace("-", " ")


def _by_ec(evidence: Evidence) -> Label | None:
    numbers = {number: source for number, source in evidence.ec.items() if number[:1] in EC_CLASSES}
    classes = {
        "OR" if _REDOX_TRANSLOCASE.match(number) else EC_CLASSES[number[0]] for number in numbers
    }
    cited = "; ".join(f"EC {number} ({source})" for number, source in sorted(numbers.items()))
    return Label("-".join(sorted(classes)), "ec", cited) if classes else None


def _by_go(evidence: Evidence, go_terms: dict[str, set[str]]) -> Label | None:
    for function in GO_ROOTS:
        if matched := sorted(evidence.go.keys() & go_terms.get(function, set())):
            return Label(
                function, "go", "; ".join(f"{term} ({evidence.go[term]})" for term in matched)
            )
    return None


def _by_words(
    texts: dict[str, str], phrases: dict[str, tuple[str, ...]], rule: str
) -> Label | None:
    plain = [(_plain(text), source) for text, source in texts.items()]
    for function, alternatives in phrases.items():
        for phrase in alternatives:
            if source := next((source for text, source in plain if phrase in text), None):
                return Label(function, rule, f"'{phrase}' ({source})")
    return None


def _dual_function(evidence: Evidence) -> Label | None:
    """The paper's own list is not public, so these two rules stand in for it."""
    name, context = _plain(evidence.host_name), _plain(evidence.title_and_keywords)
    if "dehaloperoxidase" in name or (
        "globin" in name and "dehaloperoxidase" in context and "myoglobin" not in name
    ):
        return Label("OB-OR", "dual-function", "derived by rule: dehaloperoxidase")
    is_engineered = evidence.host_mutation or _POINT_MUTATION.search(context)
    if "myoglobin" in name and is_engineered and (activity := _REDOX_ACTIVITY.search(context)):
        return Label(
            "OB-OR",
            "dual-function",
            f"derived by rule: engineered myoglobin, '{activity[0]}' in title or keywords",
        )
    return None
