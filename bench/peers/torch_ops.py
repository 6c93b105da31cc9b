"""Ops in PyTorch. Each takes its layer and then its operands.

Images stay NHWC. Permuted to NCHW, which moves nothing, they are PyTorch's `channels_last`.
"""

from collections.abc import Callable
from typing import Any

import torch
from ai_edge_litert import schema_py_generated as schema
from torch.nn import functional

from modelkit.cutting import Layer

Value = Any  # a tensor, or the Python form of a setting such as a shape or an axis
Function = Callable[..., Value]

_ACTIVATIONS: dict[int, Function] = {
    schema.ActivationFunctionType.NONE: lambda x: x,
    schema.ActivationFunctionType.RELU: torch.relu_,
    schema.ActivationFunctionType.RELU6: lambda x: functional.relu6(x, inplace=True),
}


def _activate(layer: Layer, x: Value) -> Value:
    return _ACTIVATIONS[layer.options.fusedActivationFunction](x) if layer.options else x


def _on_nchw(function: Function, x: Value, *arguments: Any, **options: Any) -> Value:
    return function(x.permute(0, 3, 1, 2), *arguments, **options).permute(0, 2, 3, 1)


def _strides(layer: Layer) -> tuple[int, int]:
    return layer.options.strideH, layer.options.strideW


def _padding(layer: Layer, window: tuple[int, int]) -> list[tuple[int, int]]:
    """The rows, and then the columns, that the layer adds before and after its input."""
    sizes, results = (layer.shape(t)[1:3] for t in (layer.operands[0], layer.outputs[0]))
    totals = [
        max((result - 1) * stride + extent - size, 0)
        for result, stride, extent, size in zip(
            results, _strides(layer), window, sizes, strict=True
        )
    ]
    return [(total // 2, total - total // 2) for total in totals]


def _conv(layer: Layer, x: Value, weights: Value, bias: Value, paddings: Value = None) -> Value:
    """The weights are already in PyTorch's order; `paddings` are those of a PAD before a VALID."""
    rows, columns = paddings[1:3] if paddings else _padding(layer, weights.shape[2:])
    edges = (rows[0], columns[0])
    if edges != (rows[1], columns[1]):
        x, edges = functional.pad(x, (0, 0, *columns, *rows)), (0, 0)
    groups = x.shape[3] // weights.shape[1]
    y = _on_nchw(functional.conv2d, x, weights, bias, _strides(layer), edges, groups=groups)
    return _activate(layer, y)


def _max_pool(layer: Layer, x: Value) -> Value:
    window = (layer.options.filterHeight, layer.options.filterWidth)
    before, after = zip(*_padding(layer, window), strict=True)
    return _on_nchw(
        functional.max_pool2d, x, window, _strides(layer), before, ceil_mode=before != after
    )


def _attention(_: Layer, query: Value, key: Value, scale: float, mask: Value, v: Value) -> Value:
    return functional.scaled_dot_product_attention(query, key, v, mask, scale=scale)


def _layer_norm(_: Layer, x: Value, axes: Value, epsilon: float, gain: Value, bias: Value) -> Value:
    return functional.layer_norm(x, x.shape[axes[0] :], gain, bias, epsilon)


OPS: dict[str, Function] = {
    "ADD": lambda layer, a, b: _activate(layer, a + b),
    "CONCATENATION": lambda layer, *parts: torch.cat(parts, layer.options.axis),
    "CONV_2D": _conv,
    "DEPTHWISE_CONV_2D": _conv,
    "FULLY_CONNECTED": lambda layer, *operands: _activate(layer, functional.linear(*operands)),
    "GATHER": lambda _, table, ids: functional.embedding(ids, table),
    "GELU": lambda _, x: functional.gelu(x),
    "MAX_POOL_2D": _max_pool,
    "MEAN": lambda layer, x, axes: x.mean(
        axes, keepdim=bool(layer.options and layer.options.keepDims)
    ),
    "MUL": lambda layer, a, b: _activate(layer, a * b),
    "RESHAPE": lambda _, x, shape: x.reshape(shape),
    "RESIZE_NEAREST_NEIGHBOR": lambda _, x, size: _on_nchw(functional.interpolate, x, size),
    "SOFTMAX": lambda _, x: x.softmax(-1),
    "SPLIT": lambda layer, axis, x: x.chunk(layer.options.numSplits, axis),
    "SUB": lambda layer, a, b: _activate(layer, a - b),
    "TRANSPOSE": lambda _, x, order: x.permute(order),
}

# An op's name and its operands' patterns, or a name for any tensor. The function gets the named
# tensors in the order in which they first appear.
Pattern = str | tuple[Any, ...]

_MEAN = ("MEAN", "x", "axes")
_VARIANCE = ("MEAN", ("SQUARED_DIFFERENCE", "x", _MEAN), "_")
_STANDARDIZED = ("MUL", ("SUB", "x", _MEAN), ("RSQRT", ("ADD", _VARIANCE, "epsilon")))
_SCORES = ("MUL", ("BATCH_MATMUL", "query", "key"), "scale")

# What a PyTorch user writes as one call, and converters take apart.
IDIOMS: dict[Pattern, Function] = {
    ("ADD", ("MUL", _STANDARDIZED, "gain"), "bias"): _layer_norm,
    ("BATCH_MATMUL", ("SOFTMAX", ("ADD", _SCORES, "mask")), "value"): _attention,
    ("BATCH_MATMUL", ("SOFTMAX", _SCORES), "value"): (
        lambda layer, query, key, scale, value: _attention(layer, query, key, scale, None, value)
    ),
    ("MUL", "x", ("LOGISTIC", "x")): lambda _, x: functional.silu(x),
    ("CONV_2D", ("PAD", "x", "paddings"), "weights", "bias"): (
        lambda layer, x, paddings, weights, bias: _conv(layer, x, weights, bias, paddings)
    ),
}
