"""Weights stored as float16, int8, int4 or sparse, under float activations unless said."""

import numpy as np
import pytest

from modelkit import Graph, constant, op, run
from modelkit.layers import conv
from modelkit.weights import float16_weights, int4_weights, int8_weights, sparse_weights
from tests.support.kinds import cases, each

# The CPU quantizes a dynamic-range op's activations to 8 bits; the delegate keeps them in float.
ACTIVATION_ROUNDING = 2e-2


def weighted_op(draw, name):
    """The op as a function of its weights, values for those, and their output-channel axis."""
    inputs, outputs = (draw.pick(3, 5, 8, 16, 24, 67) for _ in range(2))
    x = draw.input(draw.image_shape(3, inputs))
    if name == "DEPTHWISE_CONV_2D":
        shape, axis = [1, 3, 3, inputs], 3
    elif name == "CONV_2D":
        shape, axis = [outputs, *draw.pick((1, 1), (3, 3)), inputs], 0
    else:
        shape, axis = [outputs, inputs], 0

    def apply(weights, bias=None):
        bias = bias or constant(np.linspace(-0.5, 0.5, shape[axis], dtype=np.float32))
        if name == "FULLY_CONNECTED":
            return op(name, x, weights, bias, keep_num_dims=True)
        return conv(x, weights, bias, depthwise=axis == 3)

    return apply, draw.filter_values(shape, axis), axis


def check_dynamic_range(check, apply, weights):
    y = apply(weights)
    check(y, reference=Graph([apply(constant(weights.real_value))]))
    check(y, limit=ACTIVATION_ROUNDING)


@cases(float32=2, f16=1)
@each("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
def test_float16_weights(draw, check, name):
    apply, values, axis = weighted_op(draw, name)
    check(apply(float16_weights(values), float16_weights(draw.values([values.shape[axis]]))))


@cases(float32=3, f16=1)
@each("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
def test_dynamic_range_int8(draw, check, name):
    apply, values, axis = weighted_op(draw, name)
    per_channel = name == "DEPTHWISE_CONV_2D" or draw.flag()
    check_dynamic_range(check, apply, int8_weights(values, axis if per_channel else None))


@cases(float32=3, f16=1)
@each("CONV_2D", "FULLY_CONNECTED")
def test_dynamic_range_int4(draw, check, name):
    apply, values, axis = weighted_op(draw, name)
    check_dynamic_range(check, apply, int4_weights(values, axis))


@cases(float32=2)
def test_dynamic_range_batch_matmul(draw, check):
    x = draw.input([2, draw.integer(1, 9), draw.pick(8, 24, 67)])
    weights = int8_weights(draw.filter_values([x.shape[2], draw.pick(5, 16, 33)], axis=1))
    check_dynamic_range(check, lambda weights: op("BATCH_MATMUL", x, weights), weights)


@cases(int8=2)
@pytest.mark.parametrize("depthwise", [False, True], ids=["dense", "depthwise"])
def test_int4_weights_with_int8_activations(draw, check, depthwise):
    x = draw.input(draw.image_shape(3))
    axis = 3 if depthwise else 0
    shape = [1 if depthwise else draw.channels(), 3, 3, x.shape[3]]
    weights = int4_weights(draw.filter_values(shape, axis), axis)
    check(conv(x, weights, draw.bias(x, weights, axis), depthwise=depthwise))


@cases(float32=2)
@each("CONV_2D", "FULLY_CONNECTED")
def test_int8_weights_behind_dequantize(draw, check, name):
    apply, values, axis = weighted_op(draw, name)
    check(apply(op("DEQUANTIZE", int8_weights(values, draw.pick(axis, None)), dtype=np.float32)))


def pruned(draw, shape, block):
    kept = draw.rng.random([*shape[:-1], shape[-1] // block]) < 0.4
    return draw.filter_values(shape) * np.repeat(kept, block, axis=-1)


@cases(float32=2)
@pytest.mark.parametrize("stored", [np.float32, np.float16])
def test_sparse_weights_behind_densify(draw, check, stored):
    x, block = draw.input(draw.image_shape(channels=draw.pick(8, 24, 64))), draw.pick(1, 4)
    values = pruned(draw, [draw.pick(5, 16, 24), 1, 1, x.shape[3]], block)
    weights = op("DENSIFY", sparse_weights(values.astype(stored), block))
    if stored == np.float16:
        weights = op("DEQUANTIZE", weights, dtype=np.float32)
    check(conv(x, weights, draw.bias(x, weights)))


@cases(float32=1)
@pytest.mark.parametrize("block", [1, 4])
def test_fully_connected_with_sparse_weights(draw, check, block):
    x = draw.input([draw.integer(1, 5), draw.pick(8, 24, 64)])
    weights = sparse_weights(pruned(draw, [draw.pick(5, 16, 24), x.shape[1]], block), block)
    check(op("FULLY_CONNECTED", x, weights, draw.bias(x, weights)))


@pytest.mark.parametrize(("store", "bits"), [(int8_weights, 8), (int4_weights, 4)])
def test_quantized_weights_stay_small_on_the_device(draw, gpu, store, bits):
    values = draw.filter_values([512, 1024])
    y = op("FULLY_CONNECTED", draw.input([1, 1024]), store(values, 0), None)
    _interpreter, delegate = gpu.open(Graph([y]))
    stored_bytes = values.size * bits // 8
    assert stored_bytes <= delegate.report()["device_bytes"] < 1.5 * stored_bytes


@pytest.mark.parametrize(
    ("precision", "span", "width"),
    [("f32", (-1, 1), 4), ("f16", (-1, 1), 2), ("f16", (-1e6, 1e6), 4)],
)
def test_embedding_is_as_narrow_as_other_weights(gpu, draw, precision, span, width):
    table = draw.constant([4096, 16], span)
    rows = draw.input([9], (0, 4095), np.int32)
    interpreter, delegate = gpu.open(Graph([op("GATHER", table, rows)]), precision=precision)
    [got] = run(interpreter, [rows.value])
    assert np.array_equal(got, table.value[rows.value].astype(f"f{width}"))
    assert delegate.report()["device_bytes"] // table.value.size == width
