"""The champions' answers for hemes, as one row each."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from hemelake.analysis.inputs import Inputs, Name, Site, read_extraction, read_sites
from hemelake.analysis.placement import read_placed_sites
from hemelake.errors import HemelakeError, NoHemeError
from hemelake.etl.structure.extract import Extraction
from hemelake.features.distortion import MODES
from hemelake.lake.layout import Layout
from hemelake.train.listing import Listed, registered
from hemelake.train.trained import Trained

Champions = dict[str, Trained]  # by a name such as `distortion v3`

_LEADING = (
    "file heme_id pdb_id chain residue_number comp_id heme_type axial_ligands heme_from template_rmsd"
).split()
_AT_ONCE = 1000


def load_champions(layout: Layout) -> Champions:
    return _loaded(layout, tuple(each for each in registered(layout) if each.is_champion))


@lru_cache(maxsize=1)
def _loaded(layout: Layout, champions: tuple[Listed, ...]) -> Champions:
    """A version's files never change, so a loop of calls reads them once."""
    loaded = {f"{each.task} v{each.version}": _load(layout, each) for each in champions}
    return {titled(name, trained): trained for name, trained in loaded.items()}


def _load(layout: Layout, version: Listed) -> Trained:
    if version.folder:
        with suppress(OSError):  # the registry names the version and the cause
            return Trained.load(Path(version.folder))
    from hemelake.train.registry import Registry

    registry = Registry(layout)
    return registry.load(registry.version(version.task, version.version))


def titled(name: str, trained: Trained) -> str:
    return f"{name} (synthetic)" if trained.card.is_synthetic else name


def require_champions(layout: Layout) -> Champions:
    if not (champions := load_champions(layout)):
        raise HemelakeError(
            f"The lake at {layout.root} has no champion yet. `hemelake run` trains them."
        )
    return champions


def find_sites(inputs: Inputs, names: Iterable[Name], heme_from: Name | None) -> Iterator[Site]:
    read: Callable[[Path, str], list[Site]] = _read_or_advise
    if heme_from:
        read = partial(read_placed_sites, inputs.one(heme_from, _read_template))
    return chain.from_iterable(inputs.each(names, read))


def predicted_rows(sites: Iterable[Site], champions: Champions) -> Iterator[dict[str, Any]]:
    sites = iter(sites)
    while batch := list(islice(sites, _AT_ONCE)):
        measured = np.array([[site.row[mode] for mode in MODES] for site in batch], float)
        encoded: dict[str, Any] = {}
        answers = []
        for trained in champions.values():
            # Tasks of one kind share their features.
            for model in (trained.model, trained.neighbour):
                if (key := model.encoding_key()) not in encoded:
                    encoded[key] = np.array([model.encode(site.pocket) for site in batch])
            features = encoded[trained.model.encoding_key()]
            shapes = encoded[trained.neighbour.encoding_key()]
            answers.append(trained.assess(features, shapes, measured))
        for site, *own in zip(batch, *answers, strict=True):
            yield _merged(site, own, champions)


def _merged(site: Site, answers: list[dict[str, Any]], champions: Champions) -> dict[str, Any]:
    """Nearest pockets come from the champion that knows most hemes."""
    row = {name: site.row[name] for name in _LEADING if name in site.row}
    for answer in answers:
        for name, value in answer.items():
            if name.startswith(("predicted_", "probability_")):
                if (column := name.removeprefix("predicted_")) in site.row:
                    row[column] = site.row[column]
                # Intervals were calibrated on true frames, and would be far too narrow for a placed one.
                row[name] = (
                    None if "heme_from" in row and name.endswith(("_low", "_high")) else value
                )
    widest, _ = max(
        zip(answers, champions.values(), strict=True), key=lambda pair: len(pair[1].hemes)
    )
    row |= {
        **{name: widest[name] for name in ("nearest_pockets", "similarity", "is_unfamiliar")},
        "is_trained_on": any(answer["is_trained_on"] for answer in answers),
        "models": ", ".join(champions),
    }
    return row | site.row


def _read_or_advise(path: Path, label: str) -> list[Site]:
    try:
        return read_sites(path, label)
    except NoHemeError as error:
        raise NoHemeError(f"{error}. --heme-from TEMPLATE places one from a homologue") from error


def _read_template(path: Path, label: str) -> Extraction:
    found = read_extraction(path, label)
    found.require_heme()
    return found
