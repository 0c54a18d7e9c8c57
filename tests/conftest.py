import os
import shutil

import pytest
from hypothesis import settings

from hemelake import Lake
from hemelake.flows.servers import prefect_server
from hemelake.lake.layout import Layout
from hemelake.lake.snapshots import open_snapshot
from hemelake.train.study import Study
from tests.support import HAS_TORCH, write_archive

collect_ignore_glob = [] if HAS_TORCH else ["test_cnn*.py"]

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
for name in [name for name in os.environ if name.startswith("HEMELAKE_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    """One real server for every flow of the suite."""
    with prefect_server(Layout(tmp_path_factory.mktemp("prefect"))) as url:
        os.environ["HEMELAKE_PREFECT_API_URL"] = url
        yield url


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = write_archive(tmp_path_factory.mktemp("archive"), n_families=12, n_members=3)
    (folder / "9bad.cif.gz").write_bytes((folder / "1x00.cif.gz").read_bytes()[:900])
    return folder


@pytest.fixture(scope="session")
def built(prefect, archive, tmp_path_factory):
    """A lake with champions. Tests that write use `lake`."""
    lake = Lake(tmp_path_factory.mktemp("built") / "it's a [lake] 100%")
    lake.run(archive)
    return lake


@pytest.fixture
def lake(built, tmp_path):
    return Lake(shutil.copytree(built.layout.root, tmp_path / "lake"))


@pytest.fixture
def source(archive, tmp_path):
    return shutil.copytree(archive, tmp_path / "source")


@pytest.fixture
def study(lake):
    return Study(open_snapshot(lake.layout))
