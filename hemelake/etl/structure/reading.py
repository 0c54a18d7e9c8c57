"""mmCIF or legacy PDB, gzipped or not, into a gemmi structure."""

import gzip
import io
import re
import zlib
from pathlib import Path

import gemmi

from hemelake.errors import StructureError

MAX_BYTES = 512 * 2**20  # after decompression

_CIF_START = re.compile(r"(?:\s|#[^\n]*\n)*+data_", re.IGNORECASE)

# gemmi reads no atoms without these columns, though each has a harmless value.
_COLUMN_DEFAULTS = {"id": "0", "label_alt_id": ".", "type_symbol": "X", "label_asym_id": "."}
_NEEDED_COLUMNS = (
    ("Cartn_x",),
    ("Cartn_y",),
    ("Cartn_z",),
    ("label_atom_id", "auth_atom_id"),
    ("label_comp_id", "auth_comp_id"),
    ("label_seq_id", "auth_seq_id"),
)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            chunks, size = [], 0
            while size <= MAX_BYTES and (chunk := stream.read(2**22)):
                chunks.append(chunk)
                size += len(chunk)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise StructureError(f"the gzip data is truncated or corrupt ({error})") from error
    except OSError as error:
        raise StructureError(f"cannot be read ({error.strerror})") from error
    if size > MAX_BYTES:
        raise StructureError(f"larger than the limit of {MAX_BYTES >> 20} MiB, uncompressed")
    return io.TextIOWrapper(io.BytesIO(b"".join(chunks)), "utf-8-sig", errors="replace").read()


def read_structure(text: str) -> tuple[gemmi.Structure, gemmi.cif.Block | str]:
    """The first model, and where its header is: the mmCIF block or the PDB text."""
    if not text or text.isspace():
        raise StructureError("the file is empty")
    header: gemmi.cif.Block | str
    try:
        if _CIF_START.match(text):
            header = _atom_block(gemmi.cif.read_string(text))
            structure = gemmi.make_structure_from_block(header)
        else:
            header, structure = text, _read_legacy(text)
    except (RuntimeError, ValueError) as error:
        cause = re.sub(r"^string:(\d+)\S*", r"line \1:", " ".join(str(error).split()))[:200]
        raise StructureError(f"truncated or malformed: {cause}") from error
    if not len(structure) or not structure[0].count_atom_sites():
        raise StructureError("holds no atoms: not an mmCIF or PDB structure, or cut short")
    del structure[1:]
    return structure, header


def _read_legacy(text: str) -> gemmi.Structure:
    # Files from before 1996 keep the id and a line number where the element now stands.
    first_atom = re.search(r"^ATOM  .*", text, re.MULTILINE)
    is_numbered = first_atom and re.fullmatch(r".{72}\w{4} *\d+\s*", first_atom[0])
    return gemmi.read_pdb_string(text + "\n", max_line_length=72 if is_numbered else 0)


def _atom_block(document: gemmi.cif.Document) -> gemmi.cif.Block:
    for block in document:
        loop = block.find_mmcif_category("_atom_site.").loop
        if loop is None:
            continue
        present = {tag.lower().removeprefix("_atom_site.") for tag in loop.tags}
        for alternatives in _NEEDED_COLUMNS:
            if not any(name.lower() in present for name in alternatives):
                raise StructureError(f"lacks the column _atom_site.{alternatives[0]}")
        for name, value in _COLUMN_DEFAULTS.items():
            if name not in present:
                loop.add_columns([f"_atom_site.{name}"], value)
        return block
    raise StructureError("holds no _atom_site table: not a structure, or cut short")
