"""An experiment is a list of cross-validations, and analyses that turn their results into tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from hemelake.train.out_of_fold import OutOfFold
from hemelake.train.recipe import Recipe
from hemelake.train.study import Study


class Arm(NamedTuple):
    label: str
    recipe: Recipe
    split: str = "random"
    paper: str | None = None  # the paper's figure for it


Results = list[tuple[Arm, OutOfFold]]
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    arms: Sequence[Arm] = ()
    analyses: Sequence[Callable[[Results], Tables]] = ()
    survey: Callable[[Study], Tables] | None = None  # needs no training
