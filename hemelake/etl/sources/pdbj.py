"""The default source: PDBj Mine says which entries there are, and the mirrors supply them."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass

from hemelake.errors import SourceError
from hemelake.etl.annotations import SIFTS, annotation_table, read_sifts
from hemelake.etl.ids import pdb_id
from hemelake.etl.sources import mine
from hemelake.etl.sources.addresses import Addresses
from hemelake.etl.sources.catalog import Catalog, read_successors
from hemelake.etl.sources.downloads import download, local_copies
from hemelake.etl.sources.web import UnreachableError, Web, check_gzip
from hemelake.lake.files import write_bytes
from hemelake.lake.layout import Layout
from hemelake.lake.settings import Downloads

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Pdbj:
    layout: Layout
    addresses: Addresses
    settings: Downloads

    def catalog(self, with_annotations: bool) -> Catalog:
        catalog = Catalog(successors=self._successors)
        with closing(Web(self.settings)) as web:
            revisions = self._revisions(web, catalog)
            mirrors = self.settings.mirrors or self.addresses.mirrors
            failures = download(web, mirrors, revisions, self.layout.raw, self.settings.connections)
            copies = local_copies(self.layout.raw)
            for entry, cause in failures.items():
                outcome = (
                    "the latest revision was not fetched, so an earlier one stands"
                    if entry in copies
                    else "not fetched"
                )
                catalog.reject(entry, f"{entry}.cif.gz", f"{outcome}: {cause}")
            present = {
                entry: (f"{entry}.cif.gz", copies[entry]) for entry in revisions if entry in copies
            }
            catalog.add_files(present, self.layout.work)
            for kind in mine.ANNOTATIONS:
                if with_annotations or kind not in SIFTS:
                    self._add_annotations(web, kind, catalog)
            if with_annotations:
                self._add_ontology(web, catalog)
        return catalog

    def require_connection(self) -> None:
        with closing(
            Web(self.settings.model_copy(update={"attempts": 1, "timeout_seconds": 5}))
        ) as web:
            try:
                web.get(self.addresses.mine, len, {"q": "SELECT 1", "format": "json"})
            except UnreachableError as error:
                raise SourceError(
                    f"PDBj Mine: {error}. Check the network, or read a local folder with --source FOLDER."
                ) from error
            except SourceError:
                pass  # it is there, and the real queries are retried

    def _revisions(self, web: Web, catalog: Catalog) -> dict[str, str]:
        try:
            rows = mine.ask(web, self.addresses.mine, "entries", mine.ENTRIES, 2, self.layout.raw)
        except SourceError as error:
            raise SourceError(
                f"PDBj Mine gave no list of entries: {error}. The lake is unchanged; try "
                "again later, or use --source FOLDER."
            ) from error
        revisions = {}
        # Both values become part of a file's name, so nothing else is let through.
        for listed, day in rows:
            if (entry := pdb_id(listed)) and (match := _DATE.match(day or "")):
                revisions[entry] = match[0]
            else:
                catalog.reject(
                    listed, "", f"Mine listed it without a valid id and revision date ({day!r})"
                )
        return revisions

    def _add_annotations(self, web: Web, kind: str, catalog: Catalog) -> None:
        causes = []
        for table, sql in mine.ANNOTATIONS[kind].items():
            try:
                rows = mine.ask(web, self.addresses.mine, table, sql, 3, self.layout.raw)
            except SourceError as error:
                causes.append(str(error))
                continue
            if rows or kind not in SIFTS:
                if kind == "go":
                    rows = [
                        (entry, chain, term and f"GO:{term.removeprefix('GO:')}")
                        for entry, chain, term in rows
                    ]
                catalog.annotations.append(annotation_table(kind, table, rows))
                return
        if kind in SIFTS:
            name = SIFTS[kind][0]
            path = self.layout.raw / "sifts" / f"{name}.csv.gz"
            try:
                write_bytes(path, web.get(self.addresses.sifts.format(name=name), check_gzip))
                catalog.annotations.append(read_sifts(path, kind, catalog.files.keys()))
                return
            except SourceError as error:
                causes.append(str(error))
        catalog.missing.append(f"no {kind} annotations: {'; '.join(causes)}")

    def _add_ontology(self, web: Web, catalog: Catalog) -> None:
        """Fetched once: labels should not drift with the ontology. Delete the file to renew it."""
        path = self.layout.raw / "go-basic.obo"
        try:
            if not path.exists():
                write_bytes(path, web.get(self.addresses.ontology, _check_obo))
            catalog.ontology = path
        except SourceError as error:
            catalog.missing.append(f"no Gene Ontology: {error}")

    def _successors(self) -> dict[str, str]:
        """Empty if the holdings cannot be had: the next refresh asks again."""
        with closing(Web(self.settings)) as web:
            for url in self.addresses.holdings:
                with suppress(SourceError, ValueError):
                    return read_successors(web.get(url, check_gzip))
        return {}


def _check_obo(body: bytes) -> None:
    if b"[Term]" not in body:
        raise ValueError("not an OBO file")
