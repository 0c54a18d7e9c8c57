import csv
import io
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from hemelake import HemelakeError
from hemelake.lake.journal import recording
from hemelake.lake.schema import ALL_TABLES
from tests.support import cli


@pytest.mark.parametrize(
    "text",
    [
        "COPY hemes TO '{root}/tables/hemes.parquet'",
        "COPY (PIVOT hemes ON function USING count(*)) TO '{root}/out.csv'",
        "DELETE FROM hemes",
        "SELECT 1; COPY hemes TO '{root}/out.csv'",
        "SET enable_external_access = true",
        "ATTACH '{root}/new.db'",
        "FROM read_text('{root}/params.yaml')",
        "EXPLAIN ANALYZE COPY hemes TO '{root}/out.csv'",
    ],
)
def test_sql_cannot_write_or_read_other_files(text, lake):
    with pytest.raises(HemelakeError, match=r"read-only|Permission|Parser Error"):
        lake.sql(text.format(root=lake.layout.root))


def test_every_table_has_its_declared_columns(built):
    assert set(built.sql("SHOW TABLES").name) == set(ALL_TABLES)
    for name, table in ALL_TABLES.items():
        assert built.sql(f"DESCRIBE {name}").iloc[:, :2].to_numpy().tolist() == [
            list(column[:2]) for column in table.columns
        ]


def test_text_stays_text_and_numbers_stay_numbers(built, tmp_path):
    text = (
        "SELECT '=1+1' AS a, -0.5::DOUBLE AS b, 'x' || chr(27) || '[2J' AS c, NULL AS d, 'NA' AS e"
    )
    run = lambda *options: cli("sql", text, "--lake", built.layout.root, *options).stdout  # noqa: E731
    assert list(csv.reader(io.StringIO(run("--format", "csv"))))[1] == [
        "'=1+1",
        "-0.5",
        "x\\x1b[2J",
        "",
        "NA",
    ]
    assert json.loads(run("--format", "json")) == [
        {"a": "=1+1", "b": -0.5, "c": "x\x1b[2J", "d": None, "e": "NA"}
    ]
    assert "\x1b" not in run()
    assert run("--output", tmp_path / "out.parquet") == ""
    assert pd.read_parquet(tmp_path / "out.parquet").a.tolist() == ["=1+1"]


def test_a_workbook_keeps_ids_as_text_and_runs_no_formula(built, tmp_path):
    text = (
        "SELECT '1e29' AS id, '=1+1' AS a, '{=1}' AS b, 'http://x' AS c, 'Å' AS d, 1.5 AS e, "
        "DATE '2027-01-31' AS f, NULL AS g, 'nan'::DOUBLE AS h, 1::BIGINT << 60 AS i"
    )
    cli("sql", text, "--lake", built.layout.root, "--output", tmp_path / "out.xlsx")
    _, cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    expected = ["1e29", "=1+1", "{=1}", "http://x", "Å", 1.5, datetime(2027, 1, 31), None, None]
    assert [cell.value for cell in cells] == [*expected, str(2**60)]
    assert {cell.data_type for cell in cells[:5]} == {"s"} and not cells[3].hyperlink

    before, too_long = (tmp_path / "out.xlsx").read_bytes(), "SELECT repeat('x', 40000)"
    done = cli(
        "sql", too_long, "--lake", built.layout.root, "-o", tmp_path / "out.xlsx", check=False
    )
    assert "does not fit" in done.stderr and (tmp_path / "out.xlsx").read_bytes() == before


@pytest.mark.parametrize(
    ("at", "message"), [("previous", "only one snapshot"), ("1999-01-01", "first snapshot is of")]
)
def test_a_snapshot_that_is_not_there(at, message, built):
    with pytest.raises(HemelakeError, match=message):
        built.sql("FROM hemes", at=at)


def test_freshness_still_shows_after_many_failures(lake):
    for _ in range(6):
        with pytest.raises(OSError), recording(lake.layout, "run"):
            raise OSError
    status = lake.status()
    assert (status["last_run"], status["days_since_refresh"]) == ("failed", 0)


def test_plain_errors(built, tmp_path):
    assert (
        "The tables are: hemes"
        in cli("sql", "FROM heme", "--lake", built.layout.root, check=False).stderr
    )
    assert "no lake at" in cli("status", "--lake", tmp_path / "none", check=False).stderr
    assert not (tmp_path / "none").exists()


def test_status(built):
    [status] = json.loads(
        cli("status", "--format", "json", HEMELAKE_LAKE=str(built.layout.root)).stdout
    )
    assert (status["hemes"], status["rejects"], status["last_run"]) == (36, 1, "completed")
