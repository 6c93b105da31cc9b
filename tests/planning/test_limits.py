"""The stated limits, and graphs and tensors on both sides of them."""

import json

import numpy as np
import pytest

from bench.startup import DRIVER_CACHES_OFF
from modelkit import Graph, declare, op, placeholder, run, serialize
from tests.support.compare import assert_agrees
from tests.support.data import long
from tests.support.gpu import assert_whole
from tests.support.large_graphs import large_graph
from tests.support.process import assert_succeeded, run_python

MOST_ELEMENTS = 2**30 - 1
NO_DRIVER_CACHES = DRIVER_CACHES_OFF | {
    "MESA_SHADER_CACHE_DISABLE": "true",
    "POCL_KERNEL_CACHE": "0",
}


def start_up_cost(gpu, folder, topology, ops):
    model = folder / f"{ops}.tflite"
    model.write_bytes(serialize(large_graph(topology, ops)))
    child = run_python("-m", "tests.support.large_graphs", model, gpu.backend, **NO_DRIVER_CACHES)
    assert_succeeded(child)
    cost = json.loads(child.stdout)
    assert_whole(cost, ops - 3)
    assert_agrees(np.float32(cost["got"]), np.float32(cost["want"]), 1e-3)
    print(f"{ops} ops: {cost['seconds']:.2f} s of CPU, {cost['kib'] / 1024:.0f} MiB")
    return cost


@pytest.mark.parametrize("topology", [long("residual"), long("elementwise"), long("long_skips")])
def test_start_up_grows_with_the_graph(gpu, tmp_path, topology):
    small, large = (start_up_cost(gpu, tmp_path, topology, ops) for ops in (1_000, 10_000))
    assert large["seconds"] <= 15 * small["seconds"]
    assert large["kib"] <= 15 * small["kib"]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [([1] * 9, "rank 9, above the limit of 8"), ([2**15, 2**15], "the limit is 1073741823")],
)
def test_input_resized_past_a_limit(gpu, shape, cause):
    interpreter, _delegate = gpu.open(Graph([op("NEG", placeholder(np.ones(3, np.float32)))]))
    interpreter.resize_tensor_input(0, shape)
    with pytest.raises(RuntimeError, match=cause):
        interpreter.allocate_tensors()
    interpreter.resize_tensor_input(0, [2])
    interpreter.allocate_tensors()
    assert run(interpreter, [np.float32([1, -2])])[0].tolist() == [-1, 2]


def test_result_that_grows_past_the_limit(gpu):
    column, row = (placeholder(np.ones(shape, np.float32)) for shape in ([2, 1], [1, 2**15]))
    interpreter, _delegate = gpu.open(Graph([op("REDUCE_MAX", op("MUL", column, row), [1])]))
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], [2**15, 1])
    with pytest.raises(RuntimeError, match=r"MUL \(node 0\).*\[32768, 32768\] is too large"):
        interpreter.allocate_tensors()


@pytest.mark.long
def test_graph_past_the_limit(gpu):
    x = placeholder(np.ones((2, 4), np.float32))
    for _ in range(110_000):
        (x,) = declare("LOG_SOFTMAX", x, results=[x.value]).outputs
    with pytest.raises(RuntimeError, match="over 1000000 primitives"):
        gpu.open(Graph([x]))


@pytest.mark.long
def test_largest_tensor(gpu):
    """Each element has a position of its own, and the last ones are past 2³¹ bytes."""
    if gpu.software:
        pytest.skip("a software device's buffers are smaller")
    rows, columns = 2**15 - 1, 2**15 + 1
    assert rows * columns == MOST_ELEMENTS
    dtype = np.int32 if gpu.backend == "cuda" else np.int8
    x = np.resize(np.arange(-125, 126, dtype=dtype), (rows, columns))
    example = placeholder(x[:2, :3])
    interpreter, delegate = gpu.open(Graph([op("TRANSPOSE", example, [1, 0])]))
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], x.shape)
    interpreter.allocate_tensors()
    (got,) = run(interpreter, [x])
    assert_whole(delegate.report(), 1)
    for part in (np.s_[:3], np.s_[-3:], np.s_[:, -3:], np.s_[::997, ::991]):
        np.testing.assert_array_equal(got[part], x.T[part])
