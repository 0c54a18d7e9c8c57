"""The registered versions, for readers. A lake's own store is listed again only when it has changed."""

from contextlib import suppress

from pydantic import BaseModel, ConfigDict, ValidationError

from hemelake.lake.files import digest, file_digest, write_text
from hemelake.lake.layout import Layout
from hemelake.lake.settings import team_store


class Listed(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: str
    version: int
    is_champion: bool
    recipe: str
    snapshot: str
    data: str
    decision: str | None
    scores: str
    run_id: str
    folder: str | None  # of the model's files, if they are on this machine


class _Remembered(BaseModel):
    store: str
    versions: list[Listed]


# The columns of `hemelake models`.
LISTED = [name for name in Listed.model_fields if name != "folder"]


def registered(layout: Layout) -> list[Listed]:
    """By task, newest first. Importing MLflow takes longer than all else in a prediction."""
    if team_store(layout):
        return _asked(layout)
    if not layout.tracking_database.exists():
        return []
    memory = layout.work / "registry.json"
    store = digest(layout.root, file_digest(layout.tracking_database))
    with suppress(OSError, ValidationError):
        if (remembered := _Remembered.model_validate_json(memory.read_bytes())).store == store:
            return remembered.versions
    versions = _asked(layout)
    with suppress(OSError):  # a reader may have no right to write
        write_text(memory, _Remembered(store=store, versions=versions).model_dump_json())
    return versions


def prepare_for_readers(layout: Layout) -> None:
    """For a writer, which has MLflow imported anyway. A team's store is never remembered."""
    if not team_store(layout):
        registered(layout)


def _asked(layout: Layout) -> list[Listed]:
    from hemelake.train.registry import Registry, local_folder, recipe_of, task_of

    registry = Registry(layout)
    champions = {each.run_id for each in registry.champions()}
    return [
        Listed(
            task=task_of(each),
            version=int(each.version),
            is_champion=each.run_id in champions,
            recipe=recipe_of(each).title,
            run_id=str(each.run_id),
            folder=local_folder(each),
            decision=each.tags.get("decision"),
            **{name: each.tags[name] for name in ("snapshot", "data", "scores")},
        )
        for each in registry.all_versions()
    ]
