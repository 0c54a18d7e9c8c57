"""Rows for the tables `predictions` and `live_scores`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from hemelake.features.geometry import Array
from hemelake.lake.parquet import write_file
from hemelake.lake.schema import RESULT_TABLES
from hemelake.train.task import Task


def by_target(task: Task, hemes: pd.DataFrame, observed: Array, predicted: Array) -> pd.DataFrame:
    return hemes.iloc[np.repeat(np.arange(len(hemes)), len(task.targets))].assign(
        task=task.name,
        target=task.targets * len(hemes),
        observed=observed.ravel(),
        predicted=predicted.ravel().round(4),
    )


def write_results(root: Path, table: str, name: str, rows: pd.DataFrame) -> None:
    declared = RESULT_TABLES[table]
    write_file(
        root / declared.path / f"{name}.parquet",
        table,
        pa.Table.from_pandas(rows[declared.names], preserve_index=False),
    )
