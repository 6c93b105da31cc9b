"""Runs the converter in a venv of its own, and keeps what it makes in build/transformers."""

import fcntl
import subprocess
import venv
from pathlib import Path

from tests.support.data import ROOT

HERE = Path(__file__).parent
CACHE = ROOT / "build" / "transformers"


def convert(script, name, path):
    venv.create(CACHE / "venv", with_pip=True)
    python = CACHE / "venv" / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-r", HERE / "requirements.txt"], check=True)
    # The exporter fails while this dependency of its own is installed.
    subprocess.run([python, "-m", "pip", "uninstall", "--yes", "kernels"], check=True)
    subprocess.run([python, HERE / script, name, path], check=True)


def converted(script, name):
    path = CACHE / f"{name}.tflite"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel workers share the cache
        if not path.exists():
            convert(script, name, path)
    return path
