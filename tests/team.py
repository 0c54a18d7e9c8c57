"""The team set-up with real processes on loopback: python -m tests.team

Needs PostgreSQL's programs and SeaweedFS's `weed` on PATH, and boto3 and psycopg2. Run it as a user
other than root, or name one for PostgreSQL in POSTGRES_USER.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pandas as pd
import psycopg2
import s3fs
from distributed import Client
from tenacity import Retrying, stop_after_delay, wait_fixed

import hemelake
from hemelake.etl.sources import mine
from hemelake.flows.pruning import prune_lake
from hemelake.flows.servers import HOST, free_port, serving
from tests.pdbj_standin import SCHEMA, StandIn
from tests.support import ROOT, data_files, write_archive, write_enzymes
from tests.test_refresh import dvc

patiently = Retrying(stop=stop_after_delay(120), wait=wait_fixed(1), reraise=True)


def check_mine_queries(connection, source, annotations):
    """PostgreSQL, Mine's dialect, gives the rows that the stand-in's DuckDB gives."""
    cursor = connection.cursor()
    cursor.execute(SCHEMA)
    with StandIn(source, annotations) as pdbj:
        run = pdbj.database.execute
        run("INSERT INTO pdbj.gene_ontology_pdbmlplus VALUES ('1x02', 'A', '0004601', NULL)")
        for (table,) in run(
            "SELECT schema_name || '.' || table_name FROM duckdb_tables()"
        ).fetchall():
            for row in run(f"FROM {table}").fetchall():
                cursor.execute(f"INSERT INTO {table} VALUES %s", [row])
        for sql in [
            mine.ENTRIES,
            *(sql for tables in mine.ANNOTATIONS.values() for sql in tables.values()),
        ]:
            cursor.execute(sql)
            found = cursor.fetchall()
            assert set(found) == set(run(sql).fetchall())
            print(f"PostgreSQL: {len(found)} rows for {sql[:70]}")


def main(scratch, stack):
    postgres, s3, mlflow, prefect, dask = (free_port() for _ in range(5))

    def background(*command, **settings):
        log = stack.enter_context((scratch / f"{Path(command[0]).name}.log").open("ab"))
        stack.callback(
            subprocess.Popen(command, cwd=scratch, stdout=log, stderr=log, **settings).kill
        )

    scratch.chmod(0o777)
    owner = {"user": os.environ.get("POSTGRES_USER")}
    subprocess.run(
        ["initdb", "--username", "hemelake", scratch / "postgres"],
        check=True,
        capture_output=True,
        cwd=scratch,
        **owner,
    )
    background("postgres", "-D", "postgres", "-h", HOST, "-p", str(postgres), "-k", "", **owner)
    connection = patiently(
        psycopg2.connect, host=HOST, port=postgres, user="hemelake", dbname="postgres"
    )
    connection.autocommit = True
    for name in ("mlflow", "prefect"):
        connection.cursor().execute(f"CREATE DATABASE {name}")
    source, annotations = (
        write_archive(scratch / "source", 12, 3),
        write_enzymes(scratch / "annotations", {"1x01": "1.11.1.7"}),
    )
    check_mine_queries(connection, source, annotations)

    os.environ.update(
        AWS_ACCESS_KEY_ID=secrets.token_hex(8),
        AWS_SECRET_ACCESS_KEY=secrets.token_hex(16),
        AWS_EC2_METADATA_DISABLED="true",
        AWS_DEFAULT_REGION="us-east-1",
    )
    ports = [
        f"-{part}.port{kind}={free_port()}"
        for part in ("master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    background(
        "weed",
        "server",
        f"-dir={scratch}",
        f"-ip={HOST}",
        f"-ip.bind={HOST}",
        "-s3",
        f"-s3.port={s3}",
        f"-s3.port.grpc={free_port()}",
        "-master.volumeSizeLimitMB=64",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        *ports,
    )
    store = s3fs.S3FileSystem(endpoint_url=f"http://{HOST}:{s3}")
    patiently(store.makedirs, "hemelake", exist_ok=True)

    settings = dict(
        line.split("=", 1)
        for line in (ROOT / "mlflow/server.env").read_text().splitlines()
        if line[0] != "#"
    ) | {
        "MLFLOW_BACKEND_STORE_URI": f"postgresql+psycopg2://hemelake@{HOST}:{postgres}/mlflow",
        "MLFLOW_S3_ENDPOINT_URL": f"http://{HOST}:{s3}",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"postgresql+asyncpg://hemelake@{HOST}:{postgres}/prefect",
        "PREFECT_SERVER_UI_ENABLED": "false",
    }
    os.environ["PREFECT_HOME"] = str(scratch / "prefect")
    api = f"http://{HOST}:{prefect}/api"
    servers = [
        (["mlflow", "server"], mlflow, f"http://{HOST}:{mlflow}/health"),
        (["prefect", "server", "start"], prefect, f"{api}/health"),
    ]
    waits = [
        stack.enter_context(
            serving(
                [*command, "--host", HOST, "--port", str(port)],
                settings,
                scratch / f"{command[0]}.log",
                health,
            )
        )
        for command, port, health in servers
    ]
    quiet = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    background(sys.executable, "-m", "dask", "scheduler", "--port", str(dask), *quiet)
    for _ in range(2):
        background(
            sys.executable,
            "-m",
            "dask",
            "worker",
            f"{HOST}:{dask}",
            "--nthreads",
            "1",
            "--no-nanny",
            *quiet,
        )
    cluster = stack.enter_context(Client(f"{HOST}:{dask}", timeout=120, set_as_default=False))
    cluster.wait_for_workers(2)
    for wait in waits:
        wait()

    team, alone = hemelake.Lake(scratch / "team"), hemelake.Lake(scratch / "alone")
    for lake, services in (
        (team, f", tracking_uri: 'http://{HOST}:{mlflow}', dask_scheduler: 'tcp://{HOST}:{dask}'"),
        (alone, ""),
    ):
        lake.layout.root.mkdir()
        (lake.layout.root / "params.yaml").write_text(
            f"services: {{prefect_api_url: '{api}'{services}}}"
        )
        print(*lake.run(source, annotations), sep="\n")
    done = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    print("tasks run by each Dask worker:", *done.values())
    assert all(done.values()) and data_files(team.layout.root) == data_files(alone.layout.root)
    text = "SELECT * EXCLUDE run_id FROM predictions ORDER BY task, split, heme_id, target"
    pd.testing.assert_frame_equal(team.sql(text), alone.sql(text), atol=2e-4)
    pd.testing.assert_frame_equal(
        *(hemelake.predict(source / "1x00.cif.gz", lake=lake) for lake in (team, alone)),
        atol=1.1e-3,
    )
    assert not team.layout.tracking_database.exists() and store.glob("hemelake/mlflow/**/card.json")

    dvc(team.layout.root, "remote", "add", "--default", "team", "s3://hemelake/dvc")
    dvc(team.layout.root, "remote", "modify", "team", "endpointurl", f"http://{HOST}:{s3}")
    environment = os.environ | {"PREFECT_API_URL": api, "HEMELAKE_LAKE": str(team.layout.root)}
    for arguments in (
        "work-pool create hemelake --type process",
        f"--no-prompt deploy --all --prefect-file {shutil.copy(ROOT / 'flows/prefect.yaml', scratch)}",
        "deployment run hemelake/weekly",
        "worker start --pool hemelake --run-once",
    ):
        subprocess.run(
            [sys.executable, "-m", "prefect", *arguments.split()],
            env=environment,
            cwd=scratch,
            check=True,
            stdout=subprocess.DEVNULL,
        )
    runs = httpx.post(f"{api}/flow_runs/filter", trust_env=False).json()
    assert "COMPLETED" in [run["state_type"] for run in runs if run["deployment_id"]]
    dvc(team.layout.root, "push")
    subprocess.run(["git", "clone", "--quiet", team.layout.root, scratch / "colleague"], check=True)
    dvc(scratch / "colleague", "pull")
    colleague = hemelake.Lake(scratch / "colleague")
    assert colleague.sql("FROM hemes").equals(team.sql("FROM hemes"))
    assert hemelake.predict(source / "1x00.cif.gz", lake=colleague).predicted_function[0] == "OB"
    team.train("function-2", model="trivial")
    team.train("function-2", model="neighbour")
    store.invalidate_cache()
    n_models = len(store.glob("hemelake/mlflow/**/card.json"))
    prune_lake(team.layout, keep=1, keep_models=1)
    store.invalidate_cache()
    assert len(store.glob("hemelake/mlflow/**/card.json")) == n_models - 1
    print(
        "The cluster, the shared servers, the work pool and the S3 remote give the results of one machine."
    )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ExitStack() as processes,
    ):
        main(Path(folder), processes)
