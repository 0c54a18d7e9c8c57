"""All that a refresh does with an entry, on one core, beside parsers that only read it."""

import gzip
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import gemmi
from Bio.PDB import MMCIFParser
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from benchmarks.timing import medians, show
from hemelake.etl.batches import extract_batch
from hemelake.etl.ids import structure_files
from hemelake.etl.ingest import plan_ingest
from hemelake.etl.sources.folder import folder_catalog
from hemelake.etl.structure.extract import extract
from hemelake.etl.structure.reading import read_text
from hemelake.features.voxels import EDGES, voxelize
from hemelake.lake.layout import Layout


def _whole(path: Path) -> None:
    for pocket in extract(read_text(path), path.name).pockets:
        protein = pocket.protein()
        for edge in EDGES:
            voxelize(protein.xyz, protein.element, edge)


def _biopython(path: Path) -> None:
    with gzip.open(path, "rt") as file, warnings.catch_warnings(action="ignore"):
        MMCIFParser(QUIET=True).get_structure("x", file)


def main(corpus: Path, lake: Path) -> None:
    paths = structure_files(corpus / "archive")[::16]
    readers = {
        "gemmi, bare read": lambda path: gemmi.read_structure(str(path)),
        "hemelake": _whole,
        "Bio.PDB, parse only": _biopython,
    }
    with threadpool_limits(1):
        seconds = medians(
            {
                name: lambda read=read: [read(path) for path in paths]
                for name, read in readers.items()
            },
            3,
            warm_up=False,
        )
    show(f"mean of {len(paths)} entries", seconds, "hemelake", per=len(paths))

    with tempfile.TemporaryDirectory() as scratch:
        layout = Layout(Path(scratch))
        batches = plan_ingest(layout, folder_catalog(corpus / "archive", layout.work), None).batches
        seconds = {}
        for cores in (1, 2):
            with ProcessPoolExecutor(cores, env={"OPENBLAS_NUM_THREADS": "1"}) as pool:
                start = time.perf_counter()
                list(
                    pool.map(
                        extract_batch,
                        [replace(each, folder=each.folder / str(cores)) for each in batches],
                    )
                )
                seconds[f"{cores} cores"] = time.perf_counter() - start
    show("the corpus's batches", seconds, "2 cores")
