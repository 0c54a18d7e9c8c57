"""A tenfold corpus: each entry ten times, with new ids, its own mutations and the same atoms."""

import gzip
import random
import re
import shutil
from pathlib import Path

from benchmarks.timing import whole_process
from hemelake.etl.ids import entry_id, structure_files

_AMINO_ACIDS = "ALA ARG ASN ASP GLN GLU GLY ILE LEU LYS PHE PRO SER THR TYR VAL".split()
_MUTATED_SHARE = 0.03


def mutated(text: str, seed: str) -> str:
    chance = random.Random(seed)

    def mutate(table: re.Match) -> str:
        return re.sub(
            "|".join(_AMINO_ACIDS),
            lambda name: (
                chance.choice(_AMINO_ACIDS) if chance.random() < _MUTATED_SHARE else name[0]
            ),
            table[0],
        )

    return re.sub(r"(?:_entity_poly_seq\.\w+\s+)+[^_#]*", mutate, text, count=1)


def write_entry(path: Path, folder: Path, names: list[str], week: int = 0) -> None:
    text = gzip.decompress(path.read_bytes()).decode()
    head, mark, rest = text.partition("\n_atom_site.")
    shared = gzip.compress((mark + rest).encode(), 4)
    for name in names:
        (folder / f"{name}.cif.gz").write_bytes(
            gzip.compress(mutated(head, f"{name} {week}").encode(), 4) + shared
        )


def write_tenfold(corpus: Path, folder: Path) -> None:
    (folder / "archive").mkdir(parents=True)
    for path in structure_files(corpus / "archive"):
        write_entry(
            path, folder / "archive", [f"pdb_100{copy}{entry_id(path)}" for copy in range(10)]
        )
    shutil.copytree(corpus / "annotations", folder / "annotations", copy_function=shutil.copyfile)
    wanted = {entry_id(path) for path in structure_files(corpus / "archive")}
    for path in (folder / "annotations").glob("*.csv.gz"):
        lines = gzip.decompress(path.read_bytes()).decode().splitlines(keepends=True)
        rows = [
            f"pdb_100{copy}{line}" for line in lines[2:] if line[:4] in wanted for copy in range(10)
        ]
        path.write_bytes(gzip.compress("".join(lines[:2] + rows).encode(), 4))


def main(corpus: Path, lake: Path) -> None:
    """Works in a folder beside the lake, and leaves it there."""
    folder = lake.with_name(f"{lake.name}-scale")
    shutil.rmtree(folder, ignore_errors=True)
    write_tenfold(corpus, folder)

    def first(command: str, name: str, place: Path) -> float:
        source = ("--source", place / "archive", "--annotations", place / "annotations")
        return whole_process(f"first {command}, {name}", command, "--lake", folder / name, *source)

    first("run", "trained", corpus)
    for line in (
        "run",
        "train function-3 --seed 1",
        "promote function-3 --force",
        "rollback function-3",
    ):
        whole_process(f"then {line}", *line.split(), "--lake", folder / "trained")
    seconds = [first("refresh", "corpus", corpus), first("refresh", "tenfold", folder)]
    print(f"time per entry: {seconds[1] / seconds[0] / 10:.2f} × the corpus's")
    tenfold = ("--lake", folder / "tenfold")
    paths = random.Random(0).sample(structure_files(corpus / "archive"), 20)
    for path in paths[:12]:
        write_entry(path, folder / "archive", [f"pdb_2000{entry_id(path)}"])
    for path in paths[12:18]:
        write_entry(path, folder / "archive", [f"pdb_1000{entry_id(path)}"], week=1)
    for path in paths[18:]:
        (folder / f"archive/pdb_1000{entry_id(path)}.cif.gz").unlink()
    before = _cached(folder / "tenfold")
    week = whole_process("a week: 12 new, 6 revised, 2 gone", "refresh", *tenfold)
    print(
        f"{week / seconds[1]:.1%} of the full build; the store grew from {before:.0f} to "
        f"{_cached(folder / 'tenfold'):.0f} MiB"
    )
    for name in ("corpus", "tenfold"):
        (folder / name / "params.yaml").write_text("datasets: {sharp: resolution <= 1.8}")
        whole_process(f"a new dataset, {name}", "refresh", "--offline", "--lake", folder / name)
    whole_process("run: training on the tenfold lake", "run", *tenfold)
    whole_process("the cavity analyses", "reproduce", "cavity", *tenfold)


def _cached(lake: Path) -> float:
    return (
        sum(path.stat().st_size for path in (lake / ".dvc/cache").rglob("*") if path.is_file())
        / 2**20
    )
