"""PDBj Mine's SQL service. The queries select text only, and replies are read by position."""

import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

from hemelake.etl.annotations import SIFTS
from hemelake.etl.ids import HEME_COMPONENTS
from hemelake.etl.label_rules import KEYWORDS
from hemelake.etl.sources.web import Web
from hemelake.lake.files import write_bytes

_HAS_HEME = f"pdbid IN (SELECT pdbid FROM pdbj.chem_comp WHERE id IN {HEME_COMPONENTS})"
# `keywords` holds every free-text value of an entry, so only those that a rule can match are fetched.
_IS_RULE_KEYWORD = " OR ".join(
    f"word LIKE '%{phrase.replace(' ', '_')}%'"
    for phrases in KEYWORDS.values()
    for phrase in phrases
)

ENTRIES = f"SELECT pdbid, CAST(modification_date AS text) FROM pdbj.brief_summary WHERE {_HAS_HEME}"


def _per_chain(table: str, chain: str, value: str) -> str:
    return f"SELECT DISTINCT pdbid, {chain}, {value} FROM {table} WHERE {_HAS_HEME}"


# For each kind of annotation, the tables to try in turn. Each gives entry, chain and value.
ANNOTATIONS = {
    kind: {f"sifts.{table}": _per_chain(f"sifts.{table}", "chain", column.lower())}
    for kind, (table, column) in SIFTS.items()
}
ANNOTATIONS["go"] = {
    "gene_ontology_pdbmlplus": _per_chain("pdbj.gene_ontology_pdbmlplus", "auth_asym_id", "goid"),
    **ANNOTATIONS["go"],
}
ANNOTATIONS["keyword"] = {
    "brief_summary": "SELECT pdbid, CAST(NULL AS text), word FROM (SELECT pdbid, unnest(keywords) AS word "
    f"FROM pdbj.brief_summary WHERE {_HAS_HEME}) AS words WHERE {_IS_RULE_KEYWORD}"
}
ANNOTATIONS["description"] = {
    "entity": _per_chain("pdbj.entity", "CAST(NULL AS text)", "pdbx_description")
    + " AND type = 'polymer'"
}


def ask(web: Web, url: str, name: str, sql: str, width: int, raw: Path) -> list[tuple]:
    """The rows of one query. The reply is kept under `raw`, as it came."""

    def parse(body: bytes) -> list[tuple]:
        reply = json.loads(body)
        rows = reply.get("results") if isinstance(reply, dict) else None
        if not isinstance(rows, list):
            raise ValueError(f"no results for {name}: {body[:200]!r}")
        for row in rows:
            is_text = isinstance(row, list) and all(isinstance(value, str | None) for value in row)
            if not is_text or len(row) != width or not row[0]:
                raise ValueError(f"a row of {name} is not {width} texts: {row!r:.200}")
        return [tuple(row) for row in rows]

    body = web.get(url, parse, {"q": sql, "format": "json"})
    day = datetime.now(UTC).strftime("%Y-%m-%d")
    write_bytes(raw / "mine" / day / f"{name}.json.gz", gzip.compress(body, 6, mtime=0))
    return parse(body)
