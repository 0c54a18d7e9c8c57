"""Where PDBj and its companions are on the web."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from hemelake.etl.ids import long_id
from hemelake.etl.sources.catalog import REMOVED_ENTRIES

_DIVIDED = "/pub/pdb/data/structures/divided/mmCIF/{hash}/{id}.cif.gz"
_BY_LONG_ID = "/download/{long_id}.cif.gz"  # the only form expected to outlive 2027-07-21


@dataclass(frozen=True)
class Addresses:
    mine: str = "https://pdbj.org/rest/newweb/search/sql"
    sifts: str = "https://ftp.ebi.ac.uk/pub/databases/msd/sifts/flatfiles/csv/{name}.csv.gz"
    ontology: str = "https://purl.obolibrary.org/obo/go/go-basic.obo"
    mirrors: tuple[str, ...] = (
        f"https://files.pdbj.org{_DIVIDED}",
        f"https://data.pdbj.org{_DIVIDED}",
        f"https://files.wwpdb.org{_DIVIDED}",
        f"https://files.wwpdb.org{_BY_LONG_ID}",
        f"https://files-beta.wwpdb.org{_BY_LONG_ID}",
    )
    holdings: tuple[str, ...] = (
        f"https://files.wwpdb.org/pub/pdb/holdings/{REMOVED_ENTRIES}",
        f"https://files.wwpdb.org/pub/wwpdb/pdb/holdings/{REMOVED_ENTRIES}",
    )

    def under(self, base: str) -> "Addresses":
        """The same paths on one server, such as a proxy or a stand-in. No other host is asked."""

        def moved(*urls: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(base.rstrip("/") + urlsplit(url).path for url in urls))

        [mine, sifts, ontology] = moved(self.mine, self.sifts, self.ontology)
        return Addresses(mine, sifts, ontology, moved(*self.mirrors), moved(*self.holdings))


def file_url(template: str, entry: str) -> str:
    for name, value in {"id": entry, "long_id": long_id(entry), "hash": entry[-3:-1]}.items():
        template = template.replace(f"{{{name}}}", value)
    return template
