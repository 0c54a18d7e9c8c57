"""What a file says about its entry and its molecules."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import gemmi

_EC_NUMBER = re.compile(r"[1-7](?:\.(?:n?\d+|-)){3}")
_ORGANISM_COLUMNS = (
    ("_entity_src_gen.", "pdbx_gene_src_scientific_name"),
    ("_entity_src_nat.", "pdbx_organism_scientific"),
    ("_pdbx_entity_src_syn.", "organism_scientific"),
)


@dataclass
class Molecule:
    description: str | None = None
    organism: str | None = None
    ec: str | None = None
    mutation: str | None = None
    uniprot: set[str] = field(default_factory=set)

    @property
    def ec_numbers(self) -> list[str]:
        return _EC_NUMBER.findall(self.ec or "")


def read_header(
    structure: gemmi.Structure, source: gemmi.cif.Block | str
) -> tuple[dict[str, Any], dict[str, Molecule]]:
    """The entry's columns, and each author chain's molecule."""
    info = dict(structure.info.items())
    if isinstance(source, str):
        revisions, molecules = _legacy_header(source)
    else:
        revisions, molecules = _cif_header(source)
    keywords = [info.get(f"_struct_keywords.{name}") for name in ("pdbx_keywords", "text")]
    entry = {
        "title": _tidy(info.get("_struct.title")),
        "keywords": _tidy(", ".join(filter(None, keywords))),
        "method": _tidy(info.get("_exptl.method", "").upper()),
        "resolution": structure.resolution if structure.resolution > 0 else None,
        "deposition_date": _date(info.get("_pdbx_database_status.recvd_initial_deposition_date")),
        "release_date": min(revisions, default=None),
        "revision_date": max(revisions, default=None),
    }
    return entry, molecules


def _tidy(text: str | None) -> str | None:
    return " ".join((text or "").split()) or None


def _date(text: str | None, form: str = "%Y-%m-%d") -> date | None:
    try:
        return datetime.strptime(text or "", form).date()
    except ValueError:
        return None


def _rows(
    block: gemmi.cif.Block, category: str, key: str, *optional: str
) -> list[list[str | None]]:
    return [
        [_tidy(row.str(i)) if row.has(i) else None for i in range(len(optional) + 1)]
        for row in block.find(category, [key, *(f"?{name}" for name in optional)])
    ]


def _cif_header(block: gemmi.cif.Block) -> tuple[list[date], dict[str, Molecule]]:
    revisions = [
        _date(row[0]) for row in _rows(block, "_pdbx_audit_revision_history.", "revision_date")
    ]
    entities = {
        key: Molecule(description, None, ec, mutation)
        for key, description, ec, mutation in _rows(
            block, "_entity.", "id", "pdbx_description", "pdbx_ec", "pdbx_mutation"
        )
    }
    for category, column in _ORGANISM_COLUMNS:
        for key, organism in _rows(block, category, "entity_id", column):
            if key in entities:
                entities[key].organism = entities[key].organism or organism
    for key, database, accession in _rows(
        block, "_struct_ref.", "entity_id", "db_name", "pdbx_db_accession"
    ):
        if key in entities and database == "UNP" and accession:
            entities[key].uniprot.add(accession)
    molecules = {
        chain.strip(): entities[key]
        for key, chains in _rows(block, "_entity_poly.", "entity_id", "pdbx_strand_id")
        if key in entities
        for chain in (chains or "").split(",")
    }
    return list(filter(None, revisions)), molecules


def _legacy_header(text: str) -> tuple[list[date], dict[str, Molecule]]:
    """gemmi skips the COMPND, SOURCE and REVDAT records."""
    head = text.partition("\nATOM  ")[0]
    records = defaultdict(list)
    for record, content in re.findall(r"^(COMPND|SOURCE|REVDAT)....(.{0,70})", head, re.MULTILINE):
        records[record].append(content.strip())
    revisions = [
        _date(day, "%d-%b-%y")
        for day in re.findall(r"\d\d-[A-Z]{3}-\d\d", " ".join(records["REVDAT"]))
    ]
    fields: dict[str, dict[str, str]] = defaultdict(dict)
    molecule_id = ""
    for item in ";".join(" ".join(records[name]) for name in ("COMPND", "SOURCE")).split(";"):
        key, _, value = (part.strip() for part in item.partition(":"))
        molecule_id = value if key == "MOL_ID" else molecule_id
        fields[molecule_id][key] = value
    molecules = {
        chain.strip(): Molecule(
            _tidy(each.get("MOLECULE")),
            _tidy(each.get("ORGANISM_SCIENTIFIC")),
            each.get("EC"),
            _tidy(each.get("MUTATION")),
        )
        for each in fields.values()
        if "CHAIN" in each
        for chain in each["CHAIN"].split(",")
    }
    for chain, accession in re.findall(r"^DBREF .{6}(.).{13}UNP {4}(\w+)", head, re.MULTILINE):
        molecules.setdefault(chain.strip(), Molecule()).uniprot.add(accession)
    return list(filter(None, revisions)), molecules
