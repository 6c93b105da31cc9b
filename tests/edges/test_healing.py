"""A value past 65,504 in a 16-bit mode: the same call is run again in float32."""

import numpy as np
import pytest

from modelkit import Graph, constant, op, open_model, run, serialize, state
from modelkit.layers import conv
from tests.support.compare import LIMITS, assert_agrees, assert_calls_agree
from tests.support.gpu import assert_delegated, open_reference
from tests.support.graphs import CPU_ONLY_OP, convolved, cpu_only, dense, depthwise
from tests.support.overflowing import overflowing_mobilenet

WARNING = "does not fit in 16 bits"


@pytest.fixture(params=[pytest.param("mixed", marks=pytest.mark.long_on_pocl), "f16"])
def case(request):
    return request.param, 0


def two_layers(draw, rows=8):
    return Graph([dense(draw, dense(draw, draw.input([rows, 32]), 32), 8)])


def enlarged(feed):
    return [x * np.float32(1e6) for x in feed]


def state_of(delegate):
    report = delegate.report()
    return report["precision"], report["overflowed"]


def assert_heals(gpu, draw, graph, on_cpu=(), **options):
    """An ordinary call, one that overflows, and an ordinary one again."""
    interpreter, delegate = gpu.open(graph, precision=draw.kind.precision, **options)
    reference = open_reference(graph)
    for is_large, has_overflowed in [(False, False), (True, True), (False, True)]:
        feed = enlarged(draw.feed(graph)) if is_large else draw.feed(graph)
        precision = "f32" if has_overflowed else draw.kind.precision
        assert_calls_agree([run(interpreter, feed)], [run(reference, feed)], LIMITS[precision])
        assert state_of(delegate) == (precision, has_overflowed)
    assert_delegated(delegate.report(), graph, on_cpu)
    return interpreter, delegate


def test_overflow_is_logged_once_and_float32_stays(gpu, draw, capfd):
    graph = two_layers(draw)
    interpreter, delegate = assert_heals(gpu, draw, graph)
    feed = enlarged(draw.feed(graph, [[3, 32]]))
    assert_calls_agree([run(interpreter, feed)], [run(open_reference(graph), feed)])
    assert delegate.report()["plans_built"] == 3
    assert capfd.readouterr().err.count(WARNING) == 1


@pytest.mark.parametrize("rank", range(1, 7))
def test_every_schedule_notices(gpu, draw, rank, monkeypatch):
    monkeypatch.setenv("LITEJET_DEBUG", f"any_schedule;rank={rank}")
    hidden = depthwise(draw, convolved(draw, draw.input([1, 9, 9, 16]), 16, size=1), (3, 3))
    graph = Graph([convolved(draw, hidden, 8, size=1)])
    assert_heals(gpu, draw, graph)


def test_one_element_is_enough(gpu, draw):
    graph = two_layers(draw, rows=1001)
    interpreter, delegate = gpu.open(graph, precision=draw.kind.precision)
    feed = draw.feed(graph)
    feed[0][-1, -1] = 1e7
    assert_calls_agree([run(interpreter, feed)], [run(open_reference(graph), feed)])
    assert state_of(delegate) == ("f32", True)


def test_overflow_that_a_clamp_would_hide(gpu, draw):
    """Infinities would cancel to NaN, or be cut to 6, where the true sum is small."""
    x = draw.sampled([8, 16], lambda shape: np.full(shape, 1e5, np.float32))
    copied = op("FULLY_CONNECTED", x, np.eye(16, dtype=np.float32), None)
    weights = np.float32([[1e-5] + [0] * 15] * 8) + np.float32([[0] * 14 + [1, -1]] * 8)
    graph = Graph([op("FULLY_CONNECTED", copied, weights, None, activation="RELU6")])
    interpreter, delegate = gpu.open(graph, precision=draw.kind.precision)
    np.testing.assert_allclose(run(interpreter, [x.value])[0], 1, rtol=1e-2)
    assert state_of(delegate) == ("f32", True)


