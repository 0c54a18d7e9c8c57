"""The manual's examples run as they are written."""

import re
import shlex
import subprocess
import sys

import pytest

import hemelake
from hemelake.cli import cli as commands
from hemelake.etl.sources.synthetic import synthetic_entry
from hemelake.lake.settings import Settings, load_settings
from tests.column_reference import PATH, column_reference
from tests.support import ROOT, cli, needs_torch

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_column_reference_is_current():
    assert PATH.read_text("utf-8") == column_reference()


def test_the_listed_defaults_are_the_real_ones(tmp_path):
    (tmp_path / "params.yaml").write_text(blocks("docs/settings.md", "yaml")[0])
    assert load_settings(tmp_path).model_dump() == Settings(datasets={}).model_dump()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_command_lines_are_valid(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
    for line in re.findall(r"^hemelake (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        name, *arguments = shlex.split(line, comments=True)
        commands.commands[name].make_context(name, arguments)


@needs_torch
def test_the_python_examples(lake, tmp_path):
    (tmp_path / "model.cif").write_text(synthetic_entry(1).mmcif())
    examples = [
        block for page in PAGES for block in blocks(page, "python") if not block.startswith("# ")
    ]
    checks = "assert len(hemes) == 12 and len(predictions) == 1 and len(predicted) == 36"
    subprocess.run([sys.executable, "-c", "\n".join([*examples, checks])], cwd=tmp_path, check=True)


def test_a_model_and_a_task_are_one_file_each(lake, archive, tmp_path, monkeypatch):
    for block in blocks("docs/extending.md", "python")[:2]:
        (tmp_path / block.split()[1]).write_text(block)
    for line in blocks("docs/extending.md", "sh")[0].splitlines():
        cli(*line.split()[1:], cwd=tmp_path)
    monkeypatch.chdir(tmp_path)
    row = hemelake.predict(archive / "1x00.cif.gz").iloc[0]
    assert row.predicted_fe_n_distance == pytest.approx(row.fe_n_distance, abs=0.15)


def test_the_sql_examples_run(built):
    """test_corpus.py checks that each finds rows among real entries."""
    assert [len(built.sql(text).columns) > 1 for text in blocks("docs/sql.md", "sql")] == [
        True
    ] * 10
