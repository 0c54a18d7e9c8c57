"""The main job's second half: train what is stale, and promote what is better."""

from collections.abc import Iterator
from functools import partial

from hemelake.errors import HemelakeError, TooLittleDataError
from hemelake.flows.tasks import step
from hemelake.lake.settings import load_settings
from hemelake.train.promotion import promote
from hemelake.train.recipe import Recipe, built_in
from hemelake.train.registry import Registry, recipe_of
from hemelake.train.study import Study
from hemelake.train.training import train


def update_champions(study: Study, registry: Registry) -> Iterator[str]:
    """Refits each champion's recipe, then tries the one in the settings. Yields a line for each."""
    settings = load_settings(registry.layout.root).training
    configured = [Recipe(task=task, **settings.model_dump()) for task in built_in("task")]
    standing = [recipe_of(champion) for champion in registry.champions()]
    for recipe in standing + [each for each in configured if each not in standing]:
        try:
            yield _update(study, registry, recipe)
        except HemelakeError as error:
            # A champion's own dataset or module may be gone. It stays champion, as it is.
            if recipe in configured and not isinstance(error, TooLittleDataError):
                raise
            yield f"{recipe.task}: {recipe.title} was skipped: {str(error).rstrip('.')}."


def _update(study: Study, registry: Registry, recipe: Recipe) -> str:
    name = recipe.load_task().name
    version, is_new = step(f"train {name}", partial(train, study, registry, recipe))
    champion = registry.champion(name)
    if "decision" in version.tags and champion:
        return f"{name}: version {version.version} is up to date; the champion is version {champion.version}."
    verdict = step(f"gate {name}", partial(promote, study, registry, version))
    outcome = "is now champion" if verdict.passes else "was held back"
    which = f"new version {version.version}" if is_new else f"version {version.version}"
    return f"{name}: {which} {outcome} ({verdict.reason}).\n  {version.tags['scores']}"
