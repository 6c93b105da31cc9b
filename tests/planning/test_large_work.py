"""The schedules for large work, each made to take layers that are small enough to check quickly."""

import os
import re

import numpy as np
import pytest

from modelkit import Graph, constant, declare, op, placeholder, run
from modelkit.layers import attention, conv, softmax
from tests.hosting.isolation import STUB_CUDA, isolated
from tests.support.compare import LIMITS, assert_calls_agree
from tests.support.gpu import assert_delegated
from tests.support.graphs import convolved, dense
from tests.support.kinds import cases


def has_tiles(gpu):
    is_hopper = re.search("H[128]00|Interpreter|Stub", gpu.delegate().report()["device"])
    return gpu.backend == "cuda" and is_hopper and "STUB_CUDA_ARCHITECTURE" not in os.environ


@pytest.fixture
def on_schedule(gpu, check, draw, monkeypatch, capfd):
    """Checks a graph, of which `count` kernels must have the word in their schedules."""

    def check_on(word, y, count=1):
        if "tiles" in word and not has_tiles(gpu):
            pytest.skip("there is no H100 or H200")
        if word == "staged" and gpu.software and gpu.backend != "cuda":
            pytest.skip("a CPU stages nothing")
        flags = f"any_schedule;rank={draw.integer(1, 60)};schedule={word};poison"
        monkeypatch.setenv("LITEJET_DEBUG", flags)
        check(y, log="debug")
        log = capfd.readouterr().err
        assert len(re.findall(rf"dispatch \d+: .*{word}", log)) >= count, log
        assert log.count("built a plan") == 1, "it fell back on float32"

    return check_on


def product_schedule(draw):
    return "staged" if draw.kind.precision == "f32" and not draw.kind.quantized else "tiles"


@cases(f16=12, int8=8, float32=6)
def test_dense_layer(on_schedule, draw):
    x = draw.input([draw.integer(65, 400), 16 * draw.integer(4, 20)])
    units = draw.pick(32 * draw.integer(2, 12), draw.integer(33, 300))
    on_schedule(product_schedule(draw), dense(draw, x, units, activation=draw.activation()))


@cases(f16=6, int8=2)
def test_more_tiles_than_work_groups(on_schedule, draw):
    on_schedule("tiles", dense(draw, draw.input([draw.integer(20_000, 40_000), 64]), 64))


@cases(f16=6, float32=2)
def test_residual_block(on_schedule, draw):
    x = draw.input([draw.integer(100, 300), 128])
    hidden = op("GELU", dense(draw, x, 192), approximate=False)
    on_schedule(product_schedule(draw), op("ADD", dense(draw, hidden, 128), x), count=2)


@cases(f16=10, float32=4)
def test_product_of_activations(on_schedule, draw):
    rows, depth, columns = draw.integer(65, 200), 8 * draw.integer(8, 20), 8 * draw.integer(5, 30)
    adj_y, heads = draw.flag(), draw.pick(1, 3)
    right = draw.input([2, heads, *((columns, depth) if adj_y else (depth, columns))])
    y = op("BATCH_MATMUL", draw.input([2, 3, rows, depth]), right, adj_y=adj_y)
    on_schedule(product_schedule(draw), y)


@cases(f16=16, int8=8, float32=6)
def test_convolution(on_schedule, draw):
    line = 64 if draw.kind.quantized else 32
    x = draw.input([draw.integer(1, 3), *draw.pair(17, 24), line * draw.integer(1, 3)])
    window = {draw.pick("stride", "dilation"): draw.pair(1, 2), "padding": draw.padding()}
    weights = draw.weights([draw.pick(40, 64, 96), *draw.pair(2, 3), x.shape[3]])
    if not draw.kind.quantized and draw.flag():
        x = op("PAD", x, [[0, 0], draw.pair(0, 2), draw.pair(0, 2), [0, 0]])
    on_schedule(product_schedule(draw), conv(x, weights, draw.bias(x, weights), **window))


@cases(f16=8, int8=4)
def test_stem(on_schedule, draw):
    size, stride = draw.pick((3, 1), (3, 2), (5, 2), (7, 2), (4, 4), (16, 16))
    x = draw.input([2, *draw.pair(33, 50), 3])
    on_schedule("tiles", convolved(draw, x, 32, size, stride=stride, padding=draw.padding()))


def attention_schedule(draw):
    return "in registers" if draw.kind.precision == "f32" else "in tiles"


@pytest.mark.parametrize("depth", [32, 64, 80, 128, 256])
@cases(f16=3)
def test_attention_across_sequences(on_schedule, draw, depth):
    queries, keys = draw.integer(40, 300), draw.integer(20, 700)
    operands = (draw.input([1, 2, count, depth]) for count in (queries, keys, keys))
    on_schedule("in tiles", attention(*operands))


@cases(float32=4)
def test_attention_in_float32(on_schedule, draw):
    queries, keys, depth = draw.integer(5, 150), draw.integer(20, 200), draw.pick(20, 32, 64)
    operands = (draw.input([1, 2, count, depth]) for count in (queries, keys, keys))
    on_schedule("in registers", attention(*operands))


