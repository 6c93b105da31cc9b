"""Runs a script in the converter's own venv, which it makes in build/transformers."""

import fcntl
import subprocess
import sys
import venv
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[1] / "build" / "transformers"


def _convert(script: Path, name: str, path: Path) -> None:
    venv.create(CACHE / "venv", with_pip=True)
    python = CACHE / "venv" / "bin" / "python"
    call = partial(subprocess.run, check=True, stdout=sys.stderr)
    call([python, "-m", "pip", "install", "--quiet", "-r", HERE / "requirements.txt"])
    # The exporter fails while this dependency of its own is installed.
    call([python, "-m", "pip", "uninstall", "--quiet", "--yes", "kernels"])
    call([python, script, name, path])


def converted(script: Path, name: str) -> Path:
    """The model that `script NAME FILE` writes, which is kept."""
    path = CACHE / f"{name}.tflite"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel workers share the cache
        if not path.exists():
            _convert(script, name, path)
    return path
