"""What `mlflow.pyfunc.load_model` and `mlflow models serve` load. Registered models name this module."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from hemelake.analysis.inputs import extract_named, sites_of
from hemelake.analysis.prediction import predicted_rows, titled
from hemelake.errors import StructureError
from hemelake.train.trained import Trained


@dataclass(frozen=True)
class Served:
    trained: Trained

    def predict(
        self, structures: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        """`structure` holds a file's text, never a path: a server must not read files for its callers."""
        sites = []
        for number, row in enumerate(structures.to_dict("records"), 1):
            label = row["file"] if isinstance(row.get("file"), str) else f"structure-{number}"
            try:
                sites += sites_of(
                    extract_named(row["structure"].removeprefix("\ufeff"), label), label
                )
            except StructureError as error:
                raise MlflowException.invalid_parameter_value(f"{label}: {error}") from error
        name = titled(self.trained.model.task.name, self.trained)
        return pd.DataFrame(predicted_rows(sites, {name: self.trained}))


def _load_pyfunc(path: str) -> Served:
    return Served(Trained.load(Path(path)))
