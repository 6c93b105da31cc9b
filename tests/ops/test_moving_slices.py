"""Slices whose bounds are computed on the device. One plan serves every position."""

import numpy as np
import pytest

from modelkit import Graph, op, run
from tests.support.gpu import assert_whole, declined_ops, open_reference
from tests.support.graphs import assert_runs_like_the_cpu, sliced, vector

ROWS = 6


class Position:
    """An integer that only the device knows, from `first` to `last`."""

    def __init__(self, draw, first=0, last=ROWS - 1):
        self.choices = np.eye(last - first + 1, dtype=np.float32)
        self.first = first
        picks = draw.sampled([len(self.choices)], lambda _: self.choices[max(1 - first, 0)])
        found = op("ARG_MAX", picks, 0, dtype=np.int32, output_type=np.int32)
        self.i = op("ADD", found, first) if first else found

    def feeds(self, draw, graph, *values):
        rows = [self.choices[value - self.first] for value in values] or self.choices
        return [[row, *draw.feed(graph)[1:]] for row in rows]


def joined(i, *rest):
    return op("CONCATENATION", op("RESHAPE", i, [1]), list(rest), axis=0)


def plus(i, offset):
    return op("ADD", i, offset)


def list_write(x, i, item):
    """As Keras's tensor lists are converted."""
    head = sliced(x, [0, 0, 0], joined(i, -1, -1))
    tail = sliced(x, joined(plus(i, 1), 0, 0), [-1, -1, -1])
    return op("CONCATENATION", head, item, tail, axis=0)


def strided(x, begin, end, step=1, **masks):
    return op("STRIDED_SLICE", x, vector(begin), vector(end), [step], **masks)


FIXED = {
    "x[i]": lambda x, i: strided(x, i, plus(i, 1), shrink_axis_mask=1),
    "x[-1-i]": lambda x, i: strided(x, op("SUB", -1, i), 0, shrink_axis_mask=1),
    "x[i:i+1]": lambda x, i: strided(x, i, plus(i, 1)),
    "x[:,i,:]": lambda x, i: op(
        "STRIDED_SLICE",
        x,
        vector(0, i, 0),
        vector(0, plus(i, 1), 0),
        [1, 1, 1],
        begin_mask=5,
        end_mask=5,
        shrink_axis_mask=2,
    ),
    "rest-of-a-row": lambda x, i: sliced(x, joined(i, 2, 0), [1, -1, -1]),
    "list-write": lambda x, i: list_write(x, i, op("NEG", sliced(x, [2, 0, 0], [1, -1, -1]))),
}
VARYING = {
    "x[:i]": lambda x, i: strided(x, 0, i),
    "x[i:]": lambda x, i: strided(x, i, 0, end_mask=1),
    "x[i:i+3]": lambda x, i: strided(x, i, plus(i, 3)),
    "x[i-3:i]": lambda x, i: strided(x, plus(i, -3), i),
    "x[i::-2]": lambda x, i: strided(x, i, 0, -2, end_mask=1),
    "x[1:-i:2]": lambda x, i: strided(x, 1, op("NEG", i), 2),
    "inner-axis": lambda x, i: sliced(x, [1, 0, 0], vector(2, i, -1)),
    "size-of-minus-one": lambda x, i: sliced(x, [1, 0, 0], joined(plus(i, -1), -1, -1)),
    "rotation": lambda x, i: op(
        "CONCATENATION", strided(x, i, 0, end_mask=1), op("NEG", strided(x, 0, i)), axis=0
    ),
}


def assert_one_plan_serves(gpu, draw, build):
    position = Position(draw)
    graph = Graph([build(draw.input([ROWS, ROWS, 4]), position.i)])
    interpreter, delegate = gpu.open(graph)
    assert_runs_like_the_cpu(interpreter, graph, position.feeds(draw, graph))
    assert_whole(delegate.report(), len(graph.nodes))
    assert delegate.report()["plans_built"] == 1


@pytest.mark.parametrize("name", FIXED)
def test_result_of_a_fixed_shape_suits_any_op(gpu, draw, name):
    def resized(x, i):
        y = FIXED[name](x, i)
        return op("RESIZE_BILINEAR", op("RESHAPE", y, [1, -1, 2, 2]), [3, 3]) if y.rank else y

    assert_one_plan_serves(gpu, draw, resized)


@pytest.mark.parametrize("name", VARYING)
def test_result_whose_shape_varies(gpu, draw, name):
    assert_one_plan_serves(gpu, draw, VARYING[name])


@pytest.mark.parametrize("name", ["x[i]", "x[i:i+1]", "rest-of-a-row", "list-write"])
def test_position_past_the_end_fails_that_call_only(gpu, draw, name):
    position = Position(draw, last=ROWS + 1)
    graph = Graph([FIXED[name](draw.input([ROWS, ROWS, 4]), position.i)])
    interpreter, delegate = gpu.open(graph)
    for feed in position.feeds(draw, graph, ROWS, ROWS + 1):
        with pytest.raises(RuntimeError, match="the slice is out of range"):
            run(interpreter, feed)
    assert_runs_like_the_cpu(interpreter, graph, position.feeds(draw, graph, ROWS - 1))
    assert_whole(delegate.report(), len(graph.nodes))


def test_op_that_cannot_follow_a_length_is_declined(gpu, draw):
    position = Position(draw, first=1)
    rows = sliced(draw.input([1, ROWS, 4, 2]), [0, 0, 0, 0], vector(1, position.i, 4, 2))
    graph = Graph([op("RESIZE_BILINEAR", op("TANH", rows), [3, 3])])
    interpreter, delegate = gpu.open(graph)
    reference = open_reference(graph)
    for feed in position.feeds(draw, graph):
        np.testing.assert_allclose(run(interpreter, feed), run(reference, feed), atol=1e-5)
    assert declined_ops(delegate.report()) == {"RESIZE_BILINEAR"}
    assert "computed on the device" in delegate.report()["ops_declined"][0]["reason"]
