"""Each command as a whole process, and each Python call, on small and large inputs."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx

import hemelake
from benchmarks.timing import HEMELAKE, command, medians, show
from hemelake.etl.ids import structure_files
from hemelake.etl.structure.reading import read_text
from hemelake.flows.servers import free_port, serving
from hemelake.train import VoxelDataset


def main(corpus: Path, lake: Path) -> None:
    files = structure_files(corpus / "archive")
    one, mutant = corpus / "archive/a6/1a6m.cif.gz", corpus / "archive/01/101m.cif.gz"
    many, largest = files[::3][:200], max(files, key=lambda path: path.stat().st_size)

    def own(*arguments: object) -> object:
        return command(HEMELAKE, *arguments, "--lake", lake)

    light = {
        "imports": command(sys.executable, "-c", "import duckdb, gemmi, numpy"),
        "--help": command(HEMELAKE, "--help"),
        "sql, a count": own("sql", "SELECT function, count(*) FROM hemes GROUP BY 1"),
        "sql, all hemes as CSV": own("sql", "FROM hemes", "--format", "csv"),
        "status": own("status"),
        "snapshots": own("snapshots"),
        "models": own("models"),
        "diff": own("diff", "latest", "latest"),
        "measure, one file": own("measure", one),
        "measure, the largest file": own("measure", largest),
    }
    show("command", medians(light, 7), "imports")
    with tempfile.TemporaryDirectory() as scratch:
        heavy = {
            "imports": command(sys.executable, "-c", "import gemmi, pandas, scipy.linalg"),
            "predict, one file": own("predict", one),
            "predict, 200 files": own("predict", *many, "--format", "csv"),
            "predict --explain": own("predict", one, "--explain"),
            "predict --report": own("predict", one, "--report", f"{scratch}/one.html"),
            "measure, 200 files": own("measure", *many, "--format", "csv"),
            "compare": own("compare", one, mutant),
            "compare, the largest file": own("compare", largest, largest),
            "sql, all hemes as a workbook": own(
                "sql", "FROM hemes", "--output", f"{scratch}/hemes.xlsx"
            ),
            "report": own("report", "--output", f"{scratch}/report.html"),
            "sql, all pocket atoms as Parquet": own(
                "sql", "FROM pocket_atoms", "--output", f"{scratch}/atoms.parquet"
            ),
        }
        show("command", medians(heavy, 3, warm_up=False), "imports")
    calls = {
        "Lake.sql, a count": partial(hemelake.Lake(lake).sql, "SELECT count(*) FROM hemes"),
        "Lake.sql, all hemes": partial(hemelake.Lake(lake).sql, "FROM hemes"),
        "measure, one file": partial(hemelake.measure, one),
        "predict, one file": partial(hemelake.predict, one, lake=lake),
        "predict, 200 files": partial(hemelake.predict, many, lake=lake),
        "compare": partial(hemelake.compare, one, mutant, lake=lake),
        "VoxelDataset, all folds": partial(VoxelDataset, lake),
    }
    show("Python", medians(calls, 3), "measure, one file")
    _served(lake, one, many[:20])


def _served(lake: Path, one: Path, many: list[Path]) -> None:
    url = f"http://127.0.0.1:{(port := free_port())}"
    serve = ["mlflow", "models", "serve", "--env-manager", "local", "--port", str(port)]
    serve += ["--model-uri", "models:/hemelake-distortion@champion"]
    environment = {
        "MLFLOW_TRACKING_URI": hemelake.Lake(lake).tracking_uri,
        "PATH": os.pathsep.join([str(Path(HEMELAKE).parent), os.environ["PATH"]]),
    }
    with (
        serving(serve, environment, lake / "work/serve.log", f"{url}/ping") as wait,
        httpx.Client(timeout=60, trust_env=False) as client,
    ):

        def request(paths: list[Path]) -> Callable[[], object]:
            body = {"dataframe_records": [{"structure": read_text(path)} for path in paths]}
            return lambda: client.post(f"{url}/invocations", json=body).raise_for_status()

        wait()
        show(
            "served",
            medians({"one file": request([one]), "20 files": request(many)}, 5),
            "one file",
        )
