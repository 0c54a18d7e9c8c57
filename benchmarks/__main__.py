import importlib
from pathlib import Path

import click

SPEED = ["cnn", "extraction", "voxels", "commands"]
OTHERS = ["scale", "accuracy", "placement", "replay"]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SPEED + OTHERS))
@click.option(
    "--corpus",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="Holds archive/ and annotations/.",
)
@click.option(
    "--lake",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="Built from the corpus by `hemelake run`.",
)
def main(names: tuple[str, ...], corpus: Path, lake: Path) -> None:
    """Runs the named benchmarks; by default the four on speed."""
    for name in names or SPEED:
        print(f"\n## {name}", flush=True)
        importlib.import_module(f"benchmarks.{name}").main(corpus.resolve(), lake.resolve())


if __name__ == "__main__":
    main()
