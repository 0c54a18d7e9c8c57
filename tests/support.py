"""Synthetic archives, and ways to drive hemelake as its users do."""

import gzip
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.etl.structure.extract import extract
from hemelake.lake.layout import Layout
from hemelake.lake.snapshots import open_snapshot

ROOT = Path(__file__).parents[1]
CORPUS = ROOT.parent / "shared/corpus"
HAS_TORCH = bool(find_spec("torch") and find_spec("numba"))
COMMAND = [sys.executable, "-m", "hemelake"]

needs_corpus = pytest.mark.skipif(
    not CORPUS.is_dir(), reason="the corpus of real entries is absent"
)
needs_torch = pytest.mark.skipif(not HAS_TORCH, reason="the `cnn` extra is not installed")


def cli(*arguments, check=True, cwd=None, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | environment,
    )
    assert "Traceback" not in done.stderr and "Warning" not in done.stderr, done.stderr
    assert (done.returncode == 0) == check, done.stderr
    return done


def entry_name(family, member):
    return f"{member + 1}x{family:02d}"


def write_entry(folder, family, member, name=None):
    path = folder / f"{name or entry_name(family, member)}.cif.gz"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(synthetic_entry(family, member).mmcif().encode(), mtime=0))
    return path


def saved(structure, path):
    path.write_text(structure.make_pdb_string())
    return path


def write_archive(folder, n_families, n_members):
    for family in range(n_families):
        for member in range(n_members):
            write_entry(folder, family, member)
    return folder


def write_enzymes(folder, numbers):
    folder.mkdir(exist_ok=True)
    lines = [
        "# synthetic",
        "PDB,CHAIN,ACCESSION,EC_NUMBER",
        *(f"{entry},A,P00001,{ec}" for entry, ec in numbers.items()),
    ]
    (folder / "pdb_chain_enzyme.csv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    return folder


def data_files(root):
    """The digest of every file of the latest snapshot, apart from the one that is history."""
    files = dict(open_snapshot(Layout.at(root)).files)
    del files["ingest/removed.parquet"]
    return files


def measured(structure):
    text = structure if isinstance(structure, str) else structure.make_mmcif_document().as_string()
    return extract(text, "test")


def heme_of(structure):
    return next(residue for residue in structure[0][0] if residue.name == "HEM")