def test_depthwise_sum_beyond_the_range(gpu, draw):
    x = draw.sampled([1, 5, 5, 8], lambda shape: np.full(shape, 10000, np.float32))
    ones = constant(np.ones([1, 3, 3, 8], np.float32))
    sums = conv(x, ones, np.zeros(8, np.float32), padding="VALID", depthwise=True)
    graph = Graph([op("MUL", sums, 1 / 9)])
    interpreter, delegate = gpu.open(graph, precision=draw.kind.precision)
    np.testing.assert_allclose(run(interpreter, [x.value])[0], 10000, rtol=1e-6)
    assert_delegated(delegate.report(), graph)


def test_stray_bytes_raise_no_alarm(gpu, draw, monkeypatch):
    """Scratch memory and padding are full of NaN and of what earlier tensors left."""
    monkeypatch.setenv("LITEJET_DEBUG", "poison")
    hidden = op("TRANSPOSE", dense(draw, draw.input([7, 13]), 11), [1, 0])
    graph = Graph([dense(draw, op("ADD", hidden, hidden), 5)])
    interpreter, delegate = gpu.open(graph, precision=draw.kind.precision)
    run(interpreter, draw.feed(graph))
    assert state_of(delegate) == (draw.kind.precision, False)


def test_state_is_advanced_once(gpu, draw):
    x = draw.input([8, 16])
    weights = [draw.weights([8, 8]) for _ in range(8)]
    biases = [draw.constant([8], (0, 1)) for _ in range(4)]
    operands = (*weights, *[None] * 3, *biases, None, None, state(4, 8), state(4, 8))
    recurrent = op("LSTM", draw.input([4, 8]), *operands, *[None] * 4, activation="TANH")
    graph = Graph([recurrent, dense(draw, dense(draw, x, 16), 8)])
    feeds = [draw.feed(graph) for _ in range(4)]
    feeds[2][0] *= 1e6
    interpreter, delegate = gpu.open(graph, precision=draw.kind.precision)
    reference = open_reference(graph)
    for feed in feeds:
        assert_calls_agree([run(interpreter, feed)], [run(reference, feed)], LIMITS["mixed"])
    assert state_of(delegate) == ("f32", True)
    assert_delegated(delegate.report(), graph)


def test_every_partition_follows(gpu, draw):
    first = dense(draw, dense(draw, draw.input([2, 4, 16]), 16), 16)
    graph = Graph([dense(draw, dense(draw, cpu_only(first), 16), 8)])
    assert_heals(gpu, draw, graph, on_cpu=[CPU_ONLY_OP], max_delegated_partitions=2)


def test_static_shapes(gpu, draw):
    assert_heals(gpu, draw, two_layers(draw), dynamic=0)


def test_both_plans_come_from_the_cache(gpu, draw, tmp_path):
    graph = two_layers(draw)
    for built, loaded in [(2, 0), (0, 2)]:
        _, delegate = assert_heals(gpu, draw, graph, serialization_dir=tmp_path, model_token="m")
        assert [delegate.report()[key] for key in ("plans_built", "cache_hits")] == [built, loaded]


def test_check_that_only_the_overflow_failed(gpu, draw):
    """In 16 bits both sums are infinite, their difference is NaN, and the index is past the end."""
    x = draw.sampled([8, 16], lambda shape: np.full(shape, 1e5, np.float32))
    copied = op("FULLY_CONNECTED", x, np.eye(16, dtype=np.float32), None)
    nothing = op("FULLY_CONNECTED", copied, np.float32([[1, -1] + [0] * 14] * 8), None)
    is_lost = op("NOT_EQUAL", nothing, 0.0, dtype=bool)
    index = op("MUL", op("CAST", is_lost, dtype=np.int32), 9)
    graph = Graph([op("GATHER", np.float32([5, 6]), index, axis=0)])
    interpreter, delegate = gpu.open(graph, precision=draw.kind.precision)
    np.testing.assert_array_equal(run(interpreter, [x.value])[0], 5)
    assert state_of(delegate) == ("f32", True)


@pytest.mark.long_on_pocl
def test_mobilenet_that_overflows(gpu, draw):
    model = serialize(overflowing_mobilenet())
    interpreter, delegate = gpu.open(model, precision=draw.kind.precision)
    feed = [draw.values([1, 224, 224, 3], (-1, 1))]
    assert_agrees(run(interpreter, feed)[0], run(open_model(model), feed)[0], 1e-4)
    assert state_of(delegate) == ("f32", True)
