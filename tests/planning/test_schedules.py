"""Every schedule that the tuner can pick, for layers and chains at the sizes of real networks."""

import pytest

from modelkit import Graph, op, run
from modelkit.layers import attention, softmax, standardize
from tests.support.compare import LIMITS, assert_calls_agree
from tests.support.gpu import assert_delegated, open_reference
from tests.support.graphs import convolved, dense, depthwise
from tests.support.kinds import cases

MOST_TRIED = 48


def stem(draw):
    return convolved(draw, draw.input([1, 65, 67, 3]), 32, stride=2, activation="RELU6")


def pointwise(draw):
    return convolved(draw, draw.input([1, 7, 7, 960]), 160, size=1)


def dense_convolution(draw):
    return convolved(draw, draw.input([2, 14, 14, 128]), 72)


def matrix_and_vector(draw):
    return dense(draw, draw.input([1, 1024]), 1001)


def window(draw):
    return depthwise(draw, draw.input([1, 29, 27, 144]), (3, 3), stride=2)


def block(draw):
    x = draw.input([1, 14, 14, 32])
    wide = convolved(draw, x, 192, size=1, activation="RELU6")
    return convolved(draw, depthwise(draw, wide, (3, 3), activation="RELU6"), 32, size=1)


def normalisation(draw):
    return standardize(draw.input([50, 768]), [1])


def head(draw):
    return softmax(dense(draw, op("MEAN", draw.input([1, 7, 7, 256]), [1, 2]), 100))


def self_attention(draw):
    return attention(*(draw.input([1, 4, 100, 64]) for _ in range(3)))


def assert_each_agrees(gpu, draw, monkeypatch, y):
    graph, precision = Graph([y]), draw.kind.precision
    feed = draw.feed(graph)
    want, limit = run(open_reference(graph), feed), LIMITS[precision]
    if y.quantization and len(graph.nodes) > 1:  # layers amplify the CPU's other roundings
        apart = Graph([y, *(node.outputs[0] for node in graph.nodes[:-1])])
        want, limit = run(gpu.open(apart)[0], feed)[:1], 0
    seen = set()
    for rank in range(1, MOST_TRIED + 1):
        monkeypatch.setenv("LITEJET_DEBUG", f"any_schedule;rank={rank};poison;profile")
        interpreter, delegate = gpu.open(graph, precision=precision)
        kernels = tuple(entry["kernel"] for entry in delegate.report()["profile"])
        if kernels in seen:  # the ranks have come round
            break
        seen.add(kernels)
        print(*kernels)
        assert_delegated(delegate.report(), graph)
        assert_calls_agree([run(interpreter, feed)], [want], limit, [0] * bool(y.quantization))
    assert len(seen) > 1


@pytest.mark.long
@cases(float32=1, f16=1, uint8=1)
@pytest.mark.parametrize(
    "layers", [stem, pointwise, dense_convolution, matrix_and_vector, window, block]
)
def test_weighted_layers(gpu, draw, monkeypatch, layers):
    assert_each_agrees(gpu, draw, monkeypatch, layers(draw))


@pytest.mark.long
@cases(float32=1, f16=1)
@pytest.mark.parametrize("layers", [normalisation, head, self_attention])
def test_reductions(gpu, draw, monkeypatch, layers):
    assert_each_agrees(gpu, draw, monkeypatch, layers(draw))
