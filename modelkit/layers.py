"""Short forms of the ops with many options, and patterns of several ops."""

from collections.abc import Sequence
from typing import Any

from modelkit.graph import Tensor
from modelkit.ops import Operand, fitted, op

Pair = int | tuple[int, int]


def _height_and_width(pair: Pair) -> tuple[int, int]:
    return (pair, pair) if isinstance(pair, int) else pair


def _window(stride: Pair, padding: str) -> dict[str, Any]:
    stride_h, stride_w = _height_and_width(stride)
    return {"stride_h": stride_h, "stride_w": stride_w, "padding": padding}


def conv(
    x: Tensor,
    weights: Tensor,
    bias: Operand,
    stride: Pair = 1,
    padding: str = "SAME",
    dilation: Pair = 1,
    activation: str = "NONE",
    depthwise: bool = False,
) -> Tensor:
    options = _window(stride, padding)
    options["dilation_h_factor"], options["dilation_w_factor"] = _height_and_width(dilation)
    if depthwise:
        options["depth_multiplier"] = weights.shape[3] // x.shape[3]
    name = "DEPTHWISE_CONV_2D" if depthwise else "CONV_2D"
    return fitted(name, x, weights, bias, activation=activation, **options)


def transpose_conv(
    output_shape: Operand,
    weights: Tensor,
    x: Tensor,
    *bias: Operand,
    stride: Pair,
    padding: str = "SAME",
    activation: str = "NONE",
) -> Tensor:
    operands = (output_shape, weights, x, *bias)
    return fitted("TRANSPOSE_CONV", *operands, activation=activation, **_window(stride, padding))


def pool(
    name: str, x: Tensor, size: Pair, stride: Pair, padding: str = "SAME", activation: str = "NONE"
) -> Tensor:
    options = _window(stride, padding)
    options["filter_height"], options["filter_width"] = _height_and_width(size)
    return op(name, x, activation=activation, **options)


def softmax(x: Tensor) -> Tensor:
    return op("SOFTMAX", x, beta=1.0)


def standardize(x: Tensor, axes: Sequence[int], epsilon: float = 1e-5) -> Tensor:
    """Zero mean and unit variance over `axes`, as converters spell it."""
    mean = op("MEAN", x, axes, keep_dims=True)
    variance = op("MEAN", op("SQUARED_DIFFERENCE", x, mean), axes, keep_dims=True)
    return op("MUL", op("SUB", x, mean), op("RSQRT", op("ADD", variance, epsilon)))


def rms_normalize(x: Tensor, epsilon: float = 1e-6) -> Tensor:
    mean_square = op("MEAN", op("MUL", x, x), [-1], keep_dims=True)
    return op("MUL", x, op("RSQRT", op("ADD", mean_square, epsilon)))


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    scale: float | None = None,
) -> Tensor:
    """Scaled dot-product attention on [..., tokens, depth], with an additive mask."""
    scores = op("BATCH_MATMUL", query, key, adj_y=True)
    scores = op("MUL", scores, scale or query.shape[-1] ** -0.5)
    return op("BATCH_MATMUL", softmax(op("ADD", scores, mask) if mask else scores), value)
