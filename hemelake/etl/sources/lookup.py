"""Find one entry's file by its PDB id."""

from contextlib import closing
from pathlib import Path

from hemelake.errors import SourceError
from hemelake.etl.ids import entry_id, structure_files
from hemelake.etl.sources.choice import web_addresses
from hemelake.etl.sources.downloads import download, local_copies
from hemelake.etl.sources.web import Web
from hemelake.lake.layout import Layout
from hemelake.lake.settings import load_settings


def find_entry(entry: str, layout: Layout, source: str | None, scratch: Path) -> Path:
    """In the given source, else the lake's, else at PDBj. A download goes to `scratch`."""
    source = source or (
        layout.origin().source if layout.exists and not layout.origin().is_synthetic else "pdbj"
    )
    if not (addresses := web_addresses(source)):
        for path in structure_files(Path(source)):
            if entry_id(path) == entry:
                return path
        raise SourceError(
            f"no such file, and no such entry in {source}. `--source pdbj` downloads it"
        )
    if kept := local_copies(layout.raw).get(entry):
        return kept
    settings = load_settings(layout.root).downloads
    with closing(Web(settings)) as web:
        if failures := download(
            web, settings.mirrors or addresses.mirrors, {entry: "latest"}, scratch, 1
        ):
            raise SourceError(
                f"no such file, and the download failed: {failures[entry].partition('; ')[0]}"
            )
    return local_copies(scratch)[entry]
