"""An object detector with YOLOv8n's backbone and neck, and heads that end before box decoding."""

import numpy as np

from bench.networks.layers import Layers
from modelkit import Tensor, constant, multi, op, placeholder
from modelkit.layers import conv, pool

CLASSES = 80
BOX_VALUES = 4
# Random layers of SiLU keep the scale of their input only where most values are beyond its bend.
ACTIVATION_RMS = 4.0


def _linear(layers: Layers, x: Tensor, channels: int, size: int, stride: int = 1) -> Tensor:
    padding = "SAME"
    if stride > 1:
        # PyTorch pads both sides alike, which SAME does not, so converters spell it out.
        edges = [size // 2] * 2
        x, padding = op("PAD", x, [[0, 0], edges, edges, [0, 0]]), "VALID"
    weights, bias = layers.normal(channels, size, size, x.shape[3]), layers.bias(channels)
    trial = conv(placeholder(x.value[:1]), constant(weights), 0 * bias, stride, padding)
    scaled = weights * (ACTIVATION_RMS / np.sqrt(np.mean(trial.value**2)))
    return conv(x, constant(scaled), bias, stride, padding)


def _conv(layers: Layers, x: Tensor, channels: int, size: int, stride: int = 1) -> Tensor:
    y = _linear(layers, x, channels, size, stride)
    return op("MUL", y, op("LOGISTIC", y))


def _join(*parts: Tensor) -> Tensor:
    return op("CONCATENATION", *parts, axis=3)


def _split_block(
    layers: Layers, x: Tensor, channels: int, repeats: int = 1, residual: bool = False
) -> Tensor:
    """YOLOv8's C2f."""
    parts = multi("SPLIT", 3, _conv(layers, x, channels, 1), outputs=2, num_splits=2)
    for _ in range(repeats):
        y = _conv(layers, _conv(layers, parts[-1], channels // 2, 3), channels // 2, 3)
        parts.append(op("ADD", parts[-1], y) if residual else y)
    return _conv(layers, _join(*parts), channels, 1)


def _pyramid_pooling(layers: Layers, x: Tensor) -> Tensor:
    """YOLOv8's SPPF."""
    parts = [_conv(layers, x, x.shape[3] // 2, 1)]
    for _ in range(3):
        parts.append(pool("MAX_POOL_2D", parts[-1], 5, 1))
    return _conv(layers, _join(*parts), x.shape[3], 1)


def _upsample(x: Tensor) -> Tensor:
    return op("RESIZE_NEAREST_NEIGHBOR", x, [2 * x.shape[1], 2 * x.shape[2]])


def _head(layers: Layers, x: Tensor) -> Tensor:
    branches = [
        _linear(layers, _conv(layers, _conv(layers, x, width, 3), width, 3), values, 1)
        for width, values in ((64, BOX_VALUES), (80, CLASSES))
    ]
    batch, rows, columns, _ = x.shape
    return op("RESHAPE", _join(*branches), [batch, rows * columns, BOX_VALUES + CLASSES])


def detector(layers: Layers, x: Tensor) -> Tensor:
    """A box and class logits for each cell of three grids, at strides 8, 16 and 32."""
    x = _conv(layers, x, 16, 3, stride=2)
    stages = []
    for channels, repeats in ((32, 1), (64, 2), (128, 2), (256, 1)):
        x = _conv(layers, x, channels, 3, stride=2)
        x = _split_block(layers, x, channels, repeats, residual=True)
        stages.append(x)

    coarse = _pyramid_pooling(layers, x)
    middle = _split_block(layers, _join(_upsample(coarse), stages[2]), 128)
    fine = _split_block(layers, _join(_upsample(middle), stages[1]), 64)
    middle = _split_block(layers, _join(_conv(layers, fine, 64, 3, stride=2), middle), 128)
    coarse = _split_block(layers, _join(_conv(layers, middle, 128, 3, stride=2), coarse), 256)
    return op("CONCATENATION", *(_head(layers, grid) for grid in (fine, middle, coarse)), axis=1)
