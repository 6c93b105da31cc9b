"""Real transformers, converted with litert-torch: `pytest -m long tests/transformers`.

The first run installs the converter in a venv of its own and downloads the weights. The results
are kept in build/transformers; a machine with no network needs only the .tflite and .npz files.
"""

from pathlib import Path

import numpy as np
import pytest

from bench.converted.converter import converted
from modelkit import open_model, run
from modelkit.cutting import layers_of
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_whole

LIMITS = {"f32": 1e-4, "mixed": 2e-2, "f16": 2e-2}


@pytest.mark.long
@pytest.mark.parametrize("precision", LIMITS)
@pytest.mark.parametrize("name", ["minilm", "dinov2"])
def test_transformer_runs_in_one_partition(gpu, name, precision):
    path = converted(Path(__file__).with_name("convert.py"), name)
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
