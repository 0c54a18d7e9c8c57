import sys
from pathlib import Path


def main():
    from hemelake.etl.stages import run_stage

    run_stage(sys.argv[2], Path.cwd())
