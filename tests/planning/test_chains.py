"""Layers that run as one kernel. Schedules are picked at random, and then a chain always wins."""

import numpy as np
import pytest

from modelkit import Graph, op, run
from modelkit.layers import attention, pool, softmax, standardize
from tests.support.graphs import convolved, dense, depthwise
from tests.support.kinds import cases


@pytest.fixture
def check_chain(gpu, draw, check, monkeypatch):
    """Takes the chain's links. Kept as outputs, they cannot be chained."""

    def check_links(*links):
        result = links[-1]
        exact = {}
        if result.quantization:  # layers amplify the CPU's other roundings past one step
            apart, delegate = gpu.open(Graph(links[::-1]))
            assert delegate.report()["kernels"] >= len(links)
            exact = {"reference": lambda feed: run(apart, feed)[:1], "limit": 0}
        monkeypatch.setenv("LITEJET_DEBUG", "any_schedule;poison", prepend=";")
        _interpreter, delegate = gpu.open(Graph([result]), precision=draw.kind.precision)
        assert delegate.report()["kernels"] == 1
        check(result, **exact)

    return check_links


def padded(draw, x):
    return op("PAD", x, np.int32([[0, 0], draw.pair(0, 3), draw.pair(0, 3), [0, 0]]))


@cases(float32=1, f16=1, int8=1, uint8=1)
def test_inverted_residual_block(draw, check_chain):
    x = draw.input(draw.image_shape(3))
    wide = convolved(draw, x, draw.pick(12, 96, 144, 67), size=1, activation="RELU6")
    filtered = depthwise(draw, wide, activation="RELU6")
    y = convolved(draw, filtered, x.shape[3], size=1)
    check_chain(wide, filtered, y if y.quantization else op("ADD", y, x))


@cases(float32=1, f16=1, int8=1)
def test_padded_depthwise_between_convolutions(draw, check_chain):
    stem = convolved(
        draw, draw.input(draw.image_shape(10)), draw.channels(), stride=draw.pick(1, 2)
    )
    options = {"stride": draw.pair(1, 3), "padding": draw.padding()}
    filtered = depthwise(draw, padded(draw, stem), **options)
    check_chain(stem, filtered, convolved(draw, filtered, draw.channels(), size=1))


@cases(float32=1, f16=1, uint8=1)
def test_window_then_convolution_then_pool(draw, check_chain):
    first = depthwise(draw, draw.input(draw.image_shape(4)), dilation=draw.pair(1, 2))
    second = convolved(draw, first, draw.channels(), size=draw.pick(1, 2, 3))
    check_chain(first, second, pool("MAX_POOL_2D", second, draw.pair(2, 3), draw.pair(1, 2)))


@cases(float32=1, f16=1)
def test_elements_then_convolution(draw, check_chain):
    x = op("TANH", draw.input(draw.image_shape(3)))
    check_chain(x, convolved(draw, x, draw.channels(), stride=draw.pair(1, 2)))


@cases(float32=1, mixed=1, f16=1)
def test_attention(draw, check_chain):
    heads, queries, keys = draw.pick(1, 2, 5), draw.pick(1, 7, 32, 50), draw.pick(3, 16, 50, 128)
    query, key = (draw.input([1, heads, tokens, 32]) for tokens in (queries, keys))
    value = draw.input([1, heads, keys, draw.channels()])
    # A mask that is an input would be one buffer too many on some devices.
    check_chain(attention(query, key, value, draw.constant([1, 1, queries, keys])))


@cases(float32=1, f16=1)
def test_classifier_head(draw, check_chain):
    features = op("MEAN", draw.input(draw.image_shape(2)), [1, 2])
    check_chain(softmax(dense(draw, features, draw.pick(10, 64, 101))))


@cases(float32=1, f16=1)
def test_normalisation_then_two_products(draw, check_chain):
    x = standardize(draw.input([2, draw.pick(5, 40), draw.pick(24, 64, 100)]), [2])
    check_chain(dense(draw, op("GELU", dense(draw, x, draw.pick(67, 128))), draw.channels()))
