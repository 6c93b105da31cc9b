"""BERT's encoder, in the ops that converters emit for it."""

import numpy as np

from bench.networks.layers import Layers
from modelkit import Graph, Tensor, op, placeholder
from modelkit.layers import attention, standardize

HEAD_DEPTH = 64
MASKED_SCORE = -10000.0


def _dense(layers: Layers, x: Tensor, width: int, gain: float = 0.5) -> Tensor:
    weights = layers.normal(width, x.shape[-1]) * (gain * x.shape[-1] ** -0.5)
    return op("FULLY_CONNECTED", x, weights, layers.bias(width), keep_num_dims=True)


def _layer_norm(layers: Layers, x: Tensor) -> Tensor:
    width = x.shape[-1]
    scaled = op("MUL", standardize(x, [2]), 1 + layers.bias(width))
    return op("ADD", scaled, layers.bias(width))


def _self_attention(layers: Layers, x: Tensor, mask: Tensor, tokens: int) -> Tensor:
    batch, _, width = x.shape

    def heads() -> Tensor:
        # This gain gives scores of unit variance, so that attention is far from uniform.
        projected = _dense(layers, x, width, gain=1.0)
        split = op("RESHAPE", projected, [batch, tokens, width // HEAD_DEPTH, HEAD_DEPTH])
        return op("TRANSPOSE", split, [0, 2, 1, 3])

    attended = op("TRANSPOSE", attention(heads(), heads(), heads(), mask), [0, 2, 1, 3])
    return _dense(layers, op("RESHAPE", attended, [batch, tokens, width]), width)


def _positions(layers: Layers, ids: Tensor, longest: int, width: int) -> Tensor:
    """As many rows of a table as there are tokens."""
    end = op("SHAPE", ids, dtype=np.int32, out_type=np.int32)
    return op("STRIDED_SLICE", layers.normal(1, longest, width), [0, 0], end, [1, 1])


def bert(
    batch: int, tokens: int, vocabulary: int, width: int, depth: int, longest: int | None = None
) -> Graph:
    """From int32 token ids, and a boolean mask of those to attend to, to the last hidden states.

    With `longest`, the inputs may be resized to any number of tokens up to that.
    """
    length = -1 if longest else tokens
    layers = Layers()
    ids = placeholder(layers.rng.integers(vocabulary, size=(batch, tokens), dtype=np.int32))
    visible = placeholder(np.ones((batch, tokens), bool))
    hidden = op("SUB", 1.0, op("CAST", visible, dtype=np.float32))
    mask = op("RESHAPE", op("MUL", hidden, MASKED_SCORE), [batch, 1, 1, length])

    words = op("GATHER", layers.normal(vocabulary, width), ids, axis=0)
    places = _positions(layers, ids, longest, width) if longest else layers.normal(1, tokens, width)
    x = _layer_norm(layers, op("ADD", words, places))
    for _ in range(depth):
        x = _layer_norm(layers, op("ADD", x, _self_attention(layers, x, mask, length)))
        expanded = op("GELU", _dense(layers, x, 4 * width), approximate=False)
        x = _layer_norm(layers, op("ADD", x, _dense(layers, expanded, width)))
    return Graph([x])


def bert_base(batch: int) -> Graph:
    return bert(batch, tokens=128, vocabulary=30522, width=768, depth=12)
