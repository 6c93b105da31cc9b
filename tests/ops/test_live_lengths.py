"""Shapes that depend on the data. Tensors are planned at a capacity, and padding never shows."""

import numpy as np
import pytest

from modelkit import Graph, composite, fitted, multi, op, run
from tests.support.gpu import assert_whole, declined_ops
from tests.support.graphs import assert_runs_like_the_cpu, dense, size_of, sliced, vector
from tests.support.kinds import cases
from tests.support.sequences import SEQUENCES, WIDTH

CAPACITY = 13


def count_above_zero(x):
    return op("SUM", op("CAST", op("GREATER", x, 0.0, dtype=bool), dtype=np.int32), [0])


class Prefix:
    """The first elements along axis 1 of an input. NaN follows them."""

    def __init__(self, draw, shape=(1, CAPACITY, WIDTH)):
        self.draw = draw
        flags = draw.sampled([shape[1]], lambda size: self.flags(size[0], 7))
        rest = [-1] * (len(shape) - 2)
        self.whole = draw.input(list(shape))
        self.x = sliced(self.whole, [0] * len(shape), vector(-1, count_above_zero(flags), *rest))

    @staticmethod
    def flags(size, length):
        return np.float32(np.arange(size) < length)

    def feed(self, graph, length):
        _, whole, *others = self.draw.feed(graph)
        if whole.dtype.kind == "f":
            whole[:, length:] = np.nan
        return [self.flags(whole.shape[1], length), whole, *others]


def assert_one_plan_serves(gpu, graph, feeds, **options):
    interpreter, delegate = gpu.open(graph, **options)
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert_whole(delegate.report(), len(graph.nodes))
    assert (delegate.report()["partitions"], delegate.report()["plans_built"]) == (1, 1)


@pytest.mark.parametrize("name", SEQUENCES)
def test_sequence_whose_length_the_device_computes(gpu, draw, name):
    prefix = Prefix(draw, (draw.pick(1, 2), CAPACITY, WIDTH))
    graph = Graph(SEQUENCES[name](draw, prefix.x))
    feeds = [prefix.feed(graph, length) for length in (7, CAPACITY, 1, 2, 6, 12, 5)]
    assert_one_plan_serves(gpu, graph, feeds)


@cases(uint8=1, int8=2, int16=1)
def test_quantized_ops_pad_with_their_zero_point(gpu, draw):
    prefix = Prefix(draw)
    x = prefix.x
    weights = draw.weights([4, 3, 3, WIDTH])
    window = {"stride_h": 2, "stride_w": 2, "padding": "SAME"}
    image = op("EXPAND_DIMS", x, 2)
    outputs = [
        fitted("MEAN", x, [1]),
        op("CONV_2D", image, weights, draw.bias(x, weights), quantization=x.quantization, **window),
        op("AVERAGE_POOL_2D", image, filter_height=3, filter_width=1, **window),
        op("PAD", x, [[0, 0], [0, 2], [0, 0]]),
    ]
    if x.dtype == np.int8:
        outputs.append(fitted("BATCH_MATMUL", x, x, adj_x=True))
    graph = Graph(outputs)
    assert_one_plan_serves(gpu, graph, [prefix.feed(graph, n) for n in (7, CAPACITY, 1, 4)])


def test_nothing_is_live(gpu, draw):
    prefix = Prefix(draw)
    x = prefix.x
    names = ("SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD")
    joined = op("CONCATENATION", x, draw.constant([1, 2, WIDTH]), axis=1)
    graph = Graph([op("TANH", x), joined, size_of(x, 1), *(op(name, x, [1]) for name in names)])
    for length in (0, 3):
        assert_one_plan_serves(gpu, graph, [prefix.feed(graph, length)])


