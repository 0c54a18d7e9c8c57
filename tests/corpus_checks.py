"""hemelake's values beside independent references. `python -m tests.corpus_checks LAKE` prints them."""

import re
import sys

import numpy as np
import pandas as pd

from hemelake import Lake
from hemelake.features.distortion import MODES
from tests.support import CORPUS

_PYDISH_NAMES = dict(
    zip("wavx wavy pro nstr mstr transx transy".split(), [*MODES[3:6], *MODES[8:]], strict=True)
)


def beside_pydish(lake, name):
    """PyDISH's rows for the lake's entries, with ours beside them where the heme was found."""
    theirs = pd.read_csv(CORPUS / "reference" / name, dtype={"# PDB": str}).rename(
        columns=_PYDISH_NAMES
    )
    theirs["heme_id"] = theirs["# PDB"] + "_" + theirs.Heme.str.partition("_")[2]
    ours = lake.sql("FROM hemes")
    return theirs[theirs["# PDB"].isin(ours.pdb_id)].merge(
        ours, "left", "heme_id", suffixes=("_pydish", "")
    )


def mode_errors(table, modes):
    return np.abs(
        table[list(modes)].to_numpy() - table[[f"{mode}_pydish" for mode in modes]].to_numpy()
    ).max(axis=1)


def same_ligands(table):
    ours, theirs = (
        table[name].fillna("").str.split("-").map(lambda names: sorted(filter(None, names)))
        for name in ("axial_ligands", "ligand")
    )
    return ours == theirs


def with_superfamilies(lake):
    """Each heme with the CATH superfamily of the domain that holds most of its pocket residues."""
    domains = pd.read_csv(
        CORPUS / "reference/cath-b-newest-all.txt.gz",
        sep=" ",
        names=["domain", "version", "superfamily", "spans"],
    )
    domains["pdb_id"], domains["chain"] = domains.domain.str[:4], domains.domain.str[4]
    hemes = lake.sql("FROM hemes JOIN dataset_members USING (heme_id) WHERE dataset = 'broad'")
    pairs = hemes.merge(domains, left_on=["pdb_id", "host_chain"], right_on=["pdb_id", "chain"])

    def n_inside(row):
        spans = [(int(a), int(b)) for a, b in re.findall(r"(-?\d+)[A-Z]?-(-?\d+)", row.spans)]
        numbers = re.findall(rf"\b{row.host_chain}:[A-Z]{{3}}(-?\d+)", row.pocket_residues)
        return sum(any(a <= int(number) <= b for a, b in spans) for number in numbers)

    pairs["n_inside"] = [n_inside(row) for row in pairs.itertuples()]
    return pairs[pairs.n_inside > 0].sort_values("n_inside").drop_duplicates("heme_id", keep="last")


def is_split(hemes):
    return hemes.groupby("superfamily").family_fold.transform("nunique") > 1


def main(lake):
    listed = beside_pydish(lake, "pydish.csv")
    found = listed.dropna(subset="pdb_id")
    print(f"found {len(found)} of {len(listed)}; missing:", *listed.heme_id[listed.pdb_id.isna()])
    print("modes off by over 0.01:", *found.heme_id[mode_errors(found, MODES[:3]) > 0.01])
    print("other ligands:\n", found[~same_ligands(found)][["heme_id", "ligand", "axial_ligands"]])
    full = beside_pydish(lake, "pydish_12modes.csv").dropna(subset="pdb_id")
    errors = mode_errors(full, MODES)
    print(
        f"12 modes, {len(full)} hemes: worst {errors.max():.4f}; over 0.005:",
        *full.heme_id[errors > 0.005],
    )
    print(
        f"volume: r {full.cavity_volume.corr(full.pocket_volume):.3f}, median ratio "
        f"{(full.cavity_volume / full.pocket_volume).median():.2f}"
    )
    print(pd.crosstab(full.function_pydish, full.function))
    hemes = with_superfamilies(lake)
    print(
        f"CATH: {is_split(hemes).sum()} of {len(hemes)} hemes have their superfamily in another fold"
    )
    print(hemes[is_split(hemes)].groupby(["superfamily", "family"]).pdb_id.agg(["size", "first"]))
    print(
        "families with several superfamilies:\n",
        hemes.groupby("family").superfamily.unique()[lambda found: found.map(len) > 1].to_string(),
    )


if __name__ == "__main__":
    main(Lake(sys.argv[1]))
