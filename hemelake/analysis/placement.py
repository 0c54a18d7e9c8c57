"""Place a template's heme frames in a structure that has no heme."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hemelake.analysis.inputs import Site, read_extraction, sites_of
from hemelake.analysis.pairing import POCKET_RADIUS, aligned, alpha_carbons
from hemelake.errors import StructureError
from hemelake.etl.structure.extract import Extraction
from hemelake.etl.structure.surroundings import cut_pocket
from hemelake.features.frame import Frame
from hemelake.features.geometry import Array, squared_norms, superposition
from hemelake.features.pocket import PROTEIN, Pocket

_MIN_PAIRS = 15
_MAX_RMSD = 2.5
_MIN_SHARE = 0.6  # of the template's residues around the heme, that the model must have


def read_placed_sites(template: Extraction, path: Path, label: str) -> list[Site]:
    """For each chain, the hemes of the template chain that it aligns with best."""
    found = read_extraction(path, label)
    table = found.atoms.table
    hosts = {
        heme["host_chain"]: _alphas_of(template, heme["host_chain"])
        for heme in template.hemes
        if heme["host_chain"] is not None
    }
    placed = replace(found, hemes=[], pockets=[], rejects=[])
    fits = []
    for chain in (row["chain"] for row in found.chains if hosts):
        own = _alphas_of(found, chain)
        alignments = {host: aligned(own, alphas) for host, alphas in hosts.items()}
        host = max(alignments, key=lambda each: alignments[each][0])
        _, mine, theirs = alignments[host]
        for heme, frame in zip(template.hemes, template.frames, strict=True):
            if heme["host_chain"] == host and (
                fit := _fitted(frame, own.xyz[mine], hosts[host].xyz[theirs], hosts[host].xyz)
            ):
                heme_id = f"{found.entry['pdb_id']}_{chain}_{heme['residue_number']}"
                placed.hemes.append(
                    {
                        "heme_id": heme_id,
                        "chain": chain,
                        "host_chain": chain,
                        "residue_number": heme["residue_number"],
                    }
                )
                placed.pockets.append(cut_pocket(table, fit[0], table.kind == PROTEIN))
                fits.append({"heme_from": heme["heme_id"], "template_rmsd": round(fit[1], 2)})
    if not fits:
        raise StructureError(
            f"no chain fits a heme pocket of the template within {_MAX_RMSD} Å. Choose a closer homologue"
        )
    return [
        site._replace(row=site.row | fit)
        for site, fit in zip(sites_of(placed, label), fits, strict=True)
    ]


def _alphas_of(found: Extraction, chain: str) -> Pocket:
    alphas = alpha_carbons(found.atoms.table)
    return alphas[alphas.chain == chain.encode()]


def _fitted(
    frame: Frame, mine: Array, theirs: Array, all_theirs: Array
) -> tuple[Frame, float] | None:
    """Superposes the Cα atoms around the heme, leaving out the fifth that fit worst."""
    near, wanted = (
        squared_norms(xyz - frame.origin) < POCKET_RADIUS**2 for xyz in (theirs, all_theirs)
    )
    if near.sum() < max(_MIN_PAIRS, _MIN_SHARE * wanted.sum()):
        return None
    mine, theirs = mine[near], theirs[near]
    kept = np.ones(len(mine), bool)
    for _ in range(5):
        rotation, shift = superposition(theirs[kept], mine[kept])
        errors = squared_norms(theirs @ rotation + shift - mine)
        kept = errors <= np.quantile(errors, 0.8)
    rmsd = float(np.sqrt(errors[kept].mean()))
    if rmsd > _MAX_RMSD:
        return None
    return Frame(frame.origin @ rotation + shift, frame.axes @ rotation), rmsd