@cases(float32=3, int32=1, int64=1, int8=1, uint8=1, bool=2)
def test_where(gpu, draw):
    x = draw.input(draw.shape(1, 4), (0, 1), draw.kind.dtype)
    graph = Graph([op("WHERE", x, dtype=np.int64)])
    masks = [draw.values(x.shape, (0, 1), np.int32) for _ in range(2)]
    masks += [np.zeros(x.shape), np.ones(x.shape)]
    assert_one_plan_serves(gpu, graph, [[mask.astype(x.dtype)] for mask in masks])


@cases(float32=2, int32=2, int64=1, int16=1, int8=1, uint8=1)
def test_unique(gpu, draw):
    size, index_type = draw.pick(1, 7, 300, 2500), draw.pick(np.int32, np.int64)
    x = draw.input([size], dtype=draw.kind.dtype)
    graph = Graph(multi("UNIQUE", x, outputs=[x.dtype, index_type], idx_out_type=index_type))
    spans = [(3, 3), (0, 5), (-100, 100), (0, 10**6)]
    feeds = [[draw.values([size], span, np.int64).astype(x.dtype)] for span in spans]
    assert_one_plan_serves(gpu, graph, feeds)


def rows_above(scores, threshold):
    is_above = op("GREATER", op("REDUCE_MAX", scores, [1]), threshold, dtype=bool)
    return op("CAST", op("WHERE", is_above, dtype=np.int64), dtype=np.int32)


@pytest.mark.parametrize("wrapped", [False, True], ids=["plain", "in-a-composite"])
def test_none_some_and_all_rows_above_a_threshold(gpu, draw, wrapped):
    scores = dense(draw, draw.input([40, 16]), 6)
    threshold = draw.sampled([], lambda _: np.float32(0.5))
    at = composite("test.rows", rows_above, scores, threshold) if wrapped else None
    at = at or rows_above(scores, threshold)
    rows = op("MUL", op("GATHER_ND", scores, at), 2.0)
    graph = Graph([op("SCATTER_ND", at, rows, [40, 6]), rows])
    feeds = [[draw.values([40, 16]), np.asarray(np.float32(t))] for t in (0.7, 99, -99, 1)]
    assert_one_plan_serves(gpu, graph, feeds)


def test_length_of_one_broadcasts_and_other_mismatches_fail(gpu, draw):
    def positives(x):
        return op("GATHER_ND", x, op("WHERE", op("GREATER", x, 0.0, dtype=bool), dtype=np.int64))

    def feed(*counts):
        return [np.float32(np.where(np.arange(6) < n, np.arange(1, 7), -1)) for n in counts]

    a, b = (draw.sampled([6], lambda _: feed(3)[0]) for _ in range(2))
    graph = Graph([op("SUB", positives(a), op("SQUARE", positives(b)))])
    interpreter, delegate = gpu.open(graph)
    with pytest.raises(RuntimeError, match=r"SUB.*lengths differ"):
        run(interpreter, feed(2, 3))
    feeds = [feed(*counts) for counts in ((3, 3), (1, 5), (6, 1), (1, 1), (0, 1))]
    assert_runs_like_the_cpu(interpreter, graph, feeds)
    assert_whole(delegate.report(), len(graph.nodes))


def test_index_past_the_live_length_fails(gpu, draw):
    prefix = Prefix(draw)
    graph = Graph([op("GATHER", prefix.x, [4], axis=1)])
    interpreter, _ = gpu.open(graph)
    with pytest.raises(RuntimeError, match=r"GATHER.*out of range"):
        run(interpreter, prefix.feed(graph, 4))
    assert_runs_like_the_cpu(interpreter, graph, [prefix.feed(graph, 5)])


def test_size_with_no_bound_is_declined(gpu, draw):
    count = op("CAST", op("EXP", draw.input([], (1, 3))), dtype=np.int32)
    graph = Graph([op("RANGE", 0, count, 1)])
    interpreter, delegate = gpu.open(graph)
    assert_runs_like_the_cpu(interpreter, graph, [draw.feed(graph) for _ in range(3)])
    assert declined_ops(delegate.report()) == {"RANGE"}
    assert "no bound" in delegate.report()["ops_declined"][0]["reason"]