@cases(f16=4)
def test_attention_with_more_heads_than_work_groups(on_schedule, draw):
    shape = [draw.integer(400, 500), draw.integer(20, 70), 32]
    on_schedule("in tiles", attention(*(draw.input(shape) for _ in range(3))))


@cases(f16=4)
def test_attention_on_transposed_keys_and_values(on_schedule, draw):
    keys = 8 * draw.integer(10, 50)
    scores = op("BATCH_MATMUL", draw.input([3, 100, 64]), draw.input([3, 64, keys]))
    values = draw.input([3, 48, keys])
    on_schedule("in tiles", op("BATCH_MATMUL", softmax(op("MUL", scores, 0.1)), values, adj_y=True))


@cases(f16=4)
def test_attention_between_projections(on_schedule, draw):
    batch, tokens = draw.integer(1, 2), draw.integer(65, 200)
    x = draw.input([batch, tokens, 128])

    def heads():
        split = op("RESHAPE", dense(draw, x, 128), [batch, tokens, 2, 64])
        return op("TRANSPOSE", split, [0, 2, 1, 3])

    attended = op("TRANSPOSE", attention(heads(), heads(), heads()), [0, 2, 1, 3])
    on_schedule("tiles", dense(draw, op("RESHAPE", attended, x.shape), 128), count=5)


@pytest.mark.parametrize("form", ["constant", "input", "select", "blind row"])
@cases(f16=3, float32=1)
def test_causal_attention(on_schedule, draw, form):
    queries = draw.integer(130, 400)
    keys = queries + draw.pick(0, 37, 200)
    is_seen = np.tri(queries, keys, keys - queries, bool)
    is_seen[70] &= form != "blind row"
    hidden = np.finfo(np.float32).min if form == "blind row" else -np.inf
    bias = np.where(is_seen, 0, hidden).astype(np.float32)
    query, key, value = (draw.input([1, 2, count, 32]) for count in (queries, keys, keys))
    scores = op("MUL", op("BATCH_MATMUL", query, key, adj_y=True), 0.2)
    if form == "select":
        logits = op("SELECT_V2", constant(is_seen), scores, hidden, dtype=np.float32)
    else:
        mask = draw.sampled(bias.shape, lambda _: bias) if form == "input" else constant(bias)
        logits = op("ADD", scores, mask)
    on_schedule(attention_schedule(draw), op("BATCH_MATMUL", softmax(logits), value))


def declared_attention(query, key, value, mask):
    """The CPU would need room for all the scores."""
    scores = np.broadcast_to(np.float32(0), (*query.shape[:-1], key.shape[-2]))

    def step(name, *operands, result=scores, **options):
        return declare(name, *operands, results=[result], **options).outputs[0]

    logits = step("MUL", step("BATCH_MATMUL", query, key, adj_y=True), constant(np.float32(0.2)))
    if mask is not None:
        logits = step("ADD", logits, mask)
    return step("BATCH_MATMUL", step("SOFTMAX", logits, beta=1.0), value, result=query.value)


def long_attention(heads, tokens, depth, is_masked):
    rng = np.random.default_rng(0)
    feed = list(rng.standard_normal((3, 1, heads, tokens, depth), np.float32))
    mask = np.where(rng.random((1, 1, 1, tokens)) < 0.2, -np.inf, 0).astype(np.float32)
    inputs = map(placeholder, feed)
    return Graph([declared_attention(*inputs, constant(mask) if is_masked else None)]), feed, mask


@pytest.mark.parametrize(("precision", "is_masked"), [("f32", True), ("f16", False)])
def test_long_attention_takes_memory_in_proportion_to_its_length(gpu, precision, is_masked):
    """Its scores would not fit in one of the device's buffers."""
    sizes = (1, 6000, 8) if gpu.software else (16, 16384, 64)
    graph, feed, mask = long_attention(*sizes, is_masked)
    interpreter, delegate = gpu.open(graph, precision=precision)
    [got] = run(interpreter, feed)

    query, key, value = (x[0, -1] for x in feed)
    weights = np.exp(0.2 * query[::97] @ key.T + (mask[0, 0] if is_masked else 0))
    want = weights / weights.sum(1, keepdims=True) @ value
    assert_calls_agree([[got[0, -1, ::97]]], [[want]], LIMITS[precision], [])
    assert_delegated(delegate.report(), graph)
    assert delegate.report()["device_bytes"] < 10 * feed[0].nbytes


def plan_attention(gpu, precision, is_masked):
    graph, feed, _ = long_attention(16, 16384, 64, is_masked)
    _interpreter, delegate = gpu.open(graph, precision=precision)
    assert_delegated(delegate.report(), graph)
    assert 0 < delegate.report()["device_bytes"] < 10 * feed[0].nbytes


@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_four_billion_scores_are_planned_for_cuda(precision, is_masked):
    isolated(plan_attention, STUB_CUDA, precision, is_masked)
