"""Models that run partly on the delegate and partly on the CPU."""

import litejet
import numpy as np
import pytest
from ai_edge_litert import interpreter as stock

from modelkit import Graph, Kernels, op, open_model, serialize
from modelkit.layers import conv
from modelkit.weights import float16_weights
from tests.support.gpu import declined_ops
from tests.support.graphs import CPU_ONLY_OP, assert_runs_like_the_cpu, convolved, cpu_only


def stages(draw, count):
    """Convolutions with an op for the CPU between each and the next."""
    x = convolved(draw, draw.input([1, 9, 7, 4]), 8, activation="RELU")
    for _ in range(count - 1):
        x = convolved(draw, cpu_only(x), 8)
    return Graph([x])


@pytest.mark.parametrize("dynamic", [0, 1])
@pytest.mark.parametrize("loader", ["litejet", "stock"])
def test_beside_xnnpack_before_and_after_a_resize(gpu, draw, dynamic, loader):
    graph = stages(draw, 2)
    if loader == "stock":
        delegate = stock.load_delegate(litejet.library_path(), gpu.options(dynamic=dynamic))
    else:
        delegate = gpu.delegate(dynamic=dynamic)
    interpreter = open_model(serialize(graph), Kernels.XNNPACK, delegate)
    names = [node["op_name"] for node in interpreter._get_ops_details()]
    assert names.count("DELEGATE") == 2, "one convolution for each delegate"
    for shape in ([1, 9, 7, 4], [2, 5, 11, 4], [1, 9, 7, 4]):
        feeds = [draw.feed(graph, [shape]) for _ in range(2)]
        assert_runs_like_the_cpu(interpreter, graph, feeds)
    if loader == "litejet":
        assert delegate.report()["plans_built"] >= 2


@pytest.mark.parametrize(("most", "expected"), [(1, 1), (2, 2), (3, 3), (10, 3)])
def test_at_most_that_many_partitions(gpu, draw, most, expected):
    graph = stages(draw, 3)
    interpreter, delegate = gpu.open(graph, max_delegated_partitions=most)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
    report = delegate.report()
    assert (report["partitions"], report["ops_taken"]) == (expected, expected)


@pytest.mark.parametrize("dynamic", [0, 1])
@pytest.mark.parametrize("costly_first", [False, True])
def test_one_costly_op_is_preferred_to_many_cheap_ones(gpu, draw, costly_first, dynamic):
    def cheap(x):
        for name in ("ABS", "NEG", "RELU_N1_TO_1") * 3:
            x = op(name, x)
        return x

    def costly(x):
        return convolved(draw, x, 32)

    first, second = (costly, cheap) if costly_first else (cheap, costly)
    graph = Graph([second(cpu_only(first(draw.input([1, 16, 16, 32]))))])
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
    assert delegate.report()["ops_taken"] == 1


def test_declined_op_is_reported_with_its_reason(gpu, draw):
    _interpreter, delegate = gpu.open(stages(draw, 2), max_delegated_partitions=2)
    [declined] = delegate.report()["ops_declined"]
    assert (declined["node"], declined["op"]) == (1, CPU_ONLY_OP)
    assert declined["reason"]


def test_model_with_nothing_to_take_still_runs(check, draw):
    check(cpu_only(draw.input([2, 3, 4])), on_cpu=[CPU_ONLY_OP])


def test_tensor_read_on_both_sides(check, draw):
    x = convolved(draw, draw.input([1, 6, 5, 3]), 4)
    y = op("ADD", cpu_only(x), x)
    check(x, y, on_cpu=[CPU_ONLY_OP], max_delegated_partitions=2)


@pytest.mark.parametrize("dynamic", [0, 1])
@pytest.mark.parametrize("most", [1, 2])
def test_float16_weights_shared_across_partitions(gpu, draw, most, dynamic):
    weights, bias = (
        float16_weights(draw.filter_values([4, 3, 3, 4])),
        float16_weights(draw.values([4])),
    )
    first = conv(draw.input([1, 8, 8, 4]), weights, bias)
    graph = Graph([conv(cpu_only(first), weights, bias)])
    interpreter, delegate = gpu.open(graph, max_delegated_partitions=most, dynamic=dynamic)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph), draw.feed(graph)])
    assert delegate.report()["partitions"] == most


def test_input_whose_size_depends_on_data(gpu, draw):
    """A RANGE with no bound gives the delegate a dynamic tensor, of another length on each call."""
    values, count = draw.input([40]), draw.sampled([], lambda _: np.float32(4))
    graph = Graph(
        [op("TANH", op("MUL", op("RANGE", 0.0, op("ABS", count), 1.0), op("SUM", values, [0])))]
    )
    interpreter, delegate = gpu.open(graph, max_delegated_partitions=2)
    feeds = [[draw.values([40]), np.asarray(np.float32(n))] for n in (20, 8, 20, 1, 33)]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert (declined_ops(delegate.report()), delegate.report()["partitions"]) == ({"RANGE"}, 2)


def test_shape_computed_from_float_data_is_left_to_the_cpu(gpu, draw):
    x, sizes = draw.input([24]), draw.sampled([2], lambda _: np.float32([-4, -6]))
    graph = Graph([op("RESHAPE", op("TANH", x), op("CAST", op("NEG", sizes), dtype=np.int32))])
    interpreter, delegate = gpu.open(graph)
    feeds = [[draw.values([24]), -np.float32(shape)] for shape in ([4, 6], [3, 8])]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert declined_ops(delegate.report()) == {"RESHAPE"}
