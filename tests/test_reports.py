import re

import pandas as pd

from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.lake.snapshots import open_snapshot
from hemelake.train.papers import catalogue, reproduction
from hemelake.train.registry import Registry
from hemelake.train.study import Study
from tests.support import cli


def assert_self_contained(page):
    assert not re.search(r"""(src|href)=["'](?!data:)""", page)


def test_a_structure_report_escapes_the_files_text(built, tmp_path):
    structure = synthetic_entry(1).structure
    structure.info["_struct.title"] = "</script><script>alert(1)</script>"
    structure[0][0].name = "<b>"
    (tmp_path / "x.cif").write_text(structure.make_mmcif_document().as_string())
    cli("predict", tmp_path / "x.cif", "--report", tmp_path / "x.html", "--lake", built.layout.root)
    page = (tmp_path / "x.html").read_text()
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and "<b>" not in page
    assert page.count("<img") == 2 and "<canvas" in page and "probability_or" in page
    assert_self_contained(page)


def test_every_experiment_runs_or_says_why_and_shows_in_the_report(lake, tmp_path, monkeypatch):
    # Synthetic entries have no resolution, so they stand in for the papers' selections by name.
    study = Study(open_snapshot(lake.layout))
    for name in (
        "distortion-paper",
        "distortion-paper-whole",
        "function-paper",
        "function-paper-25",
    ):
        study._datasets[name] = study.dataset("broad")
    # A network takes seconds a fold even for one epoch. test_the_cnn_* cover it.
    monkeypatch.setattr(
        reproduction,
        "_shortened",
        lambda arm, _: arm._replace(recipe=arm.recipe.with_model("neighbour")),
    )
    experiments = [each for each in catalogue.EXPERIMENTS if "discarding" not in each.name]
    reproduction.reproduce(
        study, Registry(lake.layout), experiments, reproduction.QUICK_EPOCHS, print
    )
    results = {each["name"]: each for each in reproduction.reproduced(lake.layout)}
    assert results.keys() == {each.name for each in experiments} and all(
        each["tables"] for each in results.values()
    )
    assert "Too few samples for 60%" in results["function-identity"]["notes"][0]
    assert (
        results["distortion-main"]["length"].startswith("quick")
        and results["cavity-functions"]["length"] == "full length"
    )
    confusion = results["function-three-labels"]["tables"]["confusion, three labels"]
    assert pd.DataFrame(confusion["data"]).iloc[:, 1:].sum(axis=1).tolist() == [12, 12, 12]

    cli("report", "--lake", lake.layout.root, "--output", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (
        "36 hemes from 36 entries" in page
        and "distortion, version 1" in page
        and "cavity-clusters" in page
    )
    assert_self_contained(page)
