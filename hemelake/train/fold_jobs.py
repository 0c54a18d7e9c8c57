"""One fold as a job. Its result is stored under a digest of all that went in, so none is run twice."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from hemelake.features.geometry import Array
from hemelake.lake.files import digest
from hemelake.train.model import Examples
from hemelake.train.recipe import Recipe


@dataclass(frozen=True)
class Fold:
    recipe: Recipe
    training: Examples
    validation: Examples
    test_features: Array

    def key(self) -> str:
        model = self.recipe.new_model()
        options = model.options
        if ":" in self.recipe.task:  # a user's task may be edited
            options["operations"] = model.task.operations().tolist()
        content = hashlib.sha256(self.test_features.data)
        for examples in (self.training, self.validation):
            for part in (
                examples.features.tobytes(),
                examples.targets.tobytes(),
                examples.hemes.to_csv(index=False).encode(),
            ):
                content.update(part)
        return digest(
            self.recipe.model,
            model.code_version(),
            options,
            model.seed,
            model.task.targets,
            content.hexdigest(),
        )


# Runs the folds somewhere, and yields each one's result in order.
FoldRunner = Callable[[list[Fold]], Iterable[dict[str, Array]]]


def run_fold(fold: Fold) -> dict[str, Array]:
    model = fold.recipe.new_model()
    model.fit(fold.training, fold.validation)
    return model.test_results(fold.test_features)


def run_here(folds: list[Fold]) -> Iterable[dict[str, Array]]:
    return map(run_fold, folds)
