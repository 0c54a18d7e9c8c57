"""Git, run on the lake's own repository and deaf to the user's configuration, hooks and identity."""

import os
import subprocess
from pathlib import Path

from hemelake.errors import HemelakeError


def isolated_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    identity = {"NAME": "hemelake", "EMAIL": "hemelake@localhost"}
    return {
        **kept,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        **{
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in identity.items()
        },
    }


def git(root: Path, *arguments: str) -> str:
    options = [
        f"core.hooksPath={os.devnull}",
        "gc.auto=0",
        "maintenance.auto=false",
        "core.fsync=all",
    ]
    command = [
        "git",
        "--git-dir=.git",
        *(word for option in options for word in ("-c", option)),
        *arguments,
    ]
    try:
        done = subprocess.run(
            command, cwd=root, env=isolated_environment(), capture_output=True, encoding="utf-8"
        )
    except FileNotFoundError as error:
        raise HemelakeError(
            "hemelake keeps a lake's history in git, which is not installed."
        ) from error
    if done.returncode:
        raise HemelakeError(f"git {arguments[0]} failed in {root}: {done.stderr.strip()}")
    return done.stdout
