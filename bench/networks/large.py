"""Work that fills a large GPU. It is timed with its large inputs and its outputs on the device.

CompiledModel keeps a lone input in host memory, so the layers take their bias as a second one.
"""

from bench.networks.layers import Layers
from modelkit import Graph, constant, op, placeholder
from modelkit.layers import attention, conv

LAYERS = 4
HEADS, HEAD_DEPTH = 16, 64


def dense_layers(batch: int, size: int = 4096) -> Graph:
    layers = Layers()
    x, bias = placeholder(layers.normal(batch * size, size)), placeholder(layers.bias(size))
    for _ in range(LAYERS):
        weights = layers.normal(size, size) * (2 / size) ** 0.5
        x = op("FULLY_CONNECTED", x, weights, bias, activation="RELU")
    return Graph([x])


def convolutions(batch: int, size: int = 256) -> Graph:
    layers = Layers()
    x, bias = placeholder(layers.normal(batch, size, size, size)), placeholder(layers.bias(size))
    for _ in range(LAYERS):
        weights = layers.normal(size, 3, 3, size) * (2 / (9 * size)) ** 0.5
        x = conv(x, constant(weights), bias, activation="RELU")
    return Graph([x])


def vector_layers(batch: int, bits: int, size: int = 2048, count: int = 32) -> Graph:
    """To four times the width, and back."""
    layers = Layers()
    x, bias = placeholder(layers.normal(batch, size)), placeholder(layers.bias(size))
    for _ in range(count // 2):
        wide = op("FULLY_CONNECTED", x, layers.narrow_matrix(4 * size, size, bits), None)
        x = op("FULLY_CONNECTED", wide, layers.narrow_matrix(size, 4 * size, bits), bias)
    return Graph([x])


def long_attention(batch: int, size: int) -> Graph:
    layers = Layers()
    query, key, value = (
        placeholder(layers.normal(batch, HEADS, size, HEAD_DEPTH)) for _ in range(3)
    )
    return Graph([attention(query, key, value)])
