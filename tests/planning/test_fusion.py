"""What shares a kernel. Each graph is also compared with the CPU."""

import numpy as np
import pytest

from modelkit import Graph, op
from modelkit.layers import standardize
from tests.support.graphs import convolved
from tests.support.kinds import cases


@pytest.fixture
def kernels_of(gpu, draw, check):
    def count(*outputs):
        check(*outputs)
        _interpreter, delegate = gpu.open(Graph(outputs), precision=draw.kind.precision)
        return delegate.report()["kernels"]

    return count


@cases(float32=2, f16=1)
def test_tail_and_padding_join_the_convolution(draw, kernels_of):
    x = draw.input(draw.image_shape(3))
    padded = op("PAD", x, np.int32([[0, 0], [1, 2], [2, 1], [0, 0]]))
    y = convolved(draw, padded, draw.pick(3, 8))
    gated = op("MUL", y, op("LOGISTIC", y))
    assert kernels_of(op("ADD", gated, draw.input(y.shape))) == 1


@cases(float32=3, f16=1)
def test_normalisation_is_one_kernel(draw, kernels_of):
    x = draw.input([2, 5, draw.pick(7, 64, 300)])
    assert kernels_of(op("MUL", standardize(x, [2], 1e-5), draw.constant(x.shape[2:]))) == 1


@cases(float32=4, f16=4)
def test_convolutions_write_straight_into_their_concatenation(draw, kernels_of):
    x = draw.input(draw.image_shape(3))
    first = convolved(draw, x, draw.pick(1, 3, 8))
    # The second reads the first where it lies, while writing beside it.
    parts = [first, convolved(draw, first, draw.pick(2, 5, 16)), op("TANH", x)]
    assert kernels_of(convolved(draw, op("CONCATENATION", *parts, axis=3), 4)) == 4


@cases(float32=2, f16=1)
def test_detector_heads_write_straight_into_the_output(draw, kernels_of):
    x = draw.input(draw.image_shape(3))
    heads = [op("RESHAPE", convolved(draw, x, 3 * n), [x.shape[0], -1, 3]) for n in (1, 2, 5)]
    assert kernels_of(op("CONCATENATION", *heads, axis=1)) == 3
