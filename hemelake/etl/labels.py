"""The table `labels`: gather each heme's evidence, apply the rules, then the user's corrections."""

from collections import defaultdict
from pathlib import Path

from hemelake.etl.annotations import by_chain
from hemelake.etl.corrections import FILE_NAME, read_corrections
from hemelake.etl.label_rules import Evidence, Label, assign
from hemelake.lake.parquet import as_table, read_table, write_table

_SITE_COLUMNS = ["heme_id", "pdb_id", "chain", "residue_number", "host_chain", "axial_ligands"]


def build_labels(root: Path) -> None:
    annotations = read_table(root, "annotations")
    ec, go, keywords, descriptions = (
        by_chain(annotations, kind) for kind in ("ec", "go", "keyword", "description")
    )
    entries = {row["pdb_id"]: row for row in read_table(root, "entries").to_pylist()}
    chains: dict[str, dict[str, dict]] = defaultdict(dict)
    for row in read_table(
        root, "chains", ["pdb_id", "chain", "description", "mutation", "file_ec"]
    ).to_pylist():
        chains[row["pdb_id"]][row["chain"]] = row
    ligating = defaultdict(set)
    for row in read_table(root, "ligands", ["heme_id", "chain", "kind"]).to_pylist():
        if row["kind"] == "protein":
            ligating[row["heme_id"]].add(row["chain"])
    go_terms = defaultdict(set)
    for row in read_table(root, "go_terms").to_pylist():
        go_terms[row["function"]].add(row["go_id"])
    corrections = defaultdict(list)
    for correction in read_corrections(root / FILE_NAME, entries):
        corrections[correction.pdb_id].append(correction)

    def evidence_for(site: dict) -> Evidence:
        entry = entries[site["pdb_id"]]
        own_chains = chains[site["pdb_id"]]
        host = own_chains.get(site["host_chain"], {})
        names = {
            row["description"]: "file, description"
            for row in own_chains.values()
            if row["description"]
        }
        words = {entry[name]: f"file, {name}" for name in ("keywords", "title") if entry[name]}
        evidence = Evidence(
            has_axial_ligand=bool(site["axial_ligands"]),
            keywords=words | names | keywords.get((site["pdb_id"], None), {}),
            descriptions=names | descriptions.get((site["pdb_id"], None), {}),
            host_name=host.get("description") or "",
            host_mutation=host.get("mutation") or "",
            title_and_keywords=" ".join(words),
        )
        for chain in sorted(ligating[site["heme_id"]] or {site["host_chain"]}):
            key = site["pdb_id"], chain
            in_file = (own_chains.get(chain, {}).get("file_ec") or "").split()
            numbers = ec.get(key) or dict.fromkeys(in_file, "file")
            evidence.ec |= {value: f"{source}, chain {chain}" for value, source in numbers.items()}
            evidence.go |= {
                value: f"{source}, chain {chain}" for value, source in go.get(key, {}).items()
            }
        return evidence

    rows = []
    for site in read_table(root, "sites", _SITE_COLUMNS).to_pylist():
        label = assign(evidence_for(site), go_terms)
        if covering := [each for each in corrections[site["pdb_id"]] if each.covers(site)]:
            chosen = max(covering, key=lambda each: each.specificity)
            label = Label(
                chosen.function,
                "correction",
                f"the rules gave {label.function}. {chosen.note}".strip(),
            )
        rows.append(site | label._asdict())
    write_table(root, "labels", as_table("labels", rows))


def unmatched_corrections(root: Path) -> list[str]:
    """Not an error: an entry may be withdrawn, or renumbered, long after its label was corrected."""
    sites = defaultdict(list)
    for site in read_table(root, "sites", _SITE_COLUMNS).to_pylist():
        sites[site["pdb_id"]].append(site)
    return [
        f"{FILE_NAME}, line {correction.line}, matches no heme in the lake."
        for correction in read_corrections(root / FILE_NAME, set(sites))
        if not any(map(correction.covers, sites[correction.pdb_id]))
    ]
