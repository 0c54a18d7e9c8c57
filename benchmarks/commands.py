"""Each command as a whole process, and each Python call, on small and large inputs."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import hemelake
from benchmarks.timing import HEMELAKE, command, medians, show
from hemelake.etl.ids import structure_files


def main(corpus: Path, lake: Path) -> None:
    files = structure_files(corpus / "archive")
    one, many, largest = (
        corpus / "archive/a6/1a6m.cif.gz",
        files[::3][:200],
        max(files, key=lambda path: path.stat().st_size),
    )

    def own(*arguments: object) -> object:
        return command(HEMELAKE, *arguments, "--lake", lake)

    light = {
        "imports": command(sys.executable, "-c", "import duckdb, gemmi, numpy"),
        "--help": command(HEMELAKE, "--help"),
        "sql, a count": own("sql", "SELECT function, count(*) FROM hemes GROUP BY 1"),
        "sql, all hemes as CSV": own("sql", "FROM hemes", "--format", "csv"),
        "status": own("status"),
        "snapshots": own("snapshots"),
        "diff": own("diff", "latest", "latest"),
        "measure, one file": own("measure", one),
        "measure, the largest file": own("measure", largest),
    }
    show("command", medians(light, 7), "imports")
    with tempfile.TemporaryDirectory() as scratch:
        heavy = {
            "imports": command(
                sys.executable,
                "-c",
                "import gemmi, mlflow, mlflow.store.tracking.sqlalchemy_store, pandas, scipy.linalg",
            ),
            "predict, one file": own("predict", one),
            "predict, 200 files": own("predict", *many, "--format", "csv"),
            "predict --explain": own("predict", one, "--explain"),
            "predict --report": own("predict", one, "--report", f"{scratch}/one.html"),
            "measure, 200 files": own("measure", *many, "--format", "csv"),
            "compare": own("compare", one, corpus / "archive/01/101m.cif.gz"),
            "models": own("models"),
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
    }
    show("Python", medians(calls, 5), "measure, one file")
