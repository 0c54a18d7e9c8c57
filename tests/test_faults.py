import os
import resource
import shutil
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest

from hemelake import HemelakeError, Lake
from hemelake.lake.journal import past_runs
from hemelake.lake.layout import Origin
from tests.kills import kill_during, outcome, reading, recent_step, start
from tests.support import COMMAND, cli, data_files, write_entry


@pytest.fixture(scope="module")
def grown(built, archive, tmp_path_factory):
    """A source with six more entries, and the lake that an undisturbed run makes of it."""
    folder = tmp_path_factory.mktemp("grown")
    source = shutil.copytree(archive, folder / "source")
    for family in range(20, 26):
        write_entry(source, family, 0)
    clean = Lake(shutil.copytree(built.layout.root, folder / "lake"))
    clean.run(source)
    return source, clean


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_kills_lose_nothing(lake, grown):
    source, clean = grown
    with reading(lake, [36, 42]):
        assert kill_during(lake, source, "dvc repro", 1.0, is_whole_group=True)
        assert lake.status()["last_run"] == "interrupted"
        assert kill_during(lake, source, "train", 0.5, is_whole_group=False)
        lake.run()
    assert outcome(lake) == outcome(clean)


def test_a_second_run_a_dead_worker_a_full_disk_and_ctrl_c(lake, grown):
    source, clean = grown
    with start(lake, "refresh", "--source", source) as process:

        def workers():
            return [
                each
                for each in psutil.Process(process.pid).children()
                if "popen_loky" in " ".join(each.cmdline())
            ]

        wait_for(workers)[0].kill()
        wait_for(lambda: recent_step(lake) == "dvc repro")  # so the batch was retried
        os.killpg(process.pid, signal.SIGSTOP)
        with pytest.raises(HemelakeError, match=f"`hemelake refresh`, process {process.pid}"):
            lake.refresh()
        os.killpg(process.pid, signal.SIGCONT)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate()[1] and process.returncode
    assert lake.status()["last_run"] == "interrupted"

    full = subprocess.run(
        [*COMMAND, "refresh", "--source", source, "--lake", lake.layout.root],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 1 and "too large" in full.stderr and "Traceback" not in full.stderr
    assert len(lake.sql("FROM hemes")) == 36
    lake.refresh(source)
    assert data_files(lake.layout.root) == data_files(clean.layout.root)


def test_the_example_needs_nothing_of_the_users_and_touches_nothing(tmp_path, monkeypatch):
    """With its own Prefect server, inside a git repository whose hooks refuse everything."""
    monkeypatch.delenv("HEMELAKE_PREFECT_API_URL", raising=False)
    home, project, hooks = (tmp_path / name for name in ("home", "project", "hooks"))
    for folder in (home, project, hooks):
        folder.mkdir()
    (hooks / "pre-commit").write_text("#!/bin/sh\nexit 1\n")
    (hooks / "pre-commit").chmod(0o755)
    (home / ".gitconfig").write_text(f"[core]\nhooksPath = {hooks}\n[commit]\ngpgsign = true\n")
    subprocess.run(["git", "init", "--quiet", project], check=True)
    before = sorted((project / ".git").rglob("*"))
    theirs = {
        "MLFLOW_TRACKING_URI": f"sqlite:///{home}/mlflow.db",
        "PREFECT_HOME": f"{home}/prefect",
        "GIT_DIR": str(project / ".git"),
    }
    done = cli("example", cwd=project, HOME=str(home), **theirs)
    assert "90 synthetic hemes" in done.stdout and done.stdout.count("is now champion") == 3
    assert done.stdout.endswith("hemelake run --lake lake\n") and "rror" not in done.stderr
    assert sorted((project / ".git").rglob("*")) == before
    assert {path.name for path in project.iterdir()} == {".git", "example-lake"}
    assert {path.name for path in home.iterdir()} <= {".gitconfig", ".cache", ".config"}
    assert (
        "never share a lake"
        in cli("run", "--lake", project / "example-lake", "--source", home, check=False).stderr
    )


def test_the_schedule_catches_up_shows_a_failure_and_tries_again(prefect, lake):
    shutil.rmtree(lake.layout.root / "results/runs")
    lake.layout.remember(Origin(str(lake.layout.root / "unmounted")))
    with start(lake, "schedule") as process:
        try:
            wait_for(lambda: [run for run in past_runs(lake.layout) if run["state"] == "failed"])

            def deployed_runs(wanted):
                runs = httpx.post(f"{prefect}/flow_runs/filter", trust_env=False).json()
                return [run for run in runs if run["deployment_id"] and wanted(run)]

            [failed] = wait_for(lambda: deployed_runs(lambda run: run["state_type"] == "FAILED"))
            assert "unmounted is not a folder" in failed["state"]["message"]
            [retry] = wait_for(
                lambda: deployed_runs(lambda run: "retry" in str(run["idempotency_key"]))
            )
            wait = datetime.fromisoformat(retry["expected_start_time"]) - datetime.now(UTC)
            assert timedelta(hours=5.9) < wait < timedelta(hours=6)
            [deployment] = httpx.post(f"{prefect}/deployments/filter", trust_env=False).json()
            assert deployment["schedules"][0]["schedule"]["cron"] == "0 3 * * 3"
            assert any("The run failed: The source" in line for line in process.stderr)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
