"""Real transformers, converted with litert-torch: `pytest -m long tests/transformers`.

The first run installs the converter in a venv of its own and downloads the weights. The results
are kept in build/transformers; a machine with no network needs only the .tflite and .npz files.
"""

import fcntl
import subprocess
import venv
from pathlib import Path

import numpy as np
import pytest

from modelkit import open_model, run
from modelkit.cutting import layers_of
from tests.support.compare import assert_calls_agree
from tests.support.data import ROOT
from tests.support.gpu import assert_whole

HERE = Path(__file__).parent
CACHE = ROOT / "build" / "transformers"
LIMITS = {"f32": 1e-4, "mixed": 2e-2, "f16": 2e-2}


def convert(name, path):
    venv.create(CACHE / "venv", with_pip=True)
    python = CACHE / "venv" / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-r", HERE / "requirements.txt"], check=True)
    subprocess.run([python, HERE / "convert.py", name, path], check=True)


def converted(name):
    path = CACHE / f"{name}.tflite"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel workers share the cache
        if not path.exists():
            convert(name, path)
    return path


@pytest.mark.long
@pytest.mark.parametrize("precision", LIMITS)
@pytest.mark.parametrize("name", ["minilm", "dinov2"])
def test_transformer_runs_in_one_partition(gpu, name, precision):
    path = converted(name)
    model, recorded = path.read_bytes(), np.load(path.with_suffix(".npz"))
    cpu = open_model(model)
    inputs = [
        recorded[f"arr_{n}"].astype(x["dtype"]) for n, x in enumerate(cpu.get_input_details())
    ]
    feeds = list(zip(*inputs, strict=True))
    want = [run(cpu, feed) for feed in feeds]
    assert_calls_agree(want, [[answer] for answer in recorded["answers"]], LIMITS["f32"])

    interpreter, delegate = gpu.open(model, precision=precision)
    assert_calls_agree([run(interpreter, feed) for feed in feeds], want, LIMITS[precision])
    assert_whole(delegate.report(), op_count=len(list(layers_of(model))))
    assert delegate.report()["partitions"] == 1
