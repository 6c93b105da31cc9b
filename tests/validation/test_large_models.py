"""A model whose weights lie past 2 GB in its file, through each way in. Each reads it whole."""

import litejet
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from modelkit import Graph, run, serialize
from modelkit.writer import pack
from tests.support.commands import output_of
from tests.support.compare import assert_agrees
from tests.support.data import ROOT
from tests.support.gpu import assert_whole
from tests.support.graphs import dense
from tests.validation.support import LITERT, Command

FAR = 2**31 + 2**20
JAVA_PROGRAM = """
public class Large {
  public static void main(String[] arguments) {
    try (var model = new org.tensorflow.lite.Interpreter(new java.io.File(arguments[0]))) {
      float[][] x = new float[1][64], y = new float[1][48];
      java.util.Arrays.fill(x[0], 1);
      model.run(x, y);
      for (float value : y[0]) System.out.println(value);
    }
  }
}
"""
ONES = np.ones([1, 64], np.float32)

pytestmark = pytest.mark.long


@pytest.fixture
def large(draw, tmp_path):
    """Its path, and its answer for ones. The file is mostly a hole."""
    y = dense(draw, draw.input(ONES.shape), 48)
    _, weights, bias = y.producer.inputs
    model = schema.ModelT.InitFromPackedBuf(serialize(Graph([y])), 0)
    path = tmp_path / "large.tflite"
    with path.open("wb") as file:
        for buffer, offset in zip(model.buffers[1:], (FAR, 2**16), strict=True):
            buffer.offset, buffer.size = file.seek(offset), file.write(buffer.data)
            buffer.data = None
        file.seek(0)
        file.write(pack(model))
    return path, ONES @ weights.value.T + bias.value


def test_interpreter(gpu, large):
    path, want = large
    delegate = gpu.delegate()
    interpreter = Interpreter(str(path), experimental_delegates=[delegate])
    interpreter.allocate_tensors()
    assert_agrees(run(interpreter, [ONES])[0], want)
    assert_whole(delegate.report(), op_count=1)


def test_compiled_model(gpu, large):
    path, want = large
    model = litejet.compiled_model(path, **gpu.options())
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    inputs[0].write(ONES)
    model.run_by_index(0, inputs, outputs)
    assert_agrees(outputs[0].read(want.size, np.float32), want[0])
    assert_whole(model.delegate.report(), op_count=1)


def test_command(gpu, large, tmp_path):
    path, want = large
    command = Command(gpu, tmp_path)
    command("run", path, ONES, "-o", tmp_path)
    assert_agrees(np.load(tmp_path / "0.npy"), want)
    answer = command("validate", path, ONES)
    assert (answer["ok"], answer["ops_taken"]) == (True, 1)


def test_java(large, tmp_path, monkeypatch):
    path, want = large
    jars = ROOT / "build" / "java"
    if not any(jars.glob("*.jar")):
        pytest.skip("scripts/test-java has not built the jars")
    monkeypatch.setenv("LITEJET_RUNTIME", str(LITERT))
    (tmp_path / "Large.java").write_text(JAVA_PROGRAM)
    printed = output_of("java", "-cp", jars / "*", tmp_path / "Large.java", path)
    assert_agrees(np.float32(printed.split()), want[0])
