"""Inputs that change shape after the delegate is applied, and shape arithmetic in the graph."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from modelkit import Graph, Kernels, op, open_model, run, serialize
from modelkit.layers import softmax, transpose_conv
from tests.support.gpu import assert_whole
from tests.support.graphs import (
    assert_runs_like_the_cpu,
    convolved,
    dense,
    shape_of,
    size_of,
    small_network,
)

PLANS_KEPT = 16
FIRST, SECOND = [1, 8, 8, 8], [3, 5, 11, 8]


def feeds_of(draw, graph, *shapes):
    """Two calls for each shape of the graph's one input."""
    return [draw.feed(graph, [shape]) for shape in shapes for _ in range(2)]


@pytest.mark.parametrize("dynamic", [0, 1])
def test_going_back_to_a_shape_builds_nothing(gpu, draw, dynamic):
    graph = small_network(draw)
    interpreter, delegate = gpu.open(graph, dynamic=dynamic)
    reports = []
    for shape in (FIRST, SECOND, FIRST, SECOND):
        assert_runs_like_the_cpu(interpreter, graph, feeds_of(draw, graph, shape))
        reports.append(delegate.report())
    assert [report["plans_built"] for report in reports] == [1, 2, 2, 2]
    assert reports[3]["compilations"] == reports[1]["compilations"]
    assert_whole(reports[3], len(graph.nodes))


def test_a_kept_plan_is_not_used_for_other_weights(gpu, draw):
    delegate = gpu.delegate(dynamic=0)
    for _ in range(2):
        graph = Graph([dense(draw, draw.input([2, 8]), 4)])
        interpreter = open_model(serialize(graph), delegate=delegate)
        assert_runs_like_the_cpu(interpreter, graph, feeds_of(draw, graph, [2, 8]))
        del interpreter
    assert delegate.report()["plans_built"] == 2


def test_the_plans_kept_are_bounded(gpu, draw):
    graph = Graph([op("RESIZE_BILINEAR", draw.input([1, 1, 2, 1]), [2, 2])])  # never padded
    interpreter, delegate = gpu.open(graph)

    def plans_built_for(*heights):
        before = delegate.report()["plans_built"]
        feeds = feeds_of(draw, graph, *([1, height, 2, 1] for height in heights))
        assert_runs_like_the_cpu(interpreter, graph, feeds)
        return delegate.report()["plans_built"] - before

    newer = range(2, 2 + PLANS_KEPT)
    assert plans_built_for(*newer) == PLANS_KEPT
    assert plans_built_for(*newer) == 0
    assert plans_built_for(1) == 1


@pytest.mark.parametrize("dynamic", [0, 1])
@pytest.mark.parametrize("resized_first", [True, False], ids=["before", "after"])
def test_resize_before_or_after_delegation(gpu, draw, dynamic, resized_first):
    graph, delegate = small_network(draw), gpu.delegate(dynamic=dynamic)
    interpreter = Interpreter(
        model_content=serialize(graph),
        experimental_op_resolver_type=Kernels.BUILTIN.value,
        experimental_delegates=None if resized_first else [delegate],
    )
    interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], SECOND)
    if resized_first:
        # The public API applies delegates only in the constructor.
        interpreter._delegates.append(delegate)
        interpreter._interpreter.ModifyGraphWithDelegate(delegate._get_native_delegate_pointer())
    interpreter.allocate_tensors()
    assert_runs_like_the_cpu(interpreter, graph, feeds_of(draw, graph, SECOND, FIRST, SECOND))
    assert_whole(delegate.report(), len(graph.nodes))


def test_shape_arithmetic_sets_the_size_of_a_transpose_conv(check, draw):
    x, weights = draw.input([1, 4, 4, 3]), draw.weights([5, 3, 3, 3])
    height, width = (op("MUL", size_of(x, axis), 2) for axis in (1, 2))
    shape = op("PACK", size_of(x, 0), height, width, 5, values_count=4, axis=0)
    y = transpose_conv(shape, weights, x, stride=2)
    check(y, feeds=feeds_of(draw, Graph([y]), x.shape, [3, 5, 2, 3], x.shape))


def test_flatten_with_an_unknown_batch(check, draw):
    x = convolved(draw, draw.input([1, 4, 4, 3]), 4)
    flat = op("RESHAPE", x, op("PACK", size_of(x, 0), -1, values_count=2, axis=0))
    y = softmax(dense(draw, flat, 10))
    check(y, feeds=feeds_of(draw, Graph([y]), [1, 4, 4, 3], [5, 4, 4, 3]))


def test_positions_for_a_sequence_of_any_length(check, draw):
    x = draw.input([1, 4, 8])
    positions = op("RANGE", 0, size_of(x, 1), 1)
    y = op("ADD", x, op("GATHER", draw.constant([32, 8]), positions, axis=0))
    check(y, feeds=feeds_of(draw, Graph([y]), [1, 4, 8], [2, 19, 8]))


def test_size_as_a_number(check, draw):
    x = draw.input([2, 6], (0, 1))
    y = op("DIV", op("SUM", x, [1]), op("CAST", size_of(x, 1), dtype=np.float32))
    check(y, shape_of(x), feeds=feeds_of(draw, Graph([y]), [2, 6], [3, 11]))


def test_shape_operand_that_changes_between_calls(check, draw):
    x, size = draw.input([1, 4, 4, 3]), draw.sampled([2], lambda _: np.int32([8, 8]))
    feeds = [[draw.values(x.shape), np.int32(pair)] for pair in ([8, 8], [3, 9], [9, 3], [8, 8])]
    check(op("TANH", op("RESIZE_BILINEAR", x, size)), feeds=feeds)


def test_broadcast_that_changes_sides(check, draw):
    y = op("SUB", draw.input([4, 6]), draw.input([4, 6]))
    shapes = ([[4, 6], [4, 6]], [[4, 1], [4, 6]], [[4, 6], [1, 6]])
    check(y, feeds=[draw.feed(Graph([y]), pair) for pair in shapes])


INVALID_RESIZES = {
    "channels": (lambda draw, x: convolved(draw, x, 4), [1, 8, 8, 5]),
    "broadcast": (lambda draw, x: op("ADD", x, draw.constant([8])), [1, 8, 8, 7]),
    "reshape": (lambda draw, x: op("RESHAPE", x, [16, 32]), [1, 8, 7, 8]),
    "slice": (lambda draw, x: op("SLICE", x, [0, 4, 0, 0], [1, 4, 8, 8]), [1, 5, 8, 8]),
}


@pytest.mark.parametrize("name", INVALID_RESIZES)
def test_shape_that_does_not_fit_is_an_error_that_passes(gpu, draw, name):
    build, shape = INVALID_RESIZES[name]
    graph = Graph([build(draw, draw.input(FIRST))])
    interpreter, delegate = gpu.open(graph)
    with pytest.raises(RuntimeError, match=graph.nodes[0].name):
        run(interpreter, draw.feed(graph, [shape]))
    assert_runs_like_the_cpu(interpreter, graph, feeds_of(draw, graph, FIRST))
    assert_whole(delegate.report(), 1)
