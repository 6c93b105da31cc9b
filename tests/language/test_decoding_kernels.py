"""Updates in place, products of a few rows, and kernels that share a dispatch."""

import numpy as np
import pytest

from modelkit import Graph, op, run
from modelkit.layers import attention, rms_normalize
from modelkit.weights import int8_weights
from tests.support.compare import assert_calls_agree
from tests.support.gpu import assert_delegated, open_reference
from tests.support.kinds import cases

CACHE = [1, 2, 16, 8]


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """A software device then takes chains, bundles and schedules that it would not choose."""
    monkeypatch.setenv("LITEJET_DEBUG", "any_schedule;poison", prepend=";")


def written(draw, tensor, rows=1):
    start = draw.sampled([4], lambda _: np.int32([0, 0, draw.integer(0, 16 - rows), 0]))
    return op("DYNAMIC_UPDATE_SLICE", tensor, draw.input([1, 2, rows, 8]), start)


UPDATES = {
    "twice": lambda draw, x: [written(draw, written(draw, x), 3)],
    "old one read too": lambda draw, x: [written(draw, x), op("NEG", x)],
    "both kept": lambda draw, x: [once := written(draw, x), written(draw, once, 2)],
    "two of one": lambda draw, x: [written(draw, x), written(draw, x, 4)],
    "computed": lambda draw, x: [written(draw, op("TANH", x))],
    "constant": lambda draw, x: [written(draw, draw.frozen(x))],
    "not returned": lambda draw, x: [op("SUM", written(draw, x), [2])],
    "joined": lambda draw, x: [op("CONCATENATION", written(draw, x), op("ABS", x), axis=1)],
    "whole": lambda draw, x: [written(draw, x, 16)],
}


@cases(float32=1, f16=1)
@pytest.mark.parametrize("form", UPDATES)
def test_update_leaves_other_readers_alone(draw, check, form):
    check(*UPDATES[form](draw, draw.input(CACHE)))


def test_position_past_a_cache_fails_the_call(gpu, draw):
    keys, values = written(draw, draw.input(CACHE), 4), written(draw, draw.input(CACHE), 4)
    graph = Graph([attention(draw.input([1, 2, 4, 8]), keys, values), keys, values])
    interpreter, delegate = gpu.open(graph)
    feed = draw.feed(graph)
    with pytest.raises(RuntimeError, match=r"a position lies outside the cache"):
        run(interpreter, [np.int32([0, 0, 13, 0]) if x.dtype == np.int32 else x for x in feed])
    assert_calls_agree([run(interpreter, feed)], [run(open_reference(graph), feed)])
    assert_delegated(delegate.report(), graph)


def projected(draw, x, units):
    """With int8 weights, and with their real values, which the CPU needs to be exact."""
    weights = int8_weights(draw.filter_values([units, x[0].shape[-1]]), 0)
    pairs = zip(x, (weights, weights.real_value), strict=True)
    return [op("FULLY_CONNECTED", one, w, None) for one, w in pairs]


@cases(float32=8, f16=2)
@pytest.mark.usefixtures("as_on_a_gpu")
def test_product_of_a_few_rows(draw, check):
    x = draw.input([draw.integer(1, 4), draw.pick(3, 20, 64, 100, 576, 1030)])
    quantized, real = projected(draw, [x, x], draw.channels())
    check(quantized, reference=Graph([real]))


@cases(float32=4, f16=1)
@pytest.mark.usefixtures("as_on_a_gpu")
def test_gated_layer_with_a_shared_norm(draw, check):
    x = draw.input([draw.integer(1, 2), draw.pick(24, 128)])
    normalized = [op("MUL", rms_normalize(x), draw.constant(x.shape[1:]))] * 2
    gates, ups = projected(draw, normalized, 96), projected(draw, normalized, 96)
    gated = [op("MUL", op("MUL", g, op("LOGISTIC", g)), u) for g, u in zip(gates, ups, strict=True)]
    quantized, real = (op("ADD", x, y) for y in projected(draw, gated, x.shape[1]))
    check(quantized, reference=Graph([real]))


@pytest.mark.usefixtures("as_on_a_gpu")
def test_independent_updates_share_a_dispatch(gpu, draw, check):
    updates = [written(draw, draw.input(CACHE)) for _ in range(3)]
    _interpreter, delegate = gpu.open(Graph(updates))
    assert delegate.report()["kernels"] <= 2
    check(*updates)


def causal_mask(draw, form, queries, keys):
    """For a cache that is partly filled. Sometimes a row sees nothing."""

    def visible(_shape):
        seen = np.tri(queries, keys, draw.integer(-1, keys - 1), dtype=bool)
        return seen.reshape(1, 1, queries, keys)

    if form == "selected":
        return draw.sampled([1, 1, queries, keys], visible)
    hidden = draw.pick(np.finfo(np.float32).min, np.float32(-1e4))
    return draw.sampled(
        [1, 1, queries, keys], lambda s: np.where(visible(s), np.float32(0), hidden)
    )


@cases(f16=4, float32=1)
@pytest.mark.parametrize("form", ["unmasked", "added", "selected", "capped"])
def test_attention_over_a_cache(draw, check, form):
    heads, queries, keys = draw.integer(1, 3), draw.pick(3, 16, 37), draw.pick(20, 128, 131, 600)
    depth, width = draw.pick(16, 40, 64, 128), draw.pick(12, 64, 128)
    shapes = [(queries, depth), (keys, depth), (width, keys)]
    query, key, value = (draw.input([1, heads, *shape], (-1, 1)) for shape in shapes)
    logits = op("BATCH_MATMUL", query, key, adj_y=True)
    if form == "capped":
        logits = op("MUL", op("TANH", op("MUL", logits, 0.1)), 10.0)
    if form == "selected":
        logits = op("SELECT_V2", causal_mask(draw, form, queries, keys), logits, -2e38)
    elif form != "unmasked":
        logits = op("ADD", logits, causal_mask(draw, form, queries, keys))
    weights = op("SOFTMAX", logits, beta=draw.pick(1.0, 0.5))
    check(op("BATCH_MATMUL", weights, value, adj_y=True))
