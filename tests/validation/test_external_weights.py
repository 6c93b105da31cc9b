"""Models whose weights lie in a file of their own, which CompiledModel maps."""

import litejet as package
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.compiled_model import CompiledModel, Environment, HardwareAccelerator

from modelkit import Graph, op, placeholder, serialize
from modelkit.writer import pack
from tests.support.gpu import assert_whole
from tests.validation.support import options_for
from tests.validation.test_compiled_model import PACKAGE, run_compiled

X = np.float32([[1, 2, 3, 4]])
WEIGHTS = np.arange(12, dtype=np.float32).reshape(3, 4)
Y = X @ WEIGHTS.T


@pytest.fixture
def path(tmp_path):
    graph = Graph([op("FULLY_CONNECTED", placeholder(X), WEIGHTS, None)])
    model = schema.ModelT.InitFromPackedBuf(serialize({"main": graph}), 0)
    (weights,) = (tensor for tensor in model.subgraphs[0].tensors if tensor.buffer)
    weights.buffer, weights.externalBuffer = 0, 1
    model.externalBufferGroups = [schema.ExternalBufferGroupT(name="weights.bin")]
    model.externalBuffers = [schema.ExternalBufferT(id=1, length=WEIGHTS.nbytes, packing="")]
    (tmp_path / "weights.bin").write_bytes(WEIGHTS.tobytes())
    (tmp_path / "model.tflite").write_bytes(pack(model))
    return str(tmp_path / "model.tflite")


def test_weights_reach_the_gpu(device, path):
    compiled = package.compiled_model(path, **device.options())
    np.testing.assert_array_equal(run_compiled(compiled, X, Y), Y)
    assert_whole(compiled.delegate.report(), op_count=1)


def test_weights_that_were_not_mapped_give_no_result(device, path, monkeypatch, capfd):
    monkeypatch.setenv("LITEJET_OPTIONS", options_for(device))
    environment = Environment.create(runtime_path=str(PACKAGE))
    compiled = CompiledModel.from_file(path, HardwareAccelerator.GPU, environment)
    with pytest.raises(RuntimeError):
        run_compiled(compiled, X, Y)
    assert "lacks data" in capfd.readouterr().err
