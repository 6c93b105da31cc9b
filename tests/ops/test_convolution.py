import numpy as np
import pytest

from modelkit import op
from modelkit.layers import conv, transpose_conv
from tests.support.kinds import cases


def window(draw, size):
    """Options for a filter of that size, and the smallest image that it fits in."""
    dilation = draw.pick((1, 1), (1, 1), draw.pair(1, 3))
    options = {
        "stride": draw.pick(1, 2, draw.pair(1, 3)),
        "dilation": dilation,
        "padding": draw.padding(),
        "activation": draw.activation(),
    }
    reach = max((n - 1) * step + 1 for n, step in zip(size, dilation, strict=True))
    return options, reach if options["padding"] == "VALID" else 1


def filter_size(draw):
    return draw.pick((1, 1), (3, 3), (3, 3), (5, 5), draw.pair(1, 4))


@cases(float32=20, mixed=6, f16=6, uint8=10, int8=12, int16=4)
def test_conv_2d(draw, check):
    size = filter_size(draw)
    options, smallest = window(draw, size)
    x = draw.input(draw.image_shape(smallest))
    weights = draw.weights([draw.channels(), *size, x.shape[3]])
    check(conv(x, weights, draw.bias(x, weights), **options))


@cases(float32=1, mixed=1, f16=1, int8=1, uint8=1)
@pytest.mark.parametrize(
    ("shape", "outputs", "size", "stride"),
    [
        pytest.param([1, 45, 47, 3], 32, 3, 2, id="stem"),
        pytest.param([2, 28, 28, 24], 144, 1, 1, id="expansion"),
        pytest.param([1, 7, 7, 960], 160, 1, 1, id="deep"),
        pytest.param([1, 14, 14, 128], 64, 3, 1, id="dense"),
        pytest.param([1, 1, 1, 1024], 1001, 1, 1, id="classifier"),
    ],
)
def test_conv_2d_at_network_sizes(draw, check, shape, outputs, size, stride):
    x = draw.input(shape)
    weights = draw.weights([outputs, size, size, shape[3]])
    check(conv(x, weights, draw.bias(x, weights), stride, activation="RELU6"))


@cases(float32=4, f16=1, int8=3)
def test_grouped_conv_2d(draw, check):
    size, groups = filter_size(draw), draw.integer(2, 4)
    options, smallest = window(draw, size)
    inputs, outputs = (draw.pick(1, 2, 3, 4, 8, 16) for _ in range(2))
    x = draw.input(draw.image_shape(smallest, groups * inputs))
    weights = draw.weights([groups * outputs, *size, inputs])
    check(conv(x, weights, draw.bias(x, weights), **options))


@cases(float32=14, mixed=4, f16=4, uint8=6, int8=8, int16=3)
def test_depthwise_conv_2d(draw, check):
    size = filter_size(draw)
    options, smallest = window(draw, size)
    x = draw.input(draw.image_shape(smallest))
    weights = draw.weights([1, *size, x.shape[3] * draw.pick(1, 1, 1, 2, 3)], axis=3)
    check(conv(x, weights, draw.bias(x, weights, axis=3), depthwise=True, **options))


@cases(float32=3, f16=1)
@pytest.mark.parametrize("depthwise", [False, True], ids=["dense", "depthwise"])
def test_convolution_with_runtime_weights(draw, check, depthwise):
    size = filter_size(draw)
    options, smallest = window(draw, size)
    x = draw.operand(draw.image_shape(smallest))
    outputs = x.shape[3] if depthwise else draw.channels()
    weights = draw.input([1 if depthwise else outputs, *size, x.shape[3]], (-0.2, 0.2))
    check(conv(x, weights, draw.operand([outputs]), depthwise=depthwise, **options))


@cases(float32=10, mixed=2, f16=2, uint8=2, int8=4, int16=2)
def test_transpose_conv(draw, check):
    size, stride, padding = draw.pair(1, 4), draw.pair(1, 3), draw.padding()
    x = draw.input(draw.image_shape())
    weights = draw.weights([draw.channels(), *size, x.shape[3]])
    # Any of `stride` output sizes convolves back to the input's size.
    height, width = (
        (n - 1) * step + (k if padding == "VALID" else 1) + draw.integer(0, step - 1)
        for n, k, step in zip(x.shape[1:3], size, stride, strict=True)
    )
    shape = draw.setting([x.shape[0], height, width, weights.shape[0]])
    bias = [draw.bias(x, weights)] if draw.flag() else []
    options = {"stride": stride, "padding": padding, "activation": draw.activation()}
    check(transpose_conv(shape, weights, x, *bias, **options))


@cases(float32=6, f16=1)
def test_conv_3d(draw, check):
    size = [draw.integer(1, 3) for _ in "dhw"]
    options = {"padding": draw.padding(), "activation": draw.activation()}
    for axis in "dhw":
        options[f"stride_{axis}"] = draw.integer(1, 2)
        options[f"dilation_{axis}_factor"] = draw.pick(1, 1, 2)
    x = draw.input([draw.integer(1, 2), *(draw.integer(5, 8) for _ in "dhw"), draw.pick(1, 3, 8)])
    weights = draw.weights([*size, x.shape[4], draw.channels()], axis=4)
    bias = [draw.bias(x, weights, axis=4)] if draw.flag() else []
    check(op("CONV_3D", x, weights, *bias, **options))


@cases(float32=14, mixed=1)
def test_conv_3d_transpose(draw, check):
    size = [draw.integer(1, 4) for _ in "dhw"]
    options = {"padding": draw.padding(), "activation": draw.activation()}
    for axis in "dhw":
        options[f"stride_{axis}"] = draw.pick(1, 1, 2, 2, 3)
        options[f"dilation_{axis}_factor"] = draw.pick(1, 1, 2)
    shape = [draw.integer(1, 2), *(draw.integer(7, 9) for _ in "dhw"), draw.pick(1, 3, 8)]
    weights = draw.weights([*size, shape[4], draw.pick(1, 5, 8)], axis=3)
    x = draw.input(op("CONV_3D", draw.input(shape), weights, **options).shape)
    bias = [draw.bias(x, weights, axis=3)] if draw.flag() else []
    check(op("CONV_3D_TRANSPOSE", draw.setting(shape), weights, x, *bias, **options))


@cases(float32=4, mixed=1, f16=1)
def test_inverted_residual_block(draw, check):
    x = draw.input(draw.image_shape(3))
    narrow, wide = x.shape[3], draw.channels()
    y = x
    for shape, axis in (([wide, 1, 1, narrow], 0), ([1, 3, 3, wide], 3)):
        weights = draw.weights(shape, axis)
        y = conv(y, weights, draw.bias(y, weights, axis), activation="RELU6", depthwise=axis == 3)
    weights = draw.weights([narrow, 1, 1, wide])
    check(op("ADD", conv(y, weights, draw.bias(y, weights)), x, activation=draw.activation()))


@cases(float32=3, int8=2, uint8=1)
def test_padding_before_a_convolution(draw, check):
    x = draw.input(draw.image_shape(3))
    padded = op("PAD", x, np.int32([(0, 0), draw.pair(0, 2), draw.pair(0, 2), (0, 0)]))
    weights = draw.weights([draw.channels(), 3, 3, x.shape[3]])
    check(conv(padded, weights, draw.bias(x, weights), draw.integer(1, 2), draw.padding()))
