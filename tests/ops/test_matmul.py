import pytest

from modelkit import fitted, op
from tests.support.kinds import cases


def rows(draw):
    return draw.pick(1, 1, 2, 3, 7, 16, 33, 64, 130)


def depth(draw):
    return draw.pick(draw.channels(), draw.channels(), 256, 515, 2048)


@cases(float32=12, mixed=4, f16=4, uint8=5, int8=8, int16=3)
def test_fully_connected(draw, check):
    x = draw.input([*draw.pick([], [], [2], [1, 3]), rows(draw), depth(draw)])
    weights = draw.weights([draw.channels(), x.shape[-1]], per_channel=draw.flag())
    bias = draw.pick(draw.bias(x, weights), draw.bias(x, weights), None)
    options = {"activation": draw.activation(), "keep_num_dims": draw.flag()}
    check(fitted("FULLY_CONNECTED", x, weights, bias, **options))


@cases(float32=2, int8=1)
def test_fully_connected_flattens_its_input(draw, check):
    x = draw.input([draw.integer(1, 3), 3, 5, draw.channels()])
    weights = draw.weights([draw.channels(), x.value[0].size], per_channel=False)
    check(fitted("FULLY_CONNECTED", x, weights, draw.bias(x, weights)))


@cases(float32=3, f16=1)
def test_fully_connected_with_runtime_weights(draw, check):
    x = draw.operand([rows(draw), draw.channels()])
    weights = draw.input([draw.channels(), x.shape[1]])
    check(op("FULLY_CONNECTED", x, weights, draw.operand([weights.shape[0]])))


@cases(float32=5, mixed=1, f16=2, int8=2, int16=1)
@pytest.mark.parametrize("adj_x", [False, True], ids=["x", "xT"])
@pytest.mark.parametrize("adj_y", [False, True], ids=["y", "yT"])
def test_batch_matmul(draw, check, adj_x, adj_y):
    batch = [draw.integer(1, 3) for _ in range(draw.integer(0, 3))]
    m, k, n = rows(draw), draw.channels(), draw.channels()
    x = draw.input([*draw.broadcastable(batch), *((k, m) if adj_x else (m, k))])
    y = draw.input([*draw.broadcastable(batch), *((n, k) if adj_y else (k, n))])
    check(fitted("BATCH_MATMUL", *draw.operands(x, y), adj_x=adj_x, adj_y=adj_y))
