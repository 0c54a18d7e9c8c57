"""Writes docs/tables.md from the schema."""

from hemelake.lake.schema import ALL_TABLES
from tests.support import ROOT

PATH = ROOT / "docs/tables.md"
_HEAD = """# Tables

Generated from `hemelake/lake/schema.py`. Missing values are NULL. `predictions` and `live_scores`
lie beside the snapshots, so `--at` does not change them.
"""


def column_reference():
    lines = [_HEAD]
    for name, table in ALL_TABLES.items():
        lines += [
            f"## {name}\n",
            f"{table.doc}\n",
            "| Column | Type | Meaning and unit |",
            "|---|---|---|",
        ]
        lines += [*(f"| `{each.name}` | {each.type} | {each.doc} |" for each in table.columns), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PATH.write_text(column_reference(), "utf-8")
