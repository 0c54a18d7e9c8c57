"""The stages of `dvc.yaml`, and the digests of their code."""

import json
import pkgutil
from pathlib import Path

from hemelake.lake.files import code_digest, write_text

_TABLE_CODE = ("lake/schema.py", "lake/parquet.py")
_ALIGNMENT_CODE = ("etl/alignment.py", "etl/clustering.py", "etl/annotations.py")

# Stage NAME runs `build_NAME` of `etl/NAME.py`, and also depends on these files.
STAGES = {
    "shards": ("features/*.py", "lake/pockets.py"),
    "labels": ("etl/label_rules.py", "etl/corrections.py", "etl/ontology.py", "etl/annotations.py"),
    "sequences": (*_ALIGNMENT_CODE, "etl/families.py"),
    "datasets": (
        *_ALIGNMENT_CODE,
        "etl/hemes.py",
        "etl/selections.py",
        "etl/conditions.py",
        "lake/folds.py",
    ),
}


def run_stage(name: str, root: Path) -> None:
    pkgutil.resolve_name(f"hemelake.etl.{name}:build_{name}")(root)


def stage_digest(name: str) -> str:
    return code_digest(f"etl/{name}.py", *STAGES[name], *_TABLE_CODE)


def extractor_digest() -> str:
    return code_digest(
        "etl/structure/*.py",
        "etl/ids.py",
        "etl/batches.py",
        "features/*.py",
        "lake/pockets.py",
        *_TABLE_CODE,
    )


def record_code(root: Path) -> None:
    write_text(
        root / "code.json",
        json.dumps({name: stage_digest(name) for name in STAGES}, indent=2) + "\n",
    )
