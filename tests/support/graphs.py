"""Pieces of graphs that several tests use."""

import numpy as np

from modelkit import Graph, constant, op, run
from modelkit.layers import conv
from tests.support.compare import LIMITS, assert_calls_agree
from tests.support.gpu import open_reference

CPU_ONLY_OP = "PADV2"


def convolved(draw, x, channels, size=3, **options):
    weights = draw.weights([channels, size, size, x.shape[3]])
    return conv(x, weights, draw.bias(x, weights), **options)


def depthwise(draw, x, size=None, **options):
    size = size or draw.pick((3, 3), (3, 3), (5, 5), draw.pair(1, 4))
    weights = draw.weights([1, *size, x.shape[3]], axis=3)
    return conv(x, weights, draw.bias(x, weights, axis=3), depthwise=True, **options)


def dense(draw, x, units, **options):
    weights = draw.weights([units, x.shape[-1]])
    return op("FULLY_CONNECTED", x, weights, draw.bias(x, weights), keep_num_dims=True, **options)


def cpu_only(x):
    """Copies x, with an op that the delegate leaves alone: its unused fill has too many axes."""
    fill = constant(np.zeros([1] * 9, x.dtype), x.quantization)
    return op(CPU_ONLY_OP, x, np.zeros([x.rank, 2], np.int32), fill)


def shape_of(x):
    return op("SHAPE", x, dtype=np.int32, out_type=np.int32)


def size_of(x, axis):
    return op("STRIDED_SLICE", shape_of(x), [axis], [axis + 1], [1], shrink_axis_mask=1)


def vector(*elements):
    return op("PACK", *elements, values_count=len(elements), axis=0)


def sliced(x, begin, size):
    """A SLICE whose shape may change, which the CPU kernel allows only if the file says so."""
    y = op("SLICE", x, begin, size)
    y.has_open_shape = True
    return y


def small_network(draw):
    hidden = convolved(draw, draw.input([1, 8, 8, 8]), 16, activation="RELU")
    return Graph([convolved(draw, hidden, 8)])


def assert_runs_like_the_cpu(interpreter, graph, feeds, limit=LIMITS["f32"]):
    reference = open_reference(graph)
    got, want = ([run(side, feed) for feed in feeds] for side in (interpreter, reference))
    quantized = [position for position, y in enumerate(graph.outputs) if y.quantization]
    assert_calls_agree(got, want, limit, quantized)
